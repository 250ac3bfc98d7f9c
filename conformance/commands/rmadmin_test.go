//go:build conformance

package commands

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestRefreshQueues(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		Nodes:       cluster.Nodes(1, ""),
		Allocations: `<allocations><queue name="etl"><maxResources>1024 mb, 4 vcores</maxResources></queue></allocations>`,
	})
	require.Equal(t, 1024, maximums(t, c)["root.etl"])

	c.WriteAllocations(t, `<allocations>
  <queue name="etl"><maxResources>2048 mb, 4 vcores</maxResources></queue>
  <queue name="adhoc"><maxResources>512 mb, 4 vcores</maxResources></queue>
</allocations>`)
	yarn(t, c, "rmadmin", "-refreshQueues")
	good := maximums(t, c)
	assert.Subset(t, good, map[string]int{"root.etl": 2048, "root.adhoc": 512})

	// The first queue is sound, and must not change either.
	c.WriteAllocations(t, `<allocations>
  <queue name="etl"><maxResources>3072 mb, 4 vcores</maxResources></queue>
  <queue name="adhoc"><weight>heavy</weight></queue>
</allocations>`)
	result := stock.Yarn(t, c, "rmadmin", "-refreshQueues").Wait(t)
	assert.Equal(t, good, maximums(t, c))
	if c.RM.Kind == cluster.Fairisle { // Hadoop only logs the error, and reports success.
		assert.NotZero(t, result.Exit)
		assert.Regexp(t, `fair-scheduler\.xml:3: .*heavy`, result.Stderr)
	}
}

func maximums(t *testing.T, c *cluster.Cluster) map[string]int {
	t.Helper()
	memory := map[string]int{}
	for _, queue := range leaves(t, c) {
		memory[queue.QueueName] = queue.MaxResources.Memory
	}
	return memory
}

func TestUpdateNodeResource(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: []cluster.NodeOptions{{MemoryMB: 512}}})
	node := c.Nodes[0].ID
	id := startSleeper(t, c)
	c.AwaitApp(t, id, "its AM to fill the node and ask for more", func(app cluster.App) bool {
		return app.State == "RUNNING" && c.Metrics(t).ContainersPending == 1
	})

	yarn(t, c, "rmadmin", "-updateNodeResource", node, "2048", "6")
	awaitAsleep(t, c, id)
	assertReport(t, yarn(t, c, "node", "-status", node), report{
		"Memory-Used": "768MB", "Memory-Capacity": "2048MB", "CPU-Capacity": "6 vcores",
	})

	// Below what is in use, and without a timeout: the containers run on.
	yarn(t, c, "rmadmin", "-updateNodeResource", node, "512", "6")
	assertReport(t, yarn(t, c, "node", "-status", node), report{"Memory-Used": "768MB", "Memory-Capacity": "512MB"})
	assert.Equal(t, 2, c.App(t, id).RunningContainers)

	assert.Contains(t, refused(t, c, "rmadmin", "-updateNodeResource", "localhost:1", "2048", "6"), "localhost:1")
}
