//go:build conformance

package capacity

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestSparkAndMapReduceRunUnderAStockFile(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, ""), Yarn: stock.ShuffleSite(), Capacity: cluster.Site{
		"maximum-applications":                 "10000",
		"maximum-am-resource-percent":          "0.1",
		"resource-calculator":                  "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator",
		"node-locality-delay":                  "40",
		"queue-mappings":                       "",
		"root.queues":                          "default",
		"root.default.capacity":                "100",
		"root.default.maximum-capacity":        "100",
		"root.default.user-limit-factor":       "1",
		"root.default.state":                   "RUNNING",
		"root.default.acl_administer_queue":    "*",
		"root.default.acl_submit_applications": "*",
	}})
	type reply struct {
		Scheduler struct{ SchedulerInfo struct{ Type string } }
	}
	require.Equal(t, "capacityScheduler", cluster.Get[reply](t, c, schedulerPath).Scheduler.SchedulerInfo.Type)

	t.Run("Spark", func(t *testing.T) {
		// The default calculator grants one vcore whatever is asked, and Spark must still take the containers.
		client := stock.Spark(t, c, stock.SparkJob{Conf: cluster.Site{"spark.executor.cores": "2"}})
		id := stock.AppID(t, c, client)
		assert.Equal(t, "root.default", c.AwaitSuccess(t, id).Queue)
		client.Succeed(t)
		assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "Pi is roughly 3.141593")
		c.AwaitIdle(t)
	})
	t.Run("MapReduce", func(t *testing.T) {
		in, out := filepath.Join(c.Dir, "words"), filepath.Join(c.Dir, "counts")
		require.NoError(t, os.WriteFile(in, []byte("to be or not to be\n"), 0o644))
		client := stock.MapReduce(t, c, stock.MapReduceJob{Example: "WordCount", Args: []string{in, out}})
		assert.Equal(t, "root.default", c.AwaitSuccess(t, stock.AppID(t, c, client)).Queue)
		client.Succeed(t)
		counts, err := os.ReadFile(filepath.Join(out, "part-r-00000"))
		require.NoError(t, err)
		assert.Equal(t, "be\t2\nnot\t1\nor\t1\nto\t2\n", string(counts))
		c.AwaitIdle(t)
	})
}
