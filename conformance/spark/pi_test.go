//go:build conformance

package spark

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

const pi = "Pi is roughly 3.141593"

func TestPiInClusterModeStagedOnHDFS(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, ""), HDFS: true})

	client := stock.Spark(t, c, stock.SparkJob{})
	id := stock.AppID(t, c, client)
	app := c.AwaitSuccess(t, id)
	client.Succeed(t)

	assert.Equal(t, "SPARK", app.ApplicationType)
	assert.Contains(t, client.Stderr(), c.FS+"/spark/", "where the files were staged")
	assert.Contains(t, c.ContainerLogs(t, id, "stdout"), pi)
	assert.Equal(t, 2, executors(c.ContainerLogs(t, id, "stderr")))
	awaitNothingLeft(t, c, id)
}

func TestPiInClientMode(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, "")})

	client := stock.Spark(t, c, stock.SparkJob{ClientMode: true})
	id := stock.AppID(t, c, client)
	c.AwaitSuccess(t, id)

	assert.Contains(t, client.Succeed(t), pi)
	assert.Equal(t, 2, executors(client.Stderr()))
	awaitNothingLeft(t, c, id)
}

// The AM runs inside spark-submit, with the token from the application's report.
func TestPiWithAnUnmanagedAM(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(1, "")})

	client := stock.Spark(t, c, stock.SparkJob{
		ClientMode: true,
		Conf:       cluster.Site{"spark.yarn.unmanagedAM.enabled": "true", "spark.executor.instances": "1"},
	})
	id := stock.AppID(t, c, client)
	c.AwaitSuccess(t, id)

	assert.Contains(t, client.Succeed(t), pi)
	assert.Len(t, c.Nodes[0].Containers(id), 1, "the executor alone")
	awaitNothingLeft(t, c, id)
}

// Unless told where the nodes keep its jars, Spark zips them all and has each node unpack the archive.
func TestPiWithShippedJars(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, ""), HDFS: true})

	client := stock.Spark(t, c, stock.SparkJob{Conf: cluster.Site{"spark.yarn.jars": cluster.Unset}})
	id := stock.AppID(t, c, client)
	c.AwaitSuccess(t, id)

	assert.Contains(t, client.Stderr(), "__spark_libs__")
	assert.Contains(t, c.ContainerLogs(t, id, "stdout"), pi)
	awaitNothingLeft(t, c, id)
}

// executors counts the executors that a driver's log has seen.
func executors(driverLog string) int { return strings.Count(driverLog, "Registered executor") }

func awaitNothingLeft(t *testing.T, c *cluster.Cluster, apps ...string) {
	t.Helper()
	c.AwaitIdle(t)
	for _, id := range apps {
		c.Await(t, "the processes of "+id+" to end", func() bool { return len(c.ContainerProcesses(id)) == 0 })
	}
}
