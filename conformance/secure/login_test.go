//go:build conformance

package secure

import (
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// asNode logs this process in from the nodes' keytab, and returns a call over a new connection.
func asNode(t *testing.T, c *cluster.Cluster) (call, error) {
	t.Setenv("KRB5_CONFIG", c.KDC.Config)
	conf, err := siteconf.Load(c.Conf)
	require.NoError(t, err)
	login, err := security.AsNode(conf, "localhost", hclog.NewNullLogger())
	return func() error {
		client := yarn.ApplicationClient{Client: rpc.NewClient(c.RM.ClientAddress, login.Client(rpc.ClientOptions{}))}
		defer client.Close()
		_, err := client.GetClusterMetrics(t.Context(), &yarnpb.GetClusterMetricsRequest{})
		return err
	}, err
}

type call func() error

// rekey gives a principal new keys, and replaces its keytab with one that has only those.
func rekey(t *testing.T, c *cluster.Cluster, principal string) {
	keytab := c.KDC.Keytab(t, principal)
	c.KDC.Admin(t, "ktadd -k "+keytab+".new "+principal)
	require.NoError(t, os.Rename(keytab+".new", keytab))
}

func TestADaemonLogsInAgainAndFollowsNewKeys(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Secure: true})
	logins := func() int {
		return strings.Count(c.KDC.Process().Stderr(), "}, "+cluster.NodePrincipal+"@"+cluster.Realm+" for krbtgt/")
	}
	metrics, err := asNode(t, c)
	require.NoError(t, err)
	before := logins()
	require.Positive(t, before)
	require.NoError(t, metrics())
	assert.Equal(t, before, logins())

	rekey(t, c, cluster.ManagerPrincipal)
	assert.ErrorContains(t, metrics(), "not made with a key")
	assert.NoError(t, metrics(), "a refused ticket is replaced")

	c.KDC.Admin(t, "modprinc -maxlife 3s "+cluster.NodePrincipal)
	metrics, err = asNode(t, c)
	require.NoError(t, err)
	rekey(t, c, cluster.NodePrincipal)
	before = logins()
	c.Await(t, "a call after a new login", func() bool { return metrics() == nil && logins() > before })
}

func TestAKDCThatIsAwayOrSaysNo(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Secure: true})
	c.KDC.Stop(t)
	c.RM.Stop(t)
	c.RM.Start(t)
	metrics, err := asNode(t, c)
	require.NoError(t, err)
	err = metrics()
	assert.ErrorContains(t, err, "no KDC answers")
	assert.NotErrorIs(t, err, rpc.AccessControl, "a node must keep trying")
	c.KDC.Start(t)
	assert.NoError(t, metrics())

	c.KDC.Admin(t, "cpw -randkey "+cluster.NodePrincipal)
	_, err = asNode(t, c)
	assert.ErrorContains(t, err, "yarn.nodemanager.keytab: cannot log in")
	assert.ErrorContains(t, err, "PREAUTH_FAILED")
}

func TestEachAESCipherWithJava(t *testing.T) {
	cluster.SkipUnlessFull(t)
	for _, cipher := range []string{"aes128-cts-hmac-sha1-96", "aes128-cts-hmac-sha256-128", "aes256-cts-hmac-sha384-192"} {
		t.Run(cipher, func(t *testing.T) {
			c := cluster.Start(t, atLevel("privacy"))
			for _, principal := range []string{cluster.ManagerPrincipal, cluster.NodePrincipal} {
				c.KDC.Admin(t, "ktadd -e "+cipher+":normal -k "+c.KDC.Keytab(t, principal)+".new "+principal)
				require.NoError(t, os.Rename(c.KDC.Keytab(t, principal)+".new", c.KDC.Keytab(t, principal)))
				c.KDC.Admin(t, "setstr "+principal+" session_enctypes "+cipher)
			}
			result := yarnWith(t, c, nil, "queue", "-status", "default")
			assert.Zero(t, result.Exit, result.Stderr)
			assert.Contains(t, c.KDC.Process().Stderr(), "ses="+cipher)
			metrics, err := asNode(t, c)
			require.NoError(t, err)
			assert.NoError(t, metrics())
		})
	}
}

func TestAUserOfATrustedRealmNeedsARule(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		Secure: true,
		Core:   cluster.Site{"hadoop.security.auth_to_local": "RULE:[1:$1@$0](.*@PARTNER.TEST)s/@.*///L RULE:[2:$1](rm)"},
		Files:  map[string]string{"hadoop-policy.xml": properties(cluster.Site{"security.applicationclient.protocol.acl": "dana,alice"})},
	})
	fairisleWith(t, c, []string{c.KDC.KinitPartner(t, "Dana")}, "apps").Succeed(t)
	assertRefused(t, c.Fairisle(t, "apps").Wait(t), "no rule of hadoop.security.auth_to_local applies")
}
