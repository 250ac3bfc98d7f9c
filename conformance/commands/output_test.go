//go:build conformance

package commands

import (
	"os/user"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

// yarn runs a command that must succeed, and returns what it printed.
func yarn(t *testing.T, c *cluster.Cluster, command string, args ...string) string {
	t.Helper()
	return stock.Yarn(t, c, command, args...).Succeed(t)
}

// refused runs a command that must fail, and returns all that it said.
func refused(t *testing.T, c *cluster.Cluster, command string, args ...string) string {
	t.Helper()
	result := stock.Yarn(t, c, command, args...).Wait(t)
	assert.NotZero(t, result.Exit, "exit code of yarn %s %v", command, args)
	return result.Stdout + result.Stderr
}

// rows reads the table that a -list command prints: a total, a header, then tab-separated rows.
func rows(t *testing.T, output string) [][]string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(output), "\n")
	require.GreaterOrEqual(t, len(lines), 2, output)
	var table [][]string
	for _, line := range lines[2:] {
		cells := strings.Split(line, "\t")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		table = append(table, cells)
	}
	return table
}

func column(table [][]string, i int) []string {
	var cells []string
	for _, row := range table {
		cells = append(cells, row[i])
	}
	return cells
}

// report holds the "name : value" lines that a -status command prints.
type report map[string]string

func readReport(output string) report {
	fields := report{}
	for line := range strings.Lines(output) {
		if name, value, ok := strings.Cut(line, " : "); ok {
			fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return fields
}

func assertReport(t *testing.T, output string, want report) {
	t.Helper()
	all, got := readReport(output), report{}
	for name := range want {
		got[name] = all[name]
	}
	assert.Equal(t, want, got, output)
}

// startSleeper submits a DistributedShell with an AM of 512 MB and one container of 256 MB that runs
// until the application is killed.
func startSleeper(t *testing.T, c *cluster.Cluster, args ...string) string {
	t.Helper()
	client := stock.DistributedShell(t, c, append(args, "-shell_command", "sleep 3600")...)
	defer client.Kill() // It would only poll.
	return stock.AppID(t, c, client)
}

func awaitAsleep(t *testing.T, c *cluster.Cluster, id string) {
	t.Helper()
	c.AwaitApp(t, id, "its container to run", func(app cluster.App) bool {
		return app.RunningContainers == 2 && c.NodeReport(t, c.Nodes[0].ID).NumContainers == 2
	})
}

func currentUser(t *testing.T) string {
	t.Helper()
	me, err := user.Current()
	require.NoError(t, err)
	return me.Username
}
