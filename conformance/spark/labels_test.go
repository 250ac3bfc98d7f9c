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

func TestExecutorsRunOnLabelledNodesOnly(t *testing.T) {
	// The labelled node is the smallest, so nothing but its label draws a container to it.
	c := cluster.Start(t, cluster.Options{
		Nodes: []cluster.NodeOptions{{}, {MemoryMB: 3072}, {}},
		Yarn:  cluster.Site{"yarn.node-labels.enabled": "true"},
	})
	labelled := c.Nodes[1]

	stock.Yarn(t, c, "rmadmin", "-addToClusterNodeLabels", "fast(exclusive=true)").Succeed(t)
	stock.Yarn(t, c, "rmadmin", "-replaceLabelsOnNode", labelled.ID+"=fast", "-failOnUnknownNodes").Succeed(t)
	assert.Contains(t, stock.Yarn(t, c, "cluster", "--list-node-labels").Succeed(t), "<fast:exclusivity=true>")
	require.Equal(t, []string{"fast"}, c.NodeReport(t, labelled.ID).NodeLabels)
	require.Empty(t, c.NodeReport(t, c.Nodes[0].ID).NodeLabels)

	cluster.SkipOnHadoop(t, "FairScheduler does not place by label")
	id := stock.AppID(t, c, stock.Spark(t, c, stock.SparkJob{
		Conf: cluster.Site{"spark.yarn.executor.nodeLabelExpression": "fast"},
	}))
	c.AwaitSuccess(t, id)

	assert.Contains(t, c.ContainerLogs(t, id, "stdout"), pi)
	assert.Len(t, labelled.Containers(id), 2, "the executors")
	elsewhere := slices.Concat(c.Nodes[0].Containers(id), c.Nodes[2].Containers(id))
	require.Len(t, elsewhere, 1, "the AM alone")
	assert.Regexp(t, "_000001$", elsewhere[0])
	awaitNothingLeft(t, c, id)
}
