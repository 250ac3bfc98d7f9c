package nofollow_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/fairisle/fairisle/node-agent/internal/nofollow"
)

func tree(t *testing.T) string {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "dir"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, "dir", "file"), []byte("text"), 0o600))
	require.NoError(t, os.Symlink("dir", filepath.Join(root, "dirlink")))
	require.NoError(t, os.Symlink("dir/file", filepath.Join(root, "filelink")))
	require.NoError(t, unix.Mkfifo(filepath.Join(root, "pipe"), 0o600))
	return root
}

func TestReadsPlainFilesUnderARootThatIsALink(t *testing.T) {
	root := filepath.Join(tree(t), "dirlink")
	file, err := nofollow.Open(root, "file")
	require.NoError(t, err)
	defer file.Close()
	text, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Equal(t, "text", string(text))

	entries, err := nofollow.ReadDir(root)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, "file", entries[0].Name())
}

func TestRefusesAllButPlainPaths(t *testing.T) {
	root := tree(t)
	for _, names := range [][]string{
		{"filelink"}, {"dirlink", "file"}, {"pipe"}, {"pipe", "file"}, {"dir"},
		{"dir", "..", "dir", "file"}, {"dir/file"}, {"", "dir", "file"},
	} {
		_, err := nofollow.Open(root, names...)
		assert.ErrorIs(t, err, nofollow.ErrRefused, "%q", names)
	}
	_, err := nofollow.ReadDir(root, "dirlink")
	assert.ErrorIs(t, err, nofollow.ErrRefused)
}

func TestAMissingFileIsNamed(t *testing.T) {
	_, err := nofollow.Open(tree(t), "dir", "absent")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "dir/absent")
}
