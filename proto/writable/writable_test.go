package writable_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/writable"
)

func TestNumbersAreEncodedAsHadoopDoes(t *testing.T) {
	for n, want := range map[int64]string{0: "\x00", 127: "\x7f", 128: "\x8f\x80", 300: "\x8e\x01\x2c", 70000: "\x8d\x01\x11\x70"} {
		assert.Equal(t, want, string(writable.AppendVInt(nil, n)))
	}
}

func TestStringsReadBackAndEveryTruncationFails(t *testing.T) {
	long := bytes.Repeat([]byte("x"), 300)
	data := writable.AppendStrings(nil, nil, long)
	r := writable.NewReader(data)
	assert.Equal(t, [][]byte{{}, long}, [][]byte{r.Bytes(), r.Bytes()})
	require.NoError(t, r.Err())

	for size := range data {
		r := writable.NewReader(data[:size])
		r.Bytes()
		assert.Empty(t, r.Bytes())
		assert.Error(t, r.Err(), "%d bytes", size)
	}
}

func TestANumberMayExceedTheBytesLeft(t *testing.T) {
	r := writable.NewReader(writable.AppendVInt(writable.AppendVInt(nil, 1700000000000), 7))
	assert.Equal(t, []int64{1700000000000, 7}, []int64{r.Number(), r.Number()})
	assert.NoError(t, r.Err())
}
