package logagg

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/node-agent/internal/userdirs"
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
type dirStore struct {
	*os.Root
	// mask takes bits from every mode. A user's files get the user's own group
	// here, and not the root's, and other users may be in that.
	mask fs.FileMode
}

func openDir(root, group string, as *account.Account) (store, error) {
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		if err := createRootDir(filepath.Clean(root), group, as != nil); err != nil {
			return nil, err
		}
	}
	var dir dirStore
	if as != nil {
		dir.mask = 0o077
	}
	err := as.Do(func() (err error) {
		dir.Root, err = os.OpenRoot(root)
		return err
	})
	return dir, err
}

// createRootDir sets the modes under another name, so that no upload sees the
// directory without them. A wary agent is root, and makes nothing on a path that
// a user could redirect.
func createRootDir(root, group string, wary bool) error {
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
	check := func() (err error) {
		if wary {
			_, err = userdirs.CheckTrusted(root)
		}
		return err
	}
	if err := check(); err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(root), 0o755), check()); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(root), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if err := errors.Join(os.Chmod(temp, rootMode), os.Chown(temp, -1, gid)); err != nil {
		return err
	}
	if err := os.Rename(temp, root); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (d dirStore) Mkdir(name string, mode fs.FileMode) error {
	if err := d.Root.Mkdir(name, mode&^d.mask); err != nil {
		return err
	}
	return d.Chmod(name, mode)
}

func (d dirStore) Chmod(name string, mode fs.FileMode) error { return d.Root.Chmod(name, mode&^d.mask) }

func (d dirStore) Create(name string) (io.WriteCloser, error) {
	file, err := d.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode&^d.mask)
	return syncedFile{file}, err
}

type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return errors.Join(f.Sync(), f.File.Close()) }
