package account

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Open opens, for reading, a file or directory that the user has named. It
// follows links, and never waits for a named pipe.
func (a *Account) Open(path string) (file *os.File, err error) {
	err = a.Do(func() error {
		if file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0); err != nil || a == nil || reachable(file) {
			return err
		}
		_ = file.Close()
		return &fs.PathError{Op: "open", Path: path, Err: fs.ErrPermission}
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// reachable says whether this thread can come to an open file by its true name.
// Through /proc/self it could come to what the agent has open for other users.
func reachable(file *os.File) bool {
	name, linkErr := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	opened, statErr := file.Stat()
	if linkErr != nil || statErr != nil || !strings.HasPrefix(name, "/") || strings.HasPrefix(name+"/", "/proc/") {
		return false
	}
	named, err := os.Lstat(name)
	return err == nil && os.SameFile(opened, named)
}

// ReadDir lists a directory that the user has named, in no set order.
func (a *Account) ReadDir(path string) ([]string, error) {
	dir, err := a.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}
