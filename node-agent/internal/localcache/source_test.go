package localcache

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeInThePlaceOfALocalFileIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.jar")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	_, err := localSource{}.Open(path)
	assert.EqualError(t, err, path+" is no longer a file")
}
