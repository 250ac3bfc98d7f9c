package state

import (
	"os"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
)

var app = yarnid.App{Cluster: 1, Seq: 1}

func open(t *testing.T, parent string, localDirs ...string) *Store {
	s, err := Open(parent, localDirs, hclog.NewNullLogger())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestAnAgentFindsItsOwnStoreEvenAfterADiskWasSwapped(t *testing.T) {
	parent := t.TempDir()
	first, second := open(t, parent, "/a"), open(t, parent, "/b", "/c")
	require.NoError(t, second.SaveApp(app, App{User: "alice"}))
	second.Close()

	assert.Empty(t, first.Apps())
	assert.Equal(t, map[yarnid.App]App{app: {User: "alice"}}, open(t, parent, "/c", "/d").Apps())
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	parent := t.TempDir()
	const newer = `{"version": 2, "localDirs": {"now": "a map"}}`
	require.NoError(t, os.Mkdir(parent+"/1", 0o700))
	require.NoError(t, os.WriteFile(parent+"/1/node.json", []byte(newer), 0o600))

	_, err := Open(parent, []string{"/a"}, hclog.NewNullLogger())
	assert.ErrorContains(t, err, "has format version 2")
	data, _ := os.ReadFile(parent + "/1/node.json")
	assert.Equal(t, newer, string(data))
}

func TestSavingSurvivesTheLossOfTheDirectory(t *testing.T) {
	parent := t.TempDir()
	s := open(t, parent, "/a")
	require.NoError(t, os.RemoveAll(s.dir))
	require.NoError(t, s.SaveApp(app, App{}))
	s.Close()
	assert.Len(t, open(t, parent, "/a").Apps(), 1)
}
