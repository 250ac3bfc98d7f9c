package localcache

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/node-agent/internal/atomicfile"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The files in testdata were written by a released binary, and must never change.
func TestAReleasedCacheOpensWhole(t *testing.T) {
	local := t.TempDir()
	require.NoError(t, os.CopyFS(local, os.DirFS("testdata/93e913f")))
	c := Open(Config{Dirs: []string{local}, Log: hclog.NewNullLogger()})

	const app = "application_1798681299723_0002"
	words := Key{Scheme: "file", Path: "/tmp/example/share/words.txt", Modified: 1798681299626, Type: yarnpb.LocalResourceType_FILE}
	ownWords := words
	ownWords.User = "alice"
	jar := Key{Scheme: "file", Path: "/tmp/example/share/job.jar", Modified: 1798681299637, Type: yarnpb.LocalResourceType_PATTERN, Pattern: "lib/.*", User: "alice", App: app}
	for key, want := range map[Key]struct {
		path  string
		bytes int64
	}{
		words:    {"filecache/2/words.txt", 6},
		ownWords: {"usercache/alice/filecache/3/words.txt", 6},
		jar:      {"usercache/alice/appcache/" + app + "/filecache/1/job.jar", 142},
	} {
		lease := c.Pin(key)
		require.NotNil(t, lease, want.path)
		assert.Equal(t, filepath.Join(local, want.path), lease.Path)
		assert.Equal(t, want.bytes, lease.Bytes)
	}
}

func TestARecordIsWrittenWithItsVersionAndANewerOneIsLeftAlone(t *testing.T) {
	b := newBench(t, 1<<20)
	source := filepath.Join(b.remote, "data")
	require.NoError(t, os.WriteFile(source, []byte("text"), 0o644))
	info, err := os.Stat(source)
	require.NoError(t, err)
	key := Key{Scheme: "file", Authority: "host", Path: source, Modified: info.ModTime().UnixMilli(), Type: yarnpb.LocalResourceType_FILE}
	lease, err := b.Acquire(t.Context(), key, Requester{User: "alice"})
	require.NoError(t, err)
	path := filepath.Dir(lease.Path) + recordSuffix
	stored, err := atomicfile.Read[map[string]any](path)
	require.NoError(t, err)
	assert.EqualValues(t, 1, stored["version"])
	assert.Subset(t, stored["key"], map[string]any{"authority": "host"})

	stored["version"] = 2
	require.NoError(t, atomicfile.Write(path, stored))
	assert.Nil(t, Open(b.config).Pin(key))
	assert.FileExists(t, lease.Path)
}
