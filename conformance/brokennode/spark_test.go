//go:build conformance

package brokennode

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

// Spark excludes no node by default, and gives up after four executors have failed.
// The broken node is the largest of six, and so always the emptiest.
func TestSparkSucceedsBesideANodeWithAWrongJavaHome(t *testing.T) {
	cluster.SkipOnHadoop(t, "there the order of heartbeats decides whether the job survives")
	for _, kind := range []cluster.Kind{cluster.Hadoop, cluster.Fairisle} {
		t.Run(string(kind), func(t *testing.T) {
			// Beyond a broken and a good node of this kind, agents stand in: they start much sooner.
			nodes := append(cluster.Nodes(2, kind), cluster.Nodes(4, cluster.Fairisle)...)
			for i := range nodes {
				nodes[i].Host = fmt.Sprint("127.0.0.", i+2)
			}
			nodes[0].MemoryMB, nodes[0].Env = 16384, []string{"JAVA_HOME=/no/such/jdk"}
			c := cluster.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: nodes})

			id := stock.AppID(t, c, stock.Spark(t, c, stock.SparkJob{}))
			c.AwaitSuccess(t, id)
			assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "Pi is roughly 3.141593")
			assert.Contains(t, c.ContainerLogs(t, id, "stderr"), "/no/such/jdk/bin/java", "the job never met the broken node")
		})
	}
}
