//go:build conformance

package restart

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

// heldCommand notes each start in the file "started", and ends when there is a
// file named after its container.
func heldCommand(c *cluster.Cluster) string {
	return fmt.Sprintf("cd %s; echo $CONTAINER_ID >> started; until [ -e $CONTAINER_ID ]; do sleep 0.1; done", c.Dir)
}

func starts(c *cluster.Cluster) []string {
	text, _ := os.ReadFile(filepath.Join(c.Dir, "started")) // Missing until the first.
	return strings.Fields(string(text))
}

// Neither daemon is told where to keep its state, so it also has to leave /tmp.
func TestTheRunningContainersOfAReleaseAreTakenOver(t *testing.T) {
	c := cluster.New(t, cluster.Options{
		RM: cluster.Fairisle, Yarn: cluster.Site{"fairisle.state-dir": cluster.Unset},
		Nodes: []cluster.NodeOptions{{Kind: cluster.Fairisle, Yarn: cluster.Site{"yarn.nodemanager.recovery.dir": cluster.Unset}}},
	})
	c.Binary = product.Released(t, "93e913f")
	lasting, node := filepath.Join(c.Dir, "lasting"), c.Nodes[0]
	c.Processes.Env = append(c.Processes.Env, "STATE_DIRECTORY="+lasting)
	// So that it is chosen over any directory that this machine's own agent has.
	require.NoError(t, os.MkdirAll(filepath.Join(lasting, "agent"), 0o700))
	restart := func(meanwhile func()) {
		c.RM.Kill()
		node.Kill()
		meanwhile()
		c.RM.Launch(t)
		c.AwaitActive(t, c.RM)
		node.Start(t)
	}
	end := func(container string) {
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, container), nil, 0o644))
		c.Await(t, container+" to end", func() bool { return len(c.Processes.Members("CONTAINER_ID="+container)) == 0 })
	}
	c.RM.Start(t)
	node.Start(t)
	job := c.Fairisle(t, "run", "-n", "3", "--", "sh", "-c", heldCommand(c))
	c.Await(t, "three starts", func() bool { return len(starts(c)) == 3 })
	id, containers := c.Apps(t)[0].ID, starts(c)
	running := func(count int) {
		c.AwaitApp(t, id, fmt.Sprint(count, " containers"), func(a cluster.App) bool { return a.State == "RUNNING" && a.RunningContainers == count })
	}

	c.Binary = ""
	restart(func() { end(containers[0]) })
	running(2)
	restart(func() { end(containers[1]) })
	running(1)
	end(containers[2])
	job.Succeed(t)
	assert.Equal(t, containers, starts(c), "no copy ran twice")

	restart(func() {
		require.NoError(t, os.RemoveAll(filepath.Join(c.Dir, "tmp", "fairisle")))
		require.NoError(t, os.RemoveAll(filepath.Join(c.Dir, "node1", "tmp")))
	})
	c.AwaitSuccess(t, id)
	assert.FileExists(t, filepath.Join(lasting, "agent", "1", "containers", containers[0]+".json"))
}
