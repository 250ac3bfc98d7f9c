// Package nofollow opens files in directories that containers can write to.
//
// The agent may read more than a container may, so it must not be led to
// another file by a symbolic link, nor be left waiting on a named pipe. Unlike
// os.Root, which follows links that stay below the root and so lets one
// application reach another's files, this package follows none. Nor does
// it open, below a user's directory, what belongs to somebody else: a hard link
// leads to such a file as well as a symbolic one.
package nofollow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrRefused reports a path with a link or a bad name in it, or one that ends
// at the wrong kind of file or at another user's.
var ErrRefused = errors.New("not a plain file or directory of its user's")

// Open opens the regular file root/names[0]/names[1]/... for reading. The root
// is trusted and may be a link; each name is a single path element.
func Open(root string, names ...string) (*os.File, error) {
	return open(root, names, unix.S_IFREG)
}

// ReadDir lists the directory root/names[0]/names[1]/..., in no set order.
func ReadDir(root string, names ...string) ([]fs.DirEntry, error) {
	dir, err := open(root, names, unix.S_IFDIR)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

func open(root string, names []string, kind uint32) (*os.File, error) {
	path := filepath.Join(root, filepath.Join(names...))
	fd, err := openAt(unix.AT_FDCWD, root, unix.O_DIRECTORY)
	var owner uint32 // root, until the path enters a user's directory
	for i := 0; err == nil && i < len(names); i++ {
		parent, want := fd, uint32(unix.S_IFDIR)
		if i == len(names)-1 {
			want = kind
		}
		fd, err = child(parent, names[i], want, &owner)
		unix.Close(parent)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// child opens one entry of a directory, if it is of the wanted kind and
// the owner's. It notes the entry's owner for the next step.
func child(dir int, name string, kind uint32, owner *uint32) (int, error) {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return -1, ErrRefused
	}
	fd, err := openAt(dir, name, unix.O_NOFOLLOW|unix.O_NONBLOCK)
	if errors.Is(err, unix.ELOOP) {
		return -1, ErrRefused
	}
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && uint32(stat.Mode)&unix.S_IFMT != kind { //nolint:unconvert // Mode is narrower on macOS
		err = ErrRefused
	}
	if err == nil && *owner != 0 && stat.Uid != *owner {
		err = ErrRefused
	}
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	*owner = stat.Uid
	return fd, nil
}

func openAt(dir int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}
