//go:build conformance

package restart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestSparkRunsOnThroughAKill(t *testing.T) {
	for name, kind := range map[string]cluster.Kind{"agents": cluster.Fairisle, "NodeManagers": cluster.Hadoop} {
		t.Run(name, func(t *testing.T) {
			if kind == cluster.Hadoop {
				cluster.SkipUnlessFull(t)
			}
			c := cluster.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(2, kind)})
			release := filepath.Join(c.Dir, "release")
			client := stock.Spark(t, c, stock.SparkJob{Class: "Hold", Args: []string{"2", release}})
			id := stock.AppID(t, c, client)
			before := c.AwaitApp(t, id, "two running tasks", func(cluster.App) bool {
				return strings.Count(c.ContainerLogs(t, id, "stdout"), "holding") == 2
			})

			c.RM.Kill()
			c.RM.Start(t)
			c.AwaitApp(t, id, "its AM and its containers to be back", func(app cluster.App) bool {
				return app.State == "RUNNING" && app.AllocatedMB == before.AllocatedMB
			})
			c.Audit(t)

			require.NoError(t, os.WriteFile(release, nil, 0o600))
			client.Succeed(t)
			c.AwaitSuccess(t, id)
			assert.Contains(t, c.ContainerLogs(t, id, "stdout"), "2 tasks finished")
			assert.Len(t, append(c.Nodes[0].Containers(id), c.Nodes[1].Containers(id)...), 3, "no second attempt, and no executor replaced")
			c.AwaitIdle(t)
		})
	}
}
