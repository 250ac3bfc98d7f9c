package tfile

import (
	"bytes"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNumbersAreReadBack(t *testing.T) {
	for shift := range 63 {
		for _, n := range []int64{1 << shift, 1<<shift - 1, -1 << shift, -1<<shift - 1, 5 << shift >> 2, math.MinInt64} {
			got, err := readInt(bytes.NewReader(appendInt(nil, n)))
			require.NoError(t, err)
			assert.Equal(t, n, got)
		}
	}
}

func fileOf(t *testing.T, compression Compression, values ...string) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, compression)
	for i, text := range values {
		require.NoError(t, w.Append([]byte{'a' + byte(i)}, value([]byte(text))))
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}

// scanAll leaves the value of the key b unread.
func scanAll(file []byte) (values []string, err error) {
	err = Scan(bytes.NewReader(file), int64(len(file)), func(key []byte, value io.Reader) error {
		if string(key) == "b" {
			return nil
		}
		data, err := io.ReadAll(value)
		values = append(values, string(data))
		return err
	})
	return values, err
}

func TestRecordsAreReadBack(t *testing.T) {
	long := strings.Repeat("0123456789", 40_000)
	for _, compression := range []Compression{None, Gzip} {
		values, err := scanAll(fileOf(t, compression, long, "skipped"+long, "", "last"))
		require.NoError(t, err)
		assert.Equal(t, []string{long, "", "last"}, values)
	}
}

func TestDamageIsAnErrorAndNeverAPanic(t *testing.T) {
	for _, compression := range []Compression{None, Gzip} {
		file := fileOf(t, compression, "one", "two", "three")
		for i := range file {
			_, err := scanAll(file[:i])
			require.ErrorIs(t, err, ErrNotTFile)
			for _, b := range []byte{0, 0x7f, 0x87, 0xff} {
				damaged := bytes.Clone(file)
				damaged[i] = b
				assert.NotPanics(t, func() { _, _ = scanAll(damaged) })
			}
		}
	}
	_, err := scanAll(bytes.ReplaceAll(fileOf(t, None, "one"), []byte("none"), []byte("lzo4")))
	assert.ErrorContains(t, err, `its compression is "lzo4"`)
}
