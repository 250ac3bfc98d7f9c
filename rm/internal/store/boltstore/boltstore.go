// Package boltstore is the embedded store: one bbolt file that only its owner
// can read and only one process can open.
package boltstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"

	"github.com/fairisle/fairisle/rm/internal/store"
)

// FileName is the name of the file in the state directory.
const FileName = "resourcemanager.db"

// formatVersion changes when an older release could no longer read the file.
const formatVersion = 1

// lockWait lets a process that has just been killed let go of the file.
const lockWait = time.Second

// The bucket meta holds the format version and the next epoch, in decimal. The
// other two hold records under kind/name, each after its CRC-32.
const (
	metaBucket    = "meta"
	recordsBucket = "records"
	asideBucket   = "set-aside"

	versionKey = "version"
	epochKey   = "next-epoch"
)

// Store is a store.Store.
type Store struct {
	path string
	db   *bbolt.DB
	// replaced is true while db is not the file at path.
	replaced bool
}

// Open opens the store in a directory, and makes both if need be. A file that
// it refuses is left as it was.
func Open(dir string) (*Store, error) {
	s := &Store{path: filepath.Join(dir, FileName)}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the state directory: %w", err)
	}
	if err := s.guard(s.open); err != nil {
		if s.db != nil {
			s.db.Close()
		}
		return nil, err
	}
	return s, nil
}

func (s *Store) open() error {
	switch info, err := os.Stat(s.path); {
	case errors.Is(err, fs.ErrNotExist):
		if err := install(s.path, initialize); err != nil {
			return err
		}
	case err == nil && info.Size() == 0:
		// bbolt would take it for a new one.
		return damaged("it is empty")
	}
	db, err := openFile(s.path)
	if err != nil {
		return err
	}
	s.db = db
	return db.View(checkVersion)
}

func openFile(path string) (*bbolt.DB, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, bbolterrors.ErrTimeout) {
		return nil, errors.New("another process is using it; give each ResourceManager its own fairisle.state-dir")
	}
	return db, err
}

func damaged(how string) error {
	return fmt.Errorf("the file is damaged (%s); restore it, or move it away to start with no applications", how)
}

// guard names the file in an error, and makes one of the panic or the fault
// with which bbolt meets a damaged page.
func (s *Store) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Sprint(cause))
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", s.path, err)
		}
	}()
	return use()
}

func checkVersion(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		if name, _ := tx.Cursor().First(); name != nil {
			return errors.New("it is not a ResourceManager's store")
		}
		return nil
	}
	if version := string(meta.Get([]byte(versionKey))); version != strconv.Itoa(formatVersion) {
		return fmt.Errorf("it has format version %q, and this release reads version %d; run the newer release that wrote it", version, formatVersion)
	}
	if tx.Bucket([]byte(recordsBucket)) == nil {
		return damaged("its records are missing")
	}
	return nil
}

func (s *Store) update(change func(*bbolt.Tx) error) error {
	return s.guard(func() error {
		if err := s.restoreIfRemoved(); err != nil {
			return err
		}
		return s.db.Update(change)
	})
}

// Load claims the next epoch and returns everything.
func (s *Store) Load() (*store.Contents, error) {
	contents := &store.Contents{}
	return contents, s.update(func(tx *bbolt.Tx) (err error) {
		if contents.Epoch, err = claimEpoch(tx); err != nil {
			return err
		}
		records, err := tx.CreateBucketIfNotExists([]byte(recordsBucket))
		if err != nil {
			return err
		}
		return records.ForEach(func(key, sealed []byte) error {
			kind, name, _ := strings.Cut(string(key), "/")
			record := store.Record{Key: store.Key{Kind: store.Kind(kind), Name: name}}
			record.Value, record.Damage = unseal(sealed)
			contents.Records = append(contents.Records, record)
			return nil
		})
	})
}

func claimEpoch(tx *bbolt.Tx) (epoch int64, err error) {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		if meta, err = tx.CreateBucket([]byte(metaBucket)); err != nil {
			return 0, err
		}
	} else if epoch, err = strconv.ParseInt(string(meta.Get([]byte(epochKey))), 10, 64); err != nil {
		// To guess would risk handing out a container id twice.
		return 0, fmt.Errorf("the epoch cannot be read: %w", err)
	}
	return epoch, errors.Join(
		meta.Put([]byte(versionKey), []byte(strconv.Itoa(formatVersion))),
		meta.Put([]byte(epochKey), strconv.AppendInt(nil, epoch+1, 10)))
}

func seal(value []byte) []byte {
	sealed := make([]byte, 0, crc32.Size+len(value))
	return append(binary.BigEndian.AppendUint32(sealed, crc32.ChecksumIEEE(value)), value...)
}

// unseal copies the value, since bbolt's bytes end with their transaction.
func unseal(sealed []byte) ([]byte, error) {
	if len(sealed) < crc32.Size || binary.BigEndian.Uint32(sealed) != crc32.ChecksumIEEE(sealed[crc32.Size:]) {
		return nil, errors.New("its checksum is wrong")
	}
	return bytes.Clone(sealed[crc32.Size:]), nil
}

// Write applies all the records or none.
func (s *Store) Write(changes []store.Record) error {
	return s.update(func(tx *bbolt.Tx) (err error) {
		records := tx.Bucket([]byte(recordsBucket))
		for _, change := range changes {
			if key := []byte(change.String()); change.Value == nil {
				err = records.Delete(key)
			} else {
				err = records.Put(key, seal(change.Value))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// SetAside moves a record to the bucket set-aside.
func (s *Store) SetAside(key store.Key) error {
	return s.update(func(tx *bbolt.Tx) error {
		aside, err := tx.CreateBucketIfNotExists([]byte(asideBucket))
		if err != nil {
			return err
		}
		records, name := tx.Bucket([]byte(recordsBucket)), []byte(key.String())
		return errors.Join(aside.Put(name, bytes.Clone(records.Get(name))), records.Delete(name))
	})
}

func (s *Store) String() string { return s.path }

// Close lets go of the file.
func (s *Store) Close() error { return s.db.Close() }
