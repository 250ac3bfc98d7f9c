//go:build conformance

package ha

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
)

func TestLiveMigrationFromHadoopAndBack(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		RM: cluster.Hadoop, Standby: cluster.Fairisle, Nodes: cluster.Nodes(2, cluster.Hadoop),
		Allocations: `<allocations>
			<queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
			<queue name="default"/>
			<queue name="job"><maxResources>6656 mb, 8 vcores</maxResources></queue>
			<queue name="parked"><maxRunningApps>0</maxRunningApps></queue>
		</allocations>`,
		Yarn: cluster.Site{rm + "max-completed-applications": "2", rm + "zk-timeout-ms": "40000"},
	})
	hadoop, ours := c.RMs[0], c.RMs[1]
	conn := c.ZooKeeper.Connect(t)
	assert.Contains(t, get(t, ours, "/cluster").Header.Get("Location"), hadoop.WebAddress)

	// The queue has room for two containers, so each leader grants at least one of the four.
	g := newGate(t, c)
	client := stock.DistributedShell(t, c, "-shell_command", g.script(), "-queue", "job", "-num_containers", "4", "-container_memory", "3072")
	id := stock.AppID(t, c, client)
	started := g.await(t, c, 2)

	hadoop.Stop(t)
	c.AwaitActive(t, ours)
	c.AwaitApp(t, id, "its containers", func(a cluster.App) bool { return a.State == "RUNNING" && a.RunningContainers == 3 })
	g.release(t, started[0])
	assert.Contains(t, g.await(t, c, 3)[2], "container_e01_")
	c.Audit(t)

	// Of three applications that we store, one has ended, one waits and one runs when Hadoop returns.
	c.Fairisle(t, "run", "--memory", "256m", "--name", "ended", "--", "true").Succeed(t)
	ended := named(t, c, "ended")
	second := stock.DistributedShell(t, c, "-shell_command", "until [ -e "+g.dir+"/open ]; do sleep 1; done")
	running := stock.AppID(t, c, second)
	c.AwaitApp(t, running, "its containers", func(a cluster.App) bool { return a.RunningContainers == 2 })
	waiting, err := playtest.On(t, c).Submit(t.Context(), play.AppSpec{Queue: "parked", AM: playtest.GB(1)})
	require.NoError(t, err)

	hadoop.Start(t)
	assert.Contains(t, get(t, hadoop, "/ws/v1/cluster/apps").Header.Get("Location"), port(ours.WebAddress))
	ours.Stop(t)
	c.AwaitActive(t, hadoop)
	c.AwaitSuccess(t, ended)
	assert.Equal(t, "ACCEPTED", c.App(t, waiting.ID.String()).State)
	g.release(t, started[1])
	assert.Contains(t, g.await(t, c, 4)[3], "container_e02_")
	g.release(t, "open")
	client.Succeed(t)
	second.Succeed(t)
	assert.Len(t, g.started(), 4, "no container ran twice")
	assertFirstAttempt(t, c, id)
	assertFirstAttempt(t, c, running)

	c.Await(t, "Hadoop to evict what we stored", func() bool { return !exists(t, conn, appRoot+ended) })
	c.Fairisle(t, "kill", waiting.ID.String()).Succeed(t)
	assert.Equal(t, "ACTIVE", hadoop.HAState())
	assert.Equal(t, 1, strings.Count(hadoop.Process().Stderr(), "Transitioned to active state"))

	// The list of nodes that we left is stale now, and so is deleted before a node could renew it.
	records := func() []string {
		names, _, err := conn.Children(ownRoot + "/records")
		require.NoError(t, err)
		return names
	}
	assert.Contains(t, records(), "node:"+c.Nodes[0].ID)
	c.Nodes[0].Crash(t)
	ours.Start(t)
	hadoop.Stop(t)
	c.AwaitActive(t, ours)
	assert.NotContains(t, records(), "node:"+c.Nodes[0].ID)
	assert.Equal(t, "KILLED", c.App(t, waiting.ID.String()).State)
}

func named(t *testing.T, c *cluster.Cluster, name string) string {
	t.Helper()
	for _, app := range c.Apps(t) {
		if app.Name == name {
			return app.ID
		}
	}
	t.Fatalf("no application is named %s", name)
	return ""
}

func port(address string) string { return address[strings.LastIndexByte(address, ':'):] }

// Hadoop also has to take over a store that it has never seen, in each layout of ids.
func TestHadoopReadsAStoreThatWeMade(t *testing.T) {
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle, ZooKeeper: true, Yarn: cluster.Site{
		rm + "zk-appid-node.split-index": "2", rm + "max-completed-applications": "1", rm + "zk-timeout-ms": "40000",
	}})
	c, conn := s.Cluster, s.Cluster.ZooKeeper.Connect(t)
	finish := func() (id, node string) {
		var app *play.App
		c.Await(t, "a submission", func() bool {
			var err error // The first call finds that the connection has gone.
			app, err = s.Start(s.Context(), play.AppSpec{})
			return err == nil
		})
		require.NoError(t, app.Finish(s.Context()))
		id = c.AwaitSuccess(t, app.ID.String()).ID
		return id, fmt.Sprintf("%sHIERARCHIES/2/%s/%s", appRoot, id[:len(id)-2], id[len(id)-2:])
	}
	id, node := finish()
	for _, kind := range []cluster.Kind{cluster.Hadoop, cluster.Fairisle} {
		require.True(t, exists(t, conn, node))
		c.RM.Stop(t)
		c.RM.Kind = kind
		c.RM.Start(t)
		assertFirstAttempt(t, c, id)
		group := node[:len(node)-3]
		id, node = finish()
		c.Await(t, string(kind)+" to evict the other's application", func() bool { return !exists(t, conn, group) })
	}
}
