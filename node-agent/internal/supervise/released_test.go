package supervise

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/node-agent/internal/atomicfile"
	"github.com/fairisle/fairisle/node-agent/internal/proctree"
)

// The files in testdata were written by a released binary, and must never change.
// Git cannot hold the FIFOs; conformance/restart takes over live ones.
func TestAReleasedHandleOpensWhole(t *testing.T) {
	for name, want := range map[string]Exit{
		"exited":    {Code: 7},
		"unstarted": {Code: 1, Problem: "The container could not be started: no such file or directory"},
	} {
		dir := filepath.Join("testdata/93e913f", name)
		require.NoError(t, CheckVersion(dir))
		exit, ended := Attach(dir).Wait()
		assert.True(t, ended)
		assert.Equal(t, want, exit)
	}
	id, err := atomicfile.Read[proctree.ID](filepath.Join("testdata/93e913f/exited", pidFile))
	require.NoError(t, err)
	assert.Equal(t, proctree.ID{PID: 25447, Born: 55560}, id)
}

func TestAHandleNamesItsVersionAndANewerOneIsRefused(t *testing.T) {
	p, _ := start(t, 0, "touch ready")
	p.Wait()
	path := filepath.Join(p.dir, "version")
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "1", string(written))
	require.NoError(t, os.WriteFile(path, []byte("2"), 0o600))
	assert.ErrorContains(t, CheckVersion(p.dir), "has format version 2")
}
