//go:build conformance

package spark

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

// twoBarrierJobs queues two jobs, each of an AM and two executors, and only then adds nodes with
// room for three containers. Two AMs that both start leave room for one executor.
func twoBarrierJobs(t *testing.T, conf cluster.Site) (*cluster.Cluster, []string) {
	t.Helper()
	c := cluster.Start(t, cluster.Options{})
	job := stock.SparkJob{Class: "Barrier", Args: []string{"2"}, Conf: cluster.Merge(cluster.Site{
		"spark.scheduler.minRegisteredResourcesRatio":       cluster.Unset,
		"spark.scheduler.maxRegisteredResourcesWaitingTime": cluster.Unset,
	}, conf)}
	first, second := stock.Spark(t, c, job), stock.Spark(t, c, job)
	ids := []string{stock.AppID(t, c, first), stock.AppID(t, c, second)}
	c.AddNode(t, cluster.NodeOptions{MemoryMB: 2048})
	c.AddNode(t, cluster.NodeOptions{MemoryMB: 1024})
	return c, ids
}

func TestBarrierJobsWithGangTagsTakeTurns(t *testing.T) {
	cluster.SkipOnHadoop(t, "it has no gangs")
	c, ids := twoBarrierJobs(t, cluster.Site{"spark.yarn.tags": "gang:exec=2x1g"})

	c.Await(t, "both jobs to end", func() bool {
		unfinished := slices.DeleteFunc(c.Apps(t), cluster.App.Ended)
		if len(unfinished) == 2 {
			require.False(t, unfinished[0].State == "RUNNING" && unfinished[1].State == "RUNNING", "both AMs have started")
		}
		return len(unfinished) == 0
	})

	for _, id := range ids {
		c.AwaitSuccess(t, id)
		assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "2 tasks met at the barrier")
	}
	awaitNothingLeft(t, c, ids...)
}

// The control: it is the tags that let the jobs above succeed.
func TestBarrierJobsWithoutTagsBlockEachOther(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c, _ := twoBarrierJobs(t, cluster.Site{
		"spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures": "1",
		"spark.yarn.maxAppAttempts":                                   "1",
	})

	var ended cluster.App
	c.Await(t, "a job to end", func() bool {
		apps := c.Apps(t)
		i := slices.IndexFunc(apps, cluster.App.Ended)
		if i >= 0 {
			ended = apps[i]
		}
		return i >= 0
	})

	assert.Equal(t, "FAILED", ended.FinalStatus)
	assert.Contains(t, ended.Diagnostics, "BarrierJobSlotsNumberCheckFailed")
}
