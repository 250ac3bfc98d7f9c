//go:build conformance

package spark

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestSecondApplicationGetsItsShareByPreemption(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		Nodes: []cluster.NodeOptions{{MemoryMB: 2048}, {MemoryMB: 2048}},
		Allocations: `<allocations>
  <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
  <defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
  <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>
  <queue name="batch"/>
  <queue name="urgent"/>
</allocations>`,
		Yarn: cluster.Site{
			"yarn.scheduler.fair.preemption":                        "true",
			"yarn.scheduler.fair.waitTimeBeforeKill":                "3000",
			"yarn.scheduler.fair.waitTimeBeforeNextStarvationCheck": "5000",
		},
	})

	// Its tasks never end by themselves, so only preemption can make room.
	release := filepath.Join(c.Dir, "release")
	first := stock.AppID(t, c, stock.Spark(t, c, stock.SparkJob{
		Class: "Hold", Args: []string{"3", release},
		Conf: cluster.Site{"spark.yarn.queue": "batch", "spark.executor.instances": "3"},
	}))
	c.AwaitApp(t, first, "three running tasks", func(cluster.App) bool {
		return strings.Count(c.ContainerLogs(t, first, "stdout"), "holding") == 3
	})
	require.Zero(t, c.Metrics(t).AvailableMB)

	second := stock.AppID(t, c, stock.Spark(t, c, stock.SparkJob{
		Conf: cluster.Site{"spark.yarn.queue": "urgent", "spark.executor.instances": "1"},
	}))
	victims := map[string]bool{}
	c.AwaitApp(t, second, "its end", func(app cluster.App) bool {
		if c.RM.Kind == cluster.Fairisle {
			checkLedger(t, c, second, victims)
		}
		return app.Ended()
	})
	c.AwaitSuccess(t, second)
	assert.Contains(t, c.ContainerLogs(t, second, "stdout"), pi)

	preempted := c.App(t, first)
	assert.Zero(t, preempted.NumAMContainerPreempted)
	assert.Contains(t, c.ContainerLogs(t, first, "stderr"), "was preempted", "Spark knows the exit status")
	if c.RM.Kind == cluster.Fairisle {
		assert.Len(t, victims, 2, "one victim for the AM and one for the executor")
		assert.Equal(t, 2, preempted.NumNonAMContainerPreempted)
		assert.Equal(t, 2048, preempted.PreemptedResourceMB)
	}

	require.NoError(t, os.WriteFile(release, nil, 0o644))
	c.AwaitSuccess(t, first)
	assert.Contains(t, c.ContainerLogs(t, first, "stdout"), "3 tasks finished")
	awaitNothingLeft(t, c, first, second)
}

// checkLedger requires that each preemption reservation is for the claimant and exactly as large as
// its victims, which it notes.
func checkLedger(t *testing.T, c *cluster.Cluster, claimant string, victims map[string]bool) {
	t.Helper()
	for _, reservation := range c.Reservations(t) {
		if reservation.Kind != "preemption" {
			continue
		}
		sum := cluster.Resources{}
		for _, victim := range reservation.Victims {
			victims[victim.Container] = true
			for name, amount := range victim.Size {
				sum[name] += amount
			}
		}
		require.Equal(t, sum, reservation.Size)
		require.Len(t, reservation.Claims, 1)
		require.Equal(t, claimant, reservation.Claims[0].Application)
	}
}
