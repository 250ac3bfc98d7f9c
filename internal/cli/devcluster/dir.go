// Package devcluster runs a ResourceManager and its agents in one process, on
// loopback, out of one directory:
//
//	conf/     the configuration, for the daemons and for stock clients
//	nodeN/    each agent's working and log directories
//	tmp/      hadoop.tmp.dir
//	dev.lock  locked while the cluster runs
package devcluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	lockName = "dev.lock"
	nodeName = "node%d"
)

// DefaultDir returns the directory of the cluster that commands find unaided.
func DefaultDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no default directory: %w; name one with --dir", err)
	}
	return filepath.Join(cache, "fairisle", "dev"), nil
}

// RunningConf returns the configuration directory of the cluster in DefaultDir,
// or "" if none is running there.
func RunningConf() string {
	dir, err := DefaultDir()
	if err != nil {
		return ""
	}
	lock, err := os.Open(filepath.Join(dir, lockName))
	if err != nil {
		return ""
	}
	defer lock.Close()
	if !errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return ""
	}
	return confDir(dir)
}

func confDir(dir string) string { return filepath.Join(dir, "conf") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// nodesToStart numbers the nodes that are wanted, and then any others that a
// killed cluster left with applications. Only an agent can stop their containers.
func nodesToStart(dir string, wanted int) []int {
	var numbers []int
	for number := 1; number <= wanted; number++ {
		numbers = append(numbers, number)
	}
	apps, _ := fs.Glob(os.DirFS(dir), "node*/local/usercache/*/appcache/*")
	for _, app := range apps {
		var number int
		if _, err := fmt.Sscanf(app, nodeName, &number); err == nil && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// claim takes the directory for one cluster, until the returned file is closed.
func claim(dir string) (*os.File, error) {
	path := filepath.Join(dir, lockName)
	if site := filepath.Join(confDir(dir), yarnSite); exists(site) && !exists(path) {
		return nil, fmt.Errorf("%s belongs to some other cluster; choose another directory with --dir", site)
	}
	if err := os.MkdirAll(confDir(dir), 0o755); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	// RunningConf holds the lock for an instant too, so one refusal proves nothing.
	for range 10 {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return lock, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	lock.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("a cluster is already running in %s; use that one, or choose another directory with --dir", dir)
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}
