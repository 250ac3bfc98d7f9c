package boltstore_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/store/boltstore"
)

func record(name, value string) store.Record {
	return store.Record{Key: store.Key{Kind: store.KindNode, Name: name}, Value: []byte(value)}
}

// session loads the store, lets use change it, and closes it.
func session(t *testing.T, dir string, use func(*boltstore.Store) error) *store.Contents {
	s, err := boltstore.Open(dir)
	require.NoError(t, err)
	defer s.Close()
	contents, err := s.Load()
	require.NoError(t, err)
	if use != nil {
		require.NoError(t, use(s))
	}
	return contents
}

func write(records ...store.Record) func(*boltstore.Store) error {
	return func(s *boltstore.Store) error { return s.Write(records) }
}

func edit(t *testing.T, dir string, change func([]byte) []byte) []byte {
	path := filepath.Join(dir, boltstore.FileName)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data = change(data)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return data
}

func unchanged(data []byte) []byte { return data }

func TestRecordsAndEpochsOutliveTheProcess(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	assert.Equal(t, &store.Contents{}, session(t, dir, write(record("a/1", "old"), record("b", "gone"))))
	session(t, dir, write(record("a/1", "new"), store.Record{Key: record("b", "").Key}, store.Record{Key: record("absent", "").Key}))
	assert.Equal(t, &store.Contents{Epoch: 2, Records: []store.Record{record("a/1", "new")}}, session(t, dir, nil))

	for _, path := range []string{dir, filepath.Join(dir, boltstore.FileName)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode()&0o077, "%s is for its owner alone", path)
	}
}

func TestSecondUserIsRefused(t *testing.T) {
	dir := t.TempDir()
	session(t, dir, func(*boltstore.Store) error {
		_, err := boltstore.Open(dir)
		assert.ErrorContains(t, err, "another process is using it")
		return nil
	})
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	session(t, dir, nil)
	db, err := bbolt.Open(filepath.Join(dir, boltstore.FileName), 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("2")) }))
	require.NoError(t, db.Close())

	before := edit(t, dir, unchanged)
	_, err = boltstore.Open(dir)
	assert.ErrorContains(t, err, `format version "2"`)
	assert.Equal(t, before, edit(t, dir, unchanged))
}

func TestFlippedBitIsFoundAndCanBeSetAside(t *testing.T) {
	dir := t.TempDir()
	session(t, dir, write(record("a", "precious"), record("b", "fine")))
	edit(t, dir, func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("precious"), []byte("pressure")) })

	records := session(t, dir, func(s *boltstore.Store) error { return s.SetAside(record("a", "").Key) }).Records
	assert.ErrorContains(t, records[0].Damage, "checksum")
	assert.Equal(t, []store.Record{record("b", "fine")}, session(t, dir, nil).Records)
	assert.Contains(t, string(edit(t, dir, unchanged)), "pressure")
}

func TestDamagedFileIsAnErrorThatNamesIt(t *testing.T) {
	page := os.Getpagesize()
	for name, damage := range map[string]func([]byte) []byte{
		"not a database":    func([]byte) []byte { return bytes.Repeat([]byte("text"), page) },
		"pages overwritten": func(data []byte) []byte { return append(data[:2*page], bytes.Repeat([]byte{7}, len(data)-2*page)...) },
		"emptied":           func([]byte) []byte { return nil },
		"cut short":         func(data []byte) []byte { return data[:2*page] },
	} {
		dir := t.TempDir()
		session(t, dir, write(record("a", "x")))
		edit(t, dir, damage)
		_, err := boltstore.Open(dir)
		assert.ErrorContains(t, err, boltstore.FileName, name)
	}
}

func TestAFileThatIsRemovedWhileOpenIsWrittenAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	session(t, dir, func(s *boltstore.Store) error {
		require.NoError(t, s.Write([]store.Record{record("a", "before")}))
		require.NoError(t, os.RemoveAll(dir))
		return s.Write([]store.Record{record("b", "after")})
	})
	assert.Equal(t, &store.Contents{Epoch: 1, Records: []store.Record{record("a", "before"), record("b", "after")}}, session(t, dir, nil))
}

func TestAFormerStoreIsTakenOverOnceAndNotWhileInUse(t *testing.T) {
	former, dir := t.TempDir(), t.TempDir()
	session(t, former, func(s *boltstore.Store) error {
		_, err := boltstore.TakeOver(dir, former)
		assert.ErrorContains(t, err, "another process is using it")
		return s.Write([]store.Record{record("a", "kept")})
	})
	moved, err := boltstore.TakeOver(dir, former)
	require.NoError(t, err)
	assert.True(t, moved)
	assert.NoFileExists(t, filepath.Join(former, boltstore.FileName))

	session(t, former, write(record("a", "another's")))
	moved, err = boltstore.TakeOver(dir, former)
	require.NoError(t, err)
	assert.False(t, moved)
	assert.Equal(t, &store.Contents{Epoch: 1, Records: []store.Record{record("a", "kept")}}, session(t, dir, nil))
}
