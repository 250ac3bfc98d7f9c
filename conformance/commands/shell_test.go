//go:build conformance

package commands

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestDistributedShell(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, "")})

	t.Run("runs a script in every container", func(t *testing.T) {
		script := c.WriteFile(t, "greet.sh", `echo "$GREETING, $1"`)
		client := stock.DistributedShell(t, c, "-localize_files", script,
			"-shell_command", "sh greet.sh", "-shell_args", "world", "-shell_env", "GREETING=hello", "-num_containers", "3")
		id := stock.AppID(t, c, client)
		c.AwaitSuccess(t, id)

		client.Succeed(t)
		assert.Equal(t, strings.Repeat("hello, world\n", 3), c.ContainerLogs(t, id, "stdout"))
		c.AwaitIdle(t)
	})

	t.Run("reports a failing command", func(t *testing.T) {
		client := stock.DistributedShell(t, c, "-shell_command", "false")
		app := c.AwaitEnd(t, stock.AppID(t, c, client))

		assert.NotZero(t, client.Wait(t).Exit)
		assert.Equal(t, "FINISHED FAILED", app.State+" "+app.FinalStatus)
		assert.Contains(t, app.Diagnostics, "failed = 1")
		c.AwaitIdle(t)
	})
}
