// Package product provides the programs that conformance tests run: Hadoop, Spark and Flink, fetched
// into a cache on first use, the tests' own Java programs, and the fairisle binary.
package product

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root returns the repository's top directory.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// cacheDir returns $FAIRISLE_CACHE, or .cache in the repository. Tests run in many directories,
// so a relative setting is read from the repository's top.
func cacheDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("FAIRISLE_CACHE")
	if dir == "" {
		dir = ".cache"
		// As root, containers run as other users, who must reach the jars too.
		if os.Geteuid() == 0 && !openToAll(Root(t)) {
			dir = "/var/cache/fairisle-test"
		}
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Root(t), dir)
	}
	return dir
}

func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == filepath.Dir(dir) || openToAll(filepath.Dir(dir)))
}

// cached returns the cache's directory of that name, which fill writes on first use.
func cached(t testing.TB, name string, fill func(dir string) error) string {
	t.Helper()
	dir := filepath.Join(cacheDir(t), name)
	require.NoError(t, ensure(dir, fill), "preparing %s", name)
	return dir
}

// ensure creates dir unless it exists. It appears whole or not at all, and only one process fills it.
func ensure(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	return locked(dir, func() error {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
		partial := dir + ".partial"
		if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
			return err
		}
		if err := fill(partial); err != nil {
			return errors.Join(err, os.RemoveAll(partial))
		}
		return os.Rename(partial, dir)
	})
}

// locked runs work under a lock on path that the kernel drops if this process dies.
func locked(path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Name(), err)
	}
	return work()
}

// run runs a build tool in dir and returns its output as part of any error.
func run(dir, tool string, args ...string) error {
	cmd := exec.Command(tool, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
