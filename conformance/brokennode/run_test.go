//go:build conformance

package brokennode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
)

// Each host has an address of its own, because a blacklist names hosts.
const brokenHost, goodHost = "127.0.0.2", "127.0.0.3"

// twoNodes has a node that a test may break, and a good one with room for one
// copy. Only the good one has the program "special-sh".
type twoNodes struct{ *cluster.Cluster }

func startTwoNodes(t *testing.T, kind cluster.Kind) twoNodes {
	programs := t.TempDir()
	require.NoError(t, os.Symlink("/bin/sh", filepath.Join(programs, "special-sh")))
	return twoNodes{cluster.Start(t, cluster.Options{RM: kind, Nodes: []cluster.NodeOptions{
		// Bash reads this file, if it exists, before the command line.
		{Kind: kind, Host: brokenHost, Yarn: cluster.Site{"yarn.nodemanager.admin-env": "BASH_ENV=@DIR@/prelaunch.sh"}},
		{Kind: cluster.Fairisle, Host: goodHost, MemoryMB: 1024, Env: []string{"PATH=" + programs + ":" + os.Getenv("PATH")}},
	}})}
}

// run holds two copies back until one has met the broken node. It also returns
// how often the command ran.
func (c twoNodes) run(t *testing.T, shell, exit string) (result proc.Result, runs int) {
	dir := t.TempDir()
	script := `cd "$0"; echo >>runs; until [ -e gate ]; do sleep 0.05; done; exit ` + exit
	job := c.Fairisle(t, "run", "-n", "2", "--", shell, "-c", script, dir)
	c.Await(t, "a copy on the broken node", func() bool { return strings.Contains(job.Stderr(), " on "+brokenHost) || job.Exited() })
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gate"), nil, 0o644))
	result = job.Wait(t)
	lines, err := os.ReadFile(filepath.Join(dir, "runs"))
	require.NoError(t, err, result.Stderr)
	return result, len(lines)
}

func (c twoNodes) assertCopiesMove(t *testing.T, shell string) {
	result, runs := c.run(t, shell, "0")
	assert.Zero(t, result.Exit, result.Stderr)
	assert.Contains(t, result.Stderr, "could not start on "+brokenHost)
	assert.Equal(t, 2, runs)
}

// Each leaves the node more broken than the one before.
var runCases = []struct {
	name  string
	check func(*testing.T, twoNodes)
}{
	{"a command that ran and failed", func(t *testing.T, c twoNodes) {
		result, runs := c.run(t, "sh", "127")
		assert.Contains(t, result.Stderr, "2 of 2 copies failed")
		assert.Equal(t, 2, runs)
	}},
	{"the program is missing on one node", func(t *testing.T, c twoNodes) { c.assertCopiesMove(t, "special-sh") }},
	{"the program is missing on both", func(t *testing.T, c twoNodes) {
		news := c.Fairisle(t, "run", "--", "no-such-program").Wait(t).Stderr
		assert.Equal(t, 2, strings.Count(news, "started on"), news)
		assert.Contains(t, news, "exited with status 127")
	}},
	{"the launch script fails", func(t *testing.T, c twoNodes) {
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, "prelaunch.sh"), []byte("exit 1\n"), 0o644))
		c.assertCopiesMove(t, "sh")
	}},
	{"the node cannot make a directory", func(t *testing.T, c twoNodes) {
		users := filepath.Join(c.Nodes[0].LocalDir, "usercache")
		require.NoError(t, os.MkdirAll(users, 0o755))
		require.NoError(t, os.Rename(users, users+".old"))
		require.NoError(t, os.WriteFile(users, nil, 0o644))
		c.assertCopiesMove(t, "sh")
	}},
}

func TestRunTriesElsewhereOnlyWhatNeverRanOnHadoop(t *testing.T) {
	c := startTwoNodes(t, cluster.Hadoop)
	for _, test := range runCases {
		t.Run(test.name, func(t *testing.T) { test.check(t, c) })
	}
}

// Each case has a cluster of its own, so that the ResourceManager has no reason yet to avoid the node.
func TestRunTriesElsewhereOnlyWhatNeverRanOnFairisle(t *testing.T) {
	for _, test := range runCases {
		t.Run(test.name, func(t *testing.T) { test.check(t, startTwoNodes(t, cluster.Fairisle)) })
	}
}
