package statedir_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/statedir"
)

const underTmp = "/tmp/hadoop-yarn/fairisle"

var site = statedir.Cluster{ConfDir: "/etc/hadoop/conf", Address: "rm.example.org:8032", Default: underTmp}

func dirOf(t *testing.T, roots statedir.Roots, c statedir.Cluster) string {
	place, err := roots.ForResourceManager(c)
	require.NoError(t, err)
	if place.Former != "" {
		require.NoError(t, c.Claim(place.Dir))
	}
	return place.Dir
}

func TestTheRootsInOrder(t *testing.T) {
	dir := t.TempDir()
	// Whether that one is usable depends on who runs the test.
	lasting := func() statedir.Roots {
		return slices.DeleteFunc(statedir.Lasting(), func(root string) bool { return root == "/var/lib/fairisle" })
	}
	t.Setenv("STATE_DIRECTORY", dir+"/unit:"+dir+"/second")
	t.Setenv("XDG_STATE_HOME", dir+"/xdg")
	t.Setenv("HOME", dir)
	assert.Equal(t, statedir.Roots{dir + "/unit", dir + "/xdg/fairisle"}, lasting())
	t.Setenv("STATE_DIRECTORY", "")
	t.Setenv("XDG_STATE_HOME", "relative")
	assert.Equal(t, statedir.Roots{dir + "/.local/state/fairisle"}, lasting())
	require.NoError(t, os.WriteFile(dir+"/.local", nil, 0o600))
	assert.Empty(t, lasting(), "it cannot be made")
	t.Setenv("HOME", "")
	assert.Empty(t, lasting())
}

func TestADefaultThatLastsOrHasNoAlternativeIsKept(t *testing.T) {
	roots := statedir.Roots{t.TempDir()}
	for _, dir := range []string{"/data/hadoop/fairisle", "/tmpfiles/fairisle"} {
		assert.Equal(t, dir, dirOf(t, roots, statedir.Cluster{Default: dir}))
		assert.Equal(t, statedir.Place{Dir: dir}, roots.ForAgent(dir))
	}
	assert.Equal(t, underTmp, dirOf(t, nil, site))
}

func TestTwoClustersDoNotShareADirectory(t *testing.T) {
	roots := statedir.Roots{t.TempDir()}
	seen := map[string]statedir.Cluster{}
	for _, c := range []statedir.Cluster{
		site,
		{ConfDir: "/b", Address: "rm.example.org:9032", Default: underTmp},
		{ConfDir: "/c", Address: site.Address, ID: "test", Default: underTmp},
		{ConfDir: "/d", Address: site.Address, Default: "/tmp/other/fairisle"},
		{ConfDir: "/e", Address: "127.0.0.1:0", Default: underTmp},
		{ConfDir: "/f", Address: "127.0.0.1:0", Default: underTmp},
	} {
		dir := dirOf(t, roots, c)
		require.NotContains(t, seen, dir)
		seen[dir] = c
	}
	for dir, c := range seen {
		assert.Equal(t, dir, dirOf(t, roots, c))
	}
}

func TestAClusterKeepsItsDirectoryThroughEditsMovesAndABetterRoot(t *testing.T) {
	roots, c := statedir.Roots{t.TempDir()}, site
	dir := dirOf(t, roots, c)
	agents := roots.ForAgent(underTmp + "/agent")
	assert.Equal(t, statedir.Place{Dir: roots[0] + "/agent", Former: underTmp + "/agent"}, agents)
	require.NoError(t, os.Mkdir(agents.Dir, 0o700))

	roots = statedir.Roots{t.TempDir(), roots[0]}
	c.Address, c.ID = "renamed.example.org:8032", "main"
	assert.Equal(t, dir, dirOf(t, roots, c))
	c.ConfDir = "/etc/hadoop/conf.2"
	assert.Equal(t, dir, dirOf(t, roots, c))
	assert.Equal(t, agents, roots.ForAgent(underTmp+"/agent"))

	stored, err := os.ReadFile(filepath.Join(dir, "cluster.json"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"confDir": "/etc/hadoop/conf.2", "address": "renamed.example.org:8032", "id": "main", "default": "/tmp/hadoop-yarn/fairisle"}`, string(stored))
}

func TestACopyOfAConfigurationThatFailsToStartLeavesTheOriginalItsDirectory(t *testing.T) {
	roots, copied := statedir.Roots{t.TempDir()}, site
	dir := dirOf(t, roots, site)
	copied.ConfDir = "/etc/hadoop/second"
	_, err := roots.ForResourceManager(copied)
	require.NoError(t, err)

	// It has found the store locked, and is given a port of its own.
	copied.Address = "rm.example.org:9032"
	assert.NotEqual(t, dir, dirOf(t, roots, copied))
	assert.Equal(t, dir, dirOf(t, roots, site))
}

func TestStateThatDoesNotSayWhoseItIsStopsStartUp(t *testing.T) {
	roots := statedir.Roots{t.TempDir()}
	dir := dirOf(t, roots, site)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "resourcemanager.db"), nil, 0o600))
	require.NoError(t, os.Truncate(filepath.Join(dir, "cluster.json"), 0))
	_, err := roots.ForResourceManager(site)
	assert.ErrorContains(t, err, filepath.Join(dir, "cluster.json"))
}
