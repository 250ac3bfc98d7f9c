package state

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/statedir"
)

// The files in testdata were written by a released binary, and must never change.
// Between them they have every field that it could write.
const (
	released      = "testdata/93e913f/agent"
	releasedLocal = "/tmp/example/local"
)

func copyOfReleased(t *testing.T) string {
	parent := t.TempDir()
	require.NoError(t, os.CopyFS(parent, os.DirFS(released)))
	return parent
}

// assertWhole writes a record out again, which loses any field that was not read.
func assertWhole[Record any](t *testing.T, record Record, path ...string) {
	stored, err := os.ReadFile(filepath.Join(released, "1", filepath.Join(path...)))
	require.NoError(t, err)
	again, err := json.Marshal(record)
	require.NoError(t, err)
	assert.JSONEq(t, string(stored), string(again))
}

func assertReleased(t *testing.T, s *Store) {
	node := s.Node()
	node.FormerHandles = ""
	assertWhole(t, node, "node.json")
	require.Len(t, s.Apps(), 5)
	for id, record := range s.Apps() {
		assertWhole(t, record, "apps", id.String()+".json")
	}
	require.Len(t, s.Containers(), 5)
	for id, record := range s.Containers() {
		assertWhole(t, record, "containers", id.String()+".json")
	}
	require.Len(t, s.Supervised(), 3)
	for _, id := range s.Supervised() {
		assert.FileExists(t, filepath.Join(s.SupervisorDir(id), "pid"))
	}
}

func TestAReleasedStoreOpensWhole(t *testing.T) {
	assertReleased(t, open(t, copyOfReleased(t), releasedLocal))
}

func TestAFormerStoreIsTakenOverByItsOwnAgentOnceThatHasStopped(t *testing.T) {
	place, log := statedir.Place{Dir: t.TempDir(), Former: copyOfReleased(t)}, hclog.NewNullLogger()
	require.NoError(t, TakeOver(place, []string{"/other"}, log))
	assert.Empty(t, open(t, place.Dir, "/other").Apps())
	running := open(t, place.Former, releasedLocal)
	require.ErrorContains(t, TakeOver(place, []string{releasedLocal}, log), "another agent is using")
	running.Close()

	for range 2 {
		require.NoError(t, TakeOver(place, []string{releasedLocal}, log))
		s := open(t, place.Dir, releasedLocal)
		assertReleased(t, s)
		s.Close()
	}
	assert.NoFileExists(t, filepath.Join(place.Former, "1", "node.json"))
	require.NoError(t, os.RemoveAll(place.Former))
	s := open(t, place.Dir, releasedLocal)
	assert.Len(t, s.Containers(), 5)
	assert.Empty(t, s.Node().FormerHandles)
}

func TestRecordsWithoutTheirNodeStopStartUp(t *testing.T) {
	for name, damage := range map[string]func(string) error{
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"removed": os.Remove,
	} {
		parent := copyOfReleased(t)
		path := filepath.Join(parent, "1", "node.json")
		require.NoError(t, damage(path))
		_, err := Open(parent, []string{releasedLocal}, hclog.NewNullLogger())
		assert.ErrorContains(t, err, path, name)
	}
}

func TestFieldsThatNoFixtureHasKeepTheirNames(t *testing.T) {
	var node Node
	var container Container
	require.NoError(t, json.Unmarshal([]byte(`{"formerHandles": "/tmp/handles"}`), &node))
	require.NoError(t, json.Unmarshal([]byte(`{"launched": true}`), &container))
	assert.Equal(t, "/tmp/handles", node.FormerHandles)
	assert.True(t, container.Launched)
}
