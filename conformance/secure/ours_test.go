//go:build conformance

package secure

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

// anyAccount exists on every machine, so an agent that is root can run its containers.
const anyAccount = "nobody"

// fairisleWith runs the fairisle command with further settings in its environment.
func fairisleWith(t *testing.T, c *cluster.Cluster, env []string, args ...string) *proc.Process {
	t.Helper()
	return c.Processes.Start(t, proc.Command{
		Name: "fairisle-" + args[0], Args: append([]string{product.Fairisle(t)}, args...), Env: append(env, "HADOOP_CONF_DIR="+c.Conf),
	})
}

// The agent registers and the command submits with tickets; the command is then an AM, with tokens.
func TestOurAgentAndCommandOnEitherResourceManager(t *testing.T) {
	for _, kind := range []cluster.Kind{cluster.Fairisle, cluster.Hadoop} {
		for _, level := range levels {
			t.Run(string(kind)+"/"+level, func(t *testing.T) {
				if level != "privacy" {
					cluster.SkipUnlessFull(t)
				}
				options := atLevel(level)
				options.RM, options.Nodes = kind, cluster.Nodes(1, cluster.Fairisle)
				options.Core = cluster.Merge(options.Core, cluster.Site{"hadoop.proxyuser.alice.users": anyAccount, "hadoop.proxyuser.alice.hosts": "*"})
				c := cluster.Start(t, options)
				ticket := []string{c.KDC.Kinit(t, anyAccount), "HADOOP_USER_NAME=yarn"}
				runner := ticket
				if kind == cluster.Hadoop {
					assertRefused(t, fairisleWith(t, c, ticket, "run", "--", "true").Wait(t), "only to a proxy user")
					runner = []string{"HADOOP_PROXY_USER=" + anyAccount}
				}
				assert.Equal(t, "hello\n", fairisleWith(t, c, runner, "run", "--", "echo", "hello").Succeed(t))
				assert.Regexp(t, anyAccount+` .*SUCCEEDED`, fairisleWith(t, c, ticket, "apps").Succeed(t))
				assertRefused(t, fairisleWith(t, c, []string{c.KDC.NoTicket()}, "apps").Wait(t), "run kinit")
			})
		}
	}
}
