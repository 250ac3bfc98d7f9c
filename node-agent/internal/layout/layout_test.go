package layout

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAUserNameIsOneElementOfAPath(t *testing.T) {
	for _, user := range []string{"", ".", "..", "a/b", "a\x00"} {
		assert.Error(t, CheckUser(user), "%q", user)
	}
	assert.NoError(t, CheckUser("first.last@EXAMPLE"))
}

func TestRemoveGetsThroughLockedDirectoriesAndFollowsNoLink(t *testing.T) {
	root, outside := filepath.Join(t.TempDir(), "disk[1]"), t.TempDir()
	require.NoError(t, os.MkdirAll(root+"/app/locked/deep", 0o700))
	require.NoError(t, os.WriteFile(outside+"/kept", nil, 0o600))
	require.NoError(t, os.Symlink(outside, root+"/app/locked/link"))
	require.NoError(t, os.Chmod(root+"/app/locked", 0))

	require.NoError(t, Remove(Find([]string{root}, "a*")...))
	assert.NoDirExists(t, root+"/app")
	assert.FileExists(t, outside+"/kept")
}
