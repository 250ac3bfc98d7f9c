package rm_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

// startSecure returns a daemon on which alice has logged in.
func startSecure(t *testing.T, extra props) *daemon {
	realm := kerberostest.New(t)
	t.Setenv("KRB5CCNAME", realm.Cache("alice", "rm/localhost"))
	d := writeSite(t, extra, nil)
	d.set(props{
		"hadoop.security.authentication": "kerberos", "yarn.resourcemanager.principal": "rm/localhost", "yarn.resourcemanager.keytab": realm.Keytab("rm/localhost"),
		"yarn.nodemanager.principal": "nm/_HOST",
	})
	require.NoError(t, d.tryStart())
	t.Cleanup(func() { assert.NoError(t, d.ResourceManager.Close()) })
	return d
}

// secureClient has the token alone, or if that is nil a ticket.
func (d *daemon) secureClient(held *yarnpb.Token) yarn.ApplicationClient {
	options := rpc.ClientOptions{Token: held}
	if held == nil {
		options = rig.Must(security.AsUser(rig.Must(siteconf.Load(d.dir)))).Client(options)
	}
	return yarn.ApplicationClient{Client: rig.Dial(d.t, d.Addresses().Client, options)}
}

func submitHolding(t *testing.T, client yarn.ApplicationClient, held *yarnpb.Token) (*yarnpb.ApplicationId, error) {
	var tokens credentials.Credentials
	tokens.SetToken("", held)
	id := rig.Must(client.GetNewApplication(t.Context(), &yarnpb.GetNewApplicationRequest{})).GetApplicationId()
	return id, rig.Err(client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
		ApplicationId: id, UnmanagedAm: new(true), AmContainerSpec: &yarnpb.ContainerLaunchContext{Tokens: tokens.Bytes()},
	}}))
}

func TestADelegationTokenOutlivesARestartAndEndsWithItsApplication(t *testing.T) {
	d := startSecure(t, nil)
	held := rig.Must(d.secureClient(nil).GetDelegationToken(t.Context(), &yarnpb.GetDelegationTokenRequest{Renewer: new("rm")})).GetToken()
	id := rig.Must(submitHolding(t, d.secureClient(held), held))
	require.NoError(t, d.ResourceManager.Close())
	require.NoError(t, d.tryStart())

	client := d.secureClient(held)
	report := rig.Must(client.GetApplicationReport(t.Context(), &yarnpb.GetApplicationReportRequest{ApplicationId: id})).GetApplicationReport()
	assert.Equal(t, "alice", report.GetUser())
	assert.NotEmpty(t, report.GetClientToAmToken().GetPassword())
	rig.Must(client.ForceKillApplication(t.Context(), &yarnpb.KillApplicationRequest{ApplicationId: id}))
	d.await("the token to be cancelled", func() bool {
		fresh := d.secureClient(held)
		defer fresh.Close()
		return rpc.ClassOf(rig.Err(fresh.GetClusterMetrics(t.Context(), &yarnpb.GetClusterMetricsRequest{}))) == rpc.InvalidToken
	})
	assert.ErrorIs(t, rig.Err(client.GetClusterMetrics(t.Context(), &yarnpb.GetClusterMetricsRequest{})), rpc.InvalidToken, "on a connection that is open")
}

func TestAMuteNameNodeHoldsUpNeitherOtherCallsNorAStop(t *testing.T) {
	mute := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	d := startSecure(t, props{"fs.defaultFS": "hdfs://" + mute.Addr().String(), "yarn.resourcemanager.delegation-token-renewer.thread-timeout": "1h"})
	client, outcome := d.secureClient(nil), make(chan error)
	go func() {
		outcome <- rig.Err(submitHolding(t, client, &yarnpb.Token{
			Identifier: []byte("\x00\x05alice\x02rm\x00\x01\x02"), Kind: new(hadoopfs.TokenKind), Service: new(mute.Addr().String()),
		}))
	}()
	defer rig.Must(mute.Accept()).Close()
	assert.Empty(t, rig.Must(client.GetApplications(t.Context(), &yarnpb.GetApplicationsRequest{})).GetApplications())
	require.NoError(t, d.ResourceManager.Close())
	assert.Error(t, <-outcome)
}
