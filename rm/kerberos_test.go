package rm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestEveryPortOfASecureDaemonWantsProof(t *testing.T) {
	realm := kerberostest.New(t)
	d := writeSite(t, props{
		"hadoop.security.authentication": "kerberos", "hadoop.security.authorization": "true", "hadoop.rpc.protection": "privacy",
		"yarn.resourcemanager.principal": "rm/_HOST", "yarn.resourcemanager.keytab": realm.Keytab("rm/localhost"),
		"yarn.nodemanager.principal": "nm/_HOST", "yarn.admin.acl": "carol",
	}, nil)
	require.NoError(t, d.tryStart())
	defer d.ResourceManager.Close()
	call := func(options rpc.ClientOptions, address string, method rpc.Method[*emptypb.Empty, *emptypb.Empty]) error {
		client := rpc.NewClient(address, options)
		defer client.Close()
		_, err := rpc.Call(t.Context(), client, method, &emptypb.Empty{})
		return err
	}
	as := func(user string) rpc.ClientOptions {
		t.Setenv("KRB5CCNAME", realm.Cache(user, "rm/localhost"))
		return rig.Must(security.AsUser(rig.Must(siteconf.Load(d.dir)))).Client(rpc.ClientOptions{})
	}
	const metrics, heartbeat, refresh = yarn.ClientProtocol + "/getClusterMetrics", yarn.TrackerProtocol + "/nodeHeartbeat", yarn.AdminProtocol + "/refreshServiceAcls"
	a := d.Addresses()
	for _, address := range []string{a.Client, a.Scheduler, a.Tracker, a.Admin} {
		assert.ErrorContains(t, call(rpc.ClientOptions{User: "carol"}, address, metrics), "SIMPLE authentication is not enabled")
	}
	assert.NoError(t, call(as("alice"), a.Client, metrics))
	assert.ErrorContains(t, call(as("alice"), a.Scheduler, metrics), "accepts only")
	assert.ErrorContains(t, call(as("alice"), a.Tracker, heartbeat), "only nm/_HOST@UNIT.TEST")
	assert.NoError(t, call(as("nm/localhost"), a.Tracker, heartbeat))

	// The daemon's own user is who it has logged in as, not who has started it.
	assert.Error(t, call(as(siteconf.UserName()), a.Admin, refresh))
	d.set(props{"security.applicationclient.protocol.acl.blocked": "alice"})
	assert.NoError(t, call(as("rm/localhost"), a.Admin, refresh))
	assert.ErrorContains(t, call(as("alice"), a.Client, metrics), "acl.blocked")
}
