package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFairislesDaemonsStartAndRestartWithoutJava(t *testing.T) {
	t.Setenv("JAVA_HOME", t.TempDir())
	c := Start(t, Options{RM: Fairisle, Nodes: []NodeOptions{{Kind: Fairisle, MemoryMB: 1024}}})
	node := c.Nodes[0]
	assert.Equal(t, 1024, c.Metrics(t).TotalMB)

	c.RM.Kill()
	assert.False(t, listening(c.RM.WebAddress))
	c.RM.Start(t)
	c.Await(t, "the node to register again", func() bool { return c.Metrics(t).TotalMB == 1024 })

	assert.Zero(t, node.Stop(t).Exit)
	node.Start(t)
	assert.Equal(t, 1, c.Metrics(t).ActiveNodes)

	node.Process().Kill() // Behind the cluster's back.
	assert.True(t, node.died())
	node.MayExit()
}
