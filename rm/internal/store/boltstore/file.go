package boltstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"github.com/fairisle/fairisle/internal/conf/statedir"
)

// install makes a file that appears whole or not at all, so that an empty one is
// always damage. If another process has made it meanwhile, that one stays.
func install(path string, fill func(temp string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(fill(temp.Name()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// A rename would replace the other's file, so it is only for file systems without links.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(temp.Name(), path); err != nil {
			return err
		}
	}
	return statedir.Sync(dir)
}

func initialize(path string) error {
	db, err := openFile(path)
	if err != nil {
		return err
	}
	return db.Close()
}

func (s *Store) copyTo(path string) error {
	return s.db.View(func(tx *bbolt.Tx) error {
		return install(path, func(temp string) error {
			file, err := os.OpenFile(temp, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			_, err = tx.WriteTo(file)
			return errors.Join(err, file.Close())
		})
	})
}

// restoreIfRemoved writes the file anew from the open one. Otherwise every write
// would succeed, and the next start find nothing.
func (s *Store) restoreIfRemoved() error {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		if err := s.copyTo(s.path); err != nil {
			return err
		}
		s.replaced = true
	}
	if !s.replaced {
		return nil
	}
	db, err := openFile(s.path)
	if err != nil {
		return err
	}
	db, s.db, s.replaced = s.db, db, false
	return db.Close()
}

// TakeOver moves the store in a former directory to dir, unless dir has one. It
// reports whether it did.
func TakeOver(dir, former string) (bool, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || !statedir.Owned(filepath.Join(former, FileName)) {
		return false, nil
	}
	old, err := Open(former)
	if err != nil {
		return false, err
	}
	defer old.Close()
	if err := old.guard(func() error { return old.copyTo(path) }); err != nil {
		return false, err
	}
	return true, os.Remove(old.path)
}
