package devcluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestEditsSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(confDir(dir), 0o755))
	require.NoError(t, writeMissing(dir))
	edit := func(name, old, replacement string) {
		path := filepath.Join(confDir(dir), name)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(text), old)
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o644))
	}
	edit(yarnSite, "8192", "2048")
	edit("fair-scheduler.xml", `name="default"/>`, `name="mine"/>`)

	require.NoError(t, writeMissing(dir))
	require.NoError(t, publish(dir, map[string]string{clientKey: "127.0.0.1:4242"}))
	conf, err := siteconf.Load(confDir(dir))
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:4242", conf.Get(keys.RMAddress))
	assert.Equal(t, "2048", conf.Get(keys.NodeMemoryMB))
	edit("fair-scheduler.xml", `name="mine"`, "")

	edit(yarnSite, clientKey, "something.else")
	assert.ErrorContains(t, publish(dir, rmAddresses()), "has no value of "+clientKey)
}

func TestAnotherClustersConfigurationIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(confDir(dir), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(confDir(dir), yarnSite), []byte("<configuration/>"), 0o644))
	_, err := claim(dir)
	assert.ErrorContains(t, err, "belongs to some other cluster")
	assert.NoFileExists(t, filepath.Join(dir, lockName))
}

func TestOnlyARunningClusterIsFound(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir, err := DefaultDir()
	require.NoError(t, err)
	assert.Empty(t, RunningConf())

	lock, err := claim(dir)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "conf"), RunningConf())
	_, err = claim(dir)
	assert.ErrorContains(t, err, "already running")

	require.NoError(t, lock.Close())
	assert.Empty(t, RunningConf())
}

func TestOnlyThePortsOfTheLastAddressesAreKept(t *testing.T) {
	want := rmAddresses()
	want[clientKey], want[webKey] = "127.0.0.1:4242", "127.0.0.1:8080"
	assert.Equal(t, want, lastAddresses(siteconf.FromMap(map[string]string{clientKey: "127.0.0.1:4242", webKey: "0.0.0.0:8080", adminKey: "junk"})))
}

func TestADirectoryThatJobsWouldMisreadIsRefused(t *testing.T) {
	for _, name := range []string{"a,b", "a$b", `a"b`, "a`b", "a\nb"} {
		_, err := resolve(name)
		assert.ErrorContains(t, err, "choose another directory", name)
	}
	_, err := resolve("it's my é")
	assert.NoError(t, err)
}
