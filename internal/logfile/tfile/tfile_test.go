package tfile

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The hexadecimal values in this file are the output of Hadoop 3.4.2.

func TestNumbersAreEncodedAsHadoopDoes(t *testing.T) {
	for n, want := range map[int64]string{
		0: "00", 127: "7f", 128: "cc80", -32: "e0", -33: "cbdf",
		5119: "dfff", 5120: "a81400", -5120: "b800", -5121: "a7ebff", -65536: "a70000",
		1048575: "b7ffff", 1048576: "90100000", 134217727: "97ffffff", 134217728: "8308000000",
		2147483647: "837fffffff", 2147483648: "840080000000", 1 << 39: "85008000000000",
		math.MaxInt64: "877fffffffffffffff", math.MinInt64: "878000000000000000",
	} {
		assert.Equal(t, want, hex.EncodeToString(appendInt(nil, n)), "%d", n)
	}
}

func value(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func TestASmallFileIsByteForByteHadoops(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, None)
	require.NoError(t, w.Append([]byte("b"), value(nil)))
	require.NoError(t, w.Append([]byte("a"), value(nil)))
	require.NoError(t, w.Close())
	assert.Equal(t, "d111d36891b5d7b639df414092bae150"+"016200016100"+
		"000100000200"+"02016203016102"+"046e6f6e6501100606"+
		"0311646174613a424346696c652e696e646578046e6f6e65230909"+
		"10646174613a5446696c652e696e646578046e6f6e651c0707"+
		"0f646174613a5446696c652e6d657461046e6f6e65160606"+
		"000000000000002c00010000d111d36891b5d7b639df414092bae150", hex.EncodeToString(file.Bytes()))
}

func TestALargeValueIsChunkedAndEndsItsCompressedBlock(t *testing.T) {
	var file bytes.Buffer
	chunk := bytes.Repeat([]byte("x"), chunkSize)
	w := NewWriter(&file, Gzip)
	require.NoError(t, w.Append([]byte("a"), value(bytes.Repeat(chunk, 4))))
	require.NoError(t, w.Append([]byte("b"), value([]byte("yz"))))
	require.NoError(t, w.Close())

	file.Next(len(magic))
	nextBlock := func() []byte {
		r, err := zlib.NewReader(&file)
		require.NoError(t, err)
		block, err := io.ReadAll(r)
		require.NoError(t, err)
		return block
	}
	framed := bytes.Repeat(slices.Concat([]byte("\xa7\x00\x00"), chunk), 4)
	assert.True(t, bytes.Equal(slices.Concat([]byte("\x01a"), framed, []byte{0}), nextBlock()))
	assert.Equal(t, "\x01b\xfeyz\x00", string(nextBlock()))
	assert.Equal(t, version+"\x02\x00", string(nextBlock()), "two records")
	assert.Equal(t, "\x02\x01a"+"\x03\x01a\x01"+"\x03\x01b\x01", string(nextBlock()), "one in each block")
}

func TestErrorsReachTheCaller(t *testing.T) {
	full := errors.New("disk full")
	reader, writer := io.Pipe()
	reader.CloseWithError(full)
	w := NewWriter(writer, None)
	require.NoError(t, w.Append([]byte("a"), value([]byte("buffered"))))
	assert.ErrorIs(t, w.Close(), full)

	w = NewWriter(io.Discard, None)
	assert.ErrorIs(t, w.Append([]byte("a"), func(io.Writer) error { return full }), full)
}
