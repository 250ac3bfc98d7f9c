//go:build conformance

package secure

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

func properties(site cluster.Site) string {
	var text strings.Builder
	for name, value := range site {
		fmt.Fprintf(&text, "<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return "<configuration>\n" + text.String() + "</configuration>\n"
}

func TestThePolicyAndProxyUsers(t *testing.T) {
	const clients = "security.applicationclient.protocol.acl"
	c := cluster.Start(t, cluster.Options{
		Secure: true,
		Core:   cluster.Site{"hadoop.proxyuser.hive.users": "alice,bob", "hadoop.proxyuser.hive.hosts": "127.0.0.0/8"},
		Yarn:   cluster.Site{"yarn.admin.acl": "carol"},
		Files:  map[string]string{"hadoop-policy.xml": properties(cluster.Site{clients: "alice"})},
	})
	bob, hive := c.KDC.Kinit(t, "bob"), c.KDC.Kinit(t, "hive/localhost")
	apps := func(env ...string) int { return fairisleWith(t, c, env, "apps").Wait(t).Exit }

	assert.Zero(t, apps())
	assertRefused(t, fairisleWith(t, c, []string{bob}, "apps").Wait(t), "is not authorized for protocol")
	assert.NotZero(t, apps(hive))
	assert.Zero(t, apps(hive, "HADOOP_PROXY_USER=alice"))
	assert.Zero(t, yarnWith(t, c, []string{hive, "HADOOP_PROXY_USER=alice"}, "queue", "-status", "default").Exit)
	assertRefused(t, fairisleWith(t, c, []string{bob, "HADOOP_PROXY_USER=alice"}, "apps").Wait(t), "not allowed to impersonate alice")

	c.WriteFile(t, "hadoop-policy.xml", properties(cluster.Site{clients + ".blocked": "alice"}))
	assert.Zero(t, apps(), "the file is read only when asked")
	// The daemon's own user is an administrator, by the name that auth_to_local gives it.
	assert.Zero(t, yarnWith(t, c, []string{c.KDC.Kinit(t, cluster.ManagerPrincipal)}, "rmadmin", "-refreshServiceAcl").Exit)
	assert.NotZero(t, apps())
	assert.Zero(t, apps(bob))
}

func TestOnlyTheNodesPrincipalMayRegister(t *testing.T) {
	for _, authorization := range []string{"true", "false"} {
		t.Run("authorization="+authorization, func(t *testing.T) {
			if authorization == "false" {
				cluster.SkipOnHadoop(t, "it lets any principal register")
			}
			c := cluster.New(t, cluster.Options{Secure: true, Core: cluster.Site{"hadoop.security.authorization": authorization}, Nodes: []cluster.NodeOptions{
				{Yarn: cluster.Site{"yarn.nodemanager.principal": "bob", "yarn.nodemanager.keytab": "@DIR@/bob.keytab"}}, {},
			}})
			require.NoError(t, os.Rename(c.KDC.Keytab(t, "bob"), filepath.Join(c.Dir, "bob.keytab")))
			c.KDC.Start(t)
			c.RM.Start(t)
			assertRefused(t, c.Fairisle(t, "agent", "--conf", c.Nodes[0].Conf).Wait(t), "only nm/localhost@"+cluster.Realm+" may use it")
			c.Nodes[1].Start(t)
		})
	}
}

func TestASecurePair(t *testing.T) {
	cluster.SkipUnlessFull(t)
	options := atLevel("privacy")
	options.Standby, options.Nodes = cluster.Fairisle, cluster.Nodes(1, cluster.Fairisle)
	c := cluster.Start(t, options)
	assert.Regexp(t, `(?s)active.*standby`, yarnWith(t, c, nil, "rmadmin", "-getAllServiceState").Stdout)
	assertRefused(t, yarnWith(t, c, []string{c.KDC.NoTicket()}, "rmadmin", "-getServiceState", "rm2"), "Client cannot authenticate via")

	c.RMs[0].Stop(t)
	c.AwaitActive(t, c.RMs[1])
	ticket := []string{c.KDC.Kinit(t, anyAccount)}
	assert.Equal(t, "hello\n", fairisleWith(t, c, ticket, "run", "--", "echo", "hello").Succeed(t))
}
