//go:build conformance

package ha

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestLiveMigrationFromCapacitySchedulerAndBack(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{
		RM: cluster.Hadoop, Standby: cluster.Fairisle, Nodes: []cluster.NodeOptions{{Kind: cluster.Hadoop, MemoryMB: 8192}},
		Capacity: cluster.Site{
			"root.queues": "default,team", "root.default.capacity": "50", "root.team.capacity": "50", "root.team.maximum-capacity": "50",
			"root.team.queues": "job", "root.team.job.capacity": "100",
			// Its threads would keep a core busy while the job waits.
			"schedule-asynchronously.enable": "false",
		},
		Yarn: cluster.Site{
			rm + "zk-timeout-ms": "40000", "yarn.cluster.max-application-priority": "10", "yarn.scheduler.configuration.store.class": "zk",
		},
	})
	hadoop, ours := c.RMs[0], c.RMs[1]

	// The queue has room for two containers, so each leader grants at least one of the four.
	g := newGate(t, c)
	client := stock.DistributedShell(t, c, "-shell_command", g.script(), "-queue", "job", "-priority", "3",
		"-num_containers", "4", "-container_memory", "1536")
	id := stock.AppID(t, c, client)
	started := g.await(t, c, 2)
	stock.Yarn(t, c, "application", "-appId", id, "-updateLifetime", "3600").Succeed(t)
	expiry := func() string {
		type reply struct{ Timeout struct{ ExpiryTime string } }
		return cluster.Get[reply](t, c, "/ws/v1/cluster/apps/"+id+"/timeouts/LIFETIME").Timeout.ExpiryTime
	}
	end := expiry()
	require.Regexp(t, `^\d{4}-`, end)
	unchanged := func() {
		t.Helper()
		app := c.AwaitApp(t, id, "its containers", func(a cluster.App) bool { return a.State == "RUNNING" && a.RunningContainers == 3 })
		assert.Equal(t, "root.team.job", app.Queue)
		assert.Equal(t, 3, app.Priority)
		assert.Equal(t, end, expiry())
	}
	unchanged()
	stock.Yarn(t, c, "schedulerconf", "-update", "root.team.job:max-parallel-apps=7").Succeed(t)

	hadoop.Stop(t)
	c.AwaitActive(t, ours)
	unchanged()
	assert.Equal(t, 7, maxParallelApps(t, c, "job"))
	g.release(t, started[0])
	assert.Contains(t, g.await(t, c, 3)[2], "container_e01_")
	c.Audit(t)

	// What Hadoop reads back must be a record that we wrote.
	stock.Yarn(t, c, "application", "-appId", id, "-updateLifetime", "7200").Succeed(t)
	require.NotEqual(t, end, expiry())
	end = expiry()

	hadoop.Start(t)
	stock.Yarn(t, c, "schedulerconf", "-update", "root.team:max-parallel-apps=9").Succeed(t)
	ours.Stop(t)
	c.AwaitActive(t, hadoop)
	unchanged()
	assert.Equal(t, 7, maxParallelApps(t, c, "job"))
	assert.Equal(t, 9, maxParallelApps(t, c, "team"))
	g.release(t, started[1])
	assert.Contains(t, g.await(t, c, 4)[3], "container_e02_")
	g.release(t, "open")
	client.Succeed(t)
	assert.Len(t, g.started(), 4, "no container ran twice")
	assertFirstAttempt(t, c, id)
}

func maxParallelApps(t *testing.T, c *cluster.Cluster, name string) int {
	t.Helper()
	type queue struct {
		QueueName       string
		MaxParallelApps int
		Queues          struct{ Queue []queue }
	}
	rest := []queue{cluster.Get[struct{ Scheduler struct{ SchedulerInfo queue } }](t, c, "/ws/v1/cluster/scheduler").Scheduler.SchedulerInfo}
	for ; len(rest) > 0; rest = append(rest[1:], rest[0].Queues.Queue...) {
		if rest[0].QueueName == name {
			return rest[0].MaxParallelApps
		}
	}
	t.Fatalf("no queue is named %s", name)
	return 0
}
