//go:build conformance

package ha

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// The dump is of what a released binary wrote, and must never change.
func TestAReleasedStoreOpensWhole(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{RM: cluster.Fairisle, ZooKeeper: true, Yarn: cluster.Site{
		"yarn.node-labels.enabled": "true", rm + "work-preserving-recovery.scheduling-wait-ms": "600000",
	}})
	c.ZooKeeper.Start(t)
	conn := c.ZooKeeper.Connect(t)
	dump, err := os.Open("testdata/93e913f/zookeeper.jsonl")
	require.NoError(t, err)
	defer dump.Close()
	for lines := json.NewDecoder(dump); lines.More(); {
		var node struct {
			Path string
			Data []byte
		}
		require.NoError(t, lines.Decode(&node))
		_, err := conn.Create(node.Path, node.Data, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
	}
	before := snapshot(t, conn)

	c.RM.Launch(t)
	c.AwaitActive(t, c.RM)
	var apps []string
	for _, app := range c.Apps(t) {
		apps = append(apps, app.Name+" "+app.User+" "+app.State)
	}
	assert.ElementsMatch(t, []string{"done alice FINISHED", "killed bob KILLED", "running alice ACCEPTED", "gang bob ACCEPTED", "used-gang bob ACCEPTED"}, apps)
	assert.Regexp(t, `gpu1.example.org:0.*"gpu"`, get(t, c.RM, "/ws/v1/cluster/get-node-to-labels").Body)
	assert.Contains(t, c.RM.Process().Stderr(), "scheduling waits for the nodes to register again: nodes=2")

	after := snapshot(t, conn)
	assert.Len(t, after, len(before))
	for node := range before {
		assert.Contains(t, after, node)
	}
	marker, _, err := conn.Get(ownRoot)
	require.NoError(t, err)
	assert.JSONEq(t, `{"version": 1, "nextEpoch": 2}`, string(marker))
}
