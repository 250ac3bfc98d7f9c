//go:build conformance

package dropin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

// These are the recipes of docs/gangs.md, at a size that the test cluster has.
func TestMapReduceAndFlinkRunAsGangs(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{RM: cluster.Fairisle, HDFS: true, Nodes: cluster.Nodes(2, cluster.Fairisle), Yarn: stock.ShuffleSite()})
	check := func(t *testing.T, client *proc.Process, members int) {
		id := stock.AppID(t, c, client)
		c.Await(t, "the placeholders", func() bool { return len(c.Reservations(t)) == members })
		app := c.AwaitApp(t, id, "the placeholders to go", func(cluster.App) bool { return len(c.Reservations(t)) == 0 })
		assert.Equal(t, "RUNNING", c.App(t, app.ID).State, "they were swapped, and did not end with the job")
		client.Succeed(t)
		c.AwaitSuccess(t, id)
	}
	t.Run("MapReduce", func(t *testing.T) {
		check(t, stock.MapReduce(t, c, stock.MapReduceJob{
			Example: "QuasiMonteCarlo", Args: []string{"2", "10"}, Conf: cluster.Site{"mapreduce.job.tags": "gang:map=2x512m"},
		}), 2)
	})
	t.Run("Flink", func(t *testing.T) {
		check(t, stock.FlinkSum(t, c, cluster.Site{"yarn.tags": "gang:tm=1x1280m+2vcores", "taskmanager.numberOfTaskSlots": "2"}), 1)
	})
}
