//go:build conformance

package secure

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

var levels = []string{"authentication", "integrity", "privacy"}

// atLevel returns the options of a secure cluster with that hadoop.rpc.protection.
func atLevel(level string) cluster.Options {
	return cluster.Options{Secure: true, Core: cluster.Site{"hadoop.rpc.protection": level}}
}

// yarnWith runs the stock yarn command with further settings in its environment.
func yarnWith(t *testing.T, c *cluster.Cluster, env []string, name string, args ...string) proc.Result {
	t.Helper()
	command := stock.YarnCommand(t, c, name, args...)
	command.Env = append(command.Env, env...)
	return c.Processes.Start(t, command).Wait(t)
}

func assertRefused(t *testing.T, result proc.Result, why string) {
	t.Helper()
	assert.NotZero(t, result.Exit)
	assert.Contains(t, result.Stdout+result.Stderr, why)
}

// The node registers and the client submits with tickets. The ResourceManager starts the AM,
// and the AM calls it, with tokens.
func TestAStockNodeClientAndAMAtEachLevel(t *testing.T) {
	for _, level := range levels {
		t.Run(level, func(t *testing.T) {
			if level == "authentication" {
				cluster.SkipUnlessFull(t)
			}
			options := atLevel(level)
			options.Nodes = cluster.Nodes(1, cluster.Hadoop)
			c := cluster.Start(t, options)
			job := stock.DistributedShell(t, c, "-shell_command", "echo hello")
			id := stock.AppID(t, c, job)
			assert.Equal(t, cluster.DefaultUser, c.AwaitSuccess(t, id).User)
			assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "hello\n")
			job.Succeed(t)
		})
	}
}

// impatient keeps a stock client from retrying for 15 minutes when it has nothing to log in with.
var impatient = cluster.Site{"yarn.resourcemanager.connect.max-wait.ms": "500"}

func TestTheYarnCommandNeedsKinit(t *testing.T) {
	for _, level := range levels {
		t.Run(level, func(t *testing.T) {
			c := cluster.Start(t, atLevel(level))
			assert.Contains(t, stock.Yarn(t, c, "queue", "-status", "default").Succeed(t), "Queue Name : root.default")
			c.SetYarn(t, impatient)
			assertRefused(t, yarnWith(t, c, []string{c.KDC.NoTicket()}, "queue", "-status", "default"), "Client cannot authenticate via")
		})
	}
}

func TestAStockClientThatAsksForLessIsRefused(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, atLevel("privacy"))
	c.SetYarn(t, impatient)
	for key, want := range map[string]struct{ value, why string }{
		"hadoop.security.authentication": {"simple", "SIMPLE authentication is not enabled"},
		"hadoop.rpc.protection":          {"authentication,integrity", "No common protection layer"},
	} {
		// Only clients read the files again.
		c.WriteFile(t, "core-site.xml", properties(cluster.Site{"hadoop.security.authentication": "kerberos", key: want.value}))
		assertRefused(t, yarnWith(t, c, nil, "queue", "-status", "default"), want.why)
	}
}
