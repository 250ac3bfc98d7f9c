package product

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeJar(dir string) error { return os.WriteFile(filepath.Join(dir, "a.jar"), nil, 0o644) }

func TestParallelCallersFillOnceAndAllSeeTheResult(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache", "product")
	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			assert.NoError(t, ensure(dir, func(partial string) error {
				fills.Add(1)
				assert.NoDirExists(t, dir, "visible before it is whole")
				return writeJar(partial)
			}))
			assert.FileExists(t, filepath.Join(dir, "a.jar"))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fills.Load())
}

func TestFailedFillLeavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "product")
	offline := errors.New("offline")

	err := ensure(dir, func(partial string) error { return errors.Join(writeJar(partial), offline) })

	assert.ErrorIs(t, err, offline)
	assert.NoDirExists(t, dir)
	assert.NoDirExists(t, dir+".partial")
}

func TestRemainsOfAnInterruptedFillAreDropped(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "product")
	require.NoError(t, os.CopyFS(dir+".partial", fstest.MapFS{"truncated.jar": {}}))

	require.NoError(t, ensure(dir, writeJar))

	assert.FileExists(t, filepath.Join(dir, "a.jar"))
	assert.NoFileExists(t, filepath.Join(dir, "truncated.jar"))
}

func TestRelativeCacheLiesInTheRepository(t *testing.T) {
	t.Setenv("FAIRISLE_CACHE", "build/jars")
	assert.Equal(t, filepath.Join(Root(t), "build", "jars"), cacheDir(t))
	assert.DirExists(t, filepath.Join(Root(t), "conformance"))
}

func TestExtractTakesThePrefixesAndNamesAMissingOne(t *testing.T) {
	src, dir := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(src, fstest.MapFS{"lib/dist-1.jar": {Data: []byte("classes")}, "lib/other.jar": {}}))
	wheel := filepath.Join(t.TempDir(), "a.whl")
	require.NoError(t, zipDir(src, wheel))

	require.NoError(t, extract(wheel, dir, "lib/dist"))

	text, err := os.ReadFile(filepath.Join(dir, "dist-1.jar"))
	require.NoError(t, err)
	assert.Equal(t, "classes", string(text))
	assert.NoFileExists(t, filepath.Join(dir, "other.jar"))
	assert.ErrorContains(t, extract(wheel, dir, "lib/log4j"), "holds no lib/log4j")
	assert.ErrorIs(t, extract(filepath.Join(dir, "dist-1.jar"), dir), zip.ErrFormat)
}
