//go:build conformance

package dropin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestJobsRunOnStockNodeManagers(t *testing.T) { testJobs(t, cluster.Hadoop) }

func TestJobsRunOnAgents(t *testing.T) { testJobs(t, cluster.Fairisle) }

func testJobs(t *testing.T, nodes cluster.Kind) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{HDFS: true, Nodes: cluster.Nodes(2, nodes), Yarn: stock.ShuffleSite()})

	t.Run("MapReduce", func(t *testing.T) {
		job := startWordCount(t, c, "")
		job.checkFirstTime(t)
		awaitNothingLeft(t, c, job.id)
	})
	t.Run("DistributedShell", func(t *testing.T) {
		client := stock.DistributedShell(t, c, "-shell_command", "echo hello", "-num_containers", "3")
		id := stock.AppID(t, c, client)
		client.Succeed(t)
		c.AwaitSuccess(t, id)
		assert.Equal(t, strings.Repeat("hello\n", 3), c.ContainerLogs(t, id, "stdout"))
		awaitNothingLeft(t, c, id)
	})
	t.Run("Spark", func(t *testing.T) {
		var job stock.SparkJob
		if nodes == cluster.Fairisle {
			// Spark then ships all its jars in one archive, for the agents to fetch from HDFS and unpack.
			job.Conf = cluster.Site{"spark.yarn.jars": cluster.Unset}
		}
		client := stock.Spark(t, c, job)
		id := stock.AppID(t, c, client)
		client.Succeed(t)
		c.AwaitSuccess(t, id)
		assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "Pi is roughly 3.141593")
		awaitNothingLeft(t, c, id)
	})
	t.Run("Flink", func(t *testing.T) {
		client := stock.FlinkSum(t, c, nil)
		id := stock.AppID(t, c, client)
		client.Succeed(t)
		c.AwaitSuccess(t, id)
		assert.Contains(t, c.ContainerLogs(t, id, "taskmanager.out"), stock.FlinkAnswer)
		awaitNothingLeft(t, c, id)
	})
}

// The client, the AM and the tasks all run on the version named. Every other test uses 3.4.2.
func TestOtherVersionsOfHadoopRunTheWordCount(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{HDFS: true, Nodes: cluster.Nodes(1, ""), Yarn: stock.ShuffleSite()})
	for _, version := range []string{"3.3.6", "3.5.0"} {
		t.Run(version, func(t *testing.T) {
			job := startWordCount(t, c, version)
			job.checkFirstTime(t)
			assert.Contains(t, c.ContainerLogs(t, job.id, "syslog"), "hadoop-"+version, "the jars on the class path")
		})
	}
}

func TestAgentsRunMapReduceUnderHadoopsResourceManager(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{
		RM: cluster.Hadoop, HDFS: true, Nodes: smallNodes(cluster.Fairisle, cluster.Fairisle),
		Yarn: cluster.Merge(stock.ShuffleSite(), aggregation),
	})
	job := startWordCount(t, c, "")
	job.checkFirstTime(t)
	awaitNothingLeft(t, c, job.id)
	checkTaskLogs(t, c, job.id)
}

func TestAMixedCluster(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		HDFS: true, Nodes: smallNodes(cluster.Hadoop, cluster.Fairisle),
		Yarn:     cluster.Merge(stock.ShuffleSite(), aggregation),
		HDFSSite: cluster.Site{"dfs.permissions.enabled": "true"},
	})
	t.Run("MapReduce", func(t *testing.T) {
		job := startWordCount(t, c, "")
		job.checkFirstTime(t)
		awaitNothingLeft(t, c, job.id)
		checkTaskLogs(t, c, job.id)
	})
	t.Run("LogsHaveTheSameOwnersAndModes", func(t *testing.T) { checkLogModes(t, c) })
}

// smallNodes have room for two of a word count's containers each. Its AM and maps fill two such
// nodes, so each reducer must fetch from both.
func smallNodes(kinds ...cluster.Kind) []cluster.NodeOptions {
	var nodes []cluster.NodeOptions
	for _, kind := range kinds {
		nodes = append(nodes, cluster.NodeOptions{Kind: kind, MemoryMB: 1024})
	}
	return nodes
}
