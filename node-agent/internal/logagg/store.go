package logagg

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"strconv"
)

// store is the remote file system. Names are relative to the log root, and
// modes are exact, whatever the umask.
type store interface {
	Mkdir(name string, mode fs.FileMode) error
	// Create makes a new file, which is durable once closed.
	Create(name string) (io.WriteCloser, error)
	Chmod(name string, mode fs.FileMode) error
	// Rename replaces its target.
	Rename(from, to string) error
	Remove(name string) error
	Close() error
}

// dirStore is a mounted directory. Every user may write to the root, so links
// are not followed out of it.
type dirStore struct{ *os.Root }

func openDir(root, group string) (store, error) {
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		if err := createRootDir(root, group); err != nil {
			return nil, err
		}
	}
	dir, err := os.OpenRoot(root)
	return dirStore{dir}, err
}

func createRootDir(root, group string) error {
	gid := os.Getgid()
	if group != "" {
		found, err := user.LookupGroup(group)
		if err != nil {
			return err
		}
		if gid, err = strconv.Atoi(found.Gid); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	return errors.Join(os.Chmod(root, rootMode), os.Chown(root, -1, gid))
}

func (d dirStore) Mkdir(name string, mode fs.FileMode) error {
	if err := d.Root.Mkdir(name, mode); err != nil {
		return err
	}
	return d.Chmod(name, mode)
}

func (d dirStore) Create(name string) (io.WriteCloser, error) {
	file, err := d.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	return syncedFile{file}, err
}

type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return errors.Join(f.Sync(), f.File.Close()) }
