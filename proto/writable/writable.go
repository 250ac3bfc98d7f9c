// Package writable reads and writes the numbers and strings of Hadoop's Writable
// encoding, which tokens, credentials and the shuffle use in place of protobuf.
package writable

import (
	"errors"
	"math/bits"
)

// Hadoop's variable-length integer is not a protobuf varint. Values up to 127
// are one byte. A larger one is a marker, -112 less the number of bytes that
// follow, and then those bytes, highest first. Only lengths, counts, ids and
// times occur here, so the forms of negative numbers are errors.
const (
	markerBase = -112
	maxBytes   = 8
)

var errTruncated = errors.New("the bytes end too soon, or hold a bad length")

// AppendVInt appends a number that is not negative.
func AppendVInt(b []byte, value int64) []byte {
	if value <= 127 {
		return append(b, byte(value))
	}
	size := (bits.Len64(uint64(value)) + 7) / 8
	b = append(b, byte(markerBase-size))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(value>>(8*i)))
	}
	return b
}

// AppendStrings appends each value after its length.
func AppendStrings(b []byte, values ...[]byte) []byte {
	for _, value := range values {
		b = append(AppendVInt(b, int64(len(value))), value...)
	}
	return b
}

// Reader returns empty values once it has failed.
type Reader struct {
	data []byte
	err  error
}

// NewReader returns a Reader of data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Err reports whether any read has failed.
func (r *Reader) Err() error { return r.err }

// Number reads a number that is not negative.
func (r *Reader) Number() int64 {
	if r.err != nil || len(r.data) == 0 {
		return int64(r.fail())
	}
	value, size := int64(int8(r.data[0])), 0
	if value < 0 {
		if size = markerBase - int(value); size < 1 || size > maxBytes || size >= len(r.data) {
			return int64(r.fail())
		}
		value = 0
		for _, b := range r.data[1 : 1+size] {
			value = value<<8 | int64(b)
		}
	}
	if r.data = r.data[1+size:]; value < 0 {
		return int64(r.fail())
	}
	return value
}

// Length reads a length or a count, neither of which can exceed the bytes left.
func (r *Reader) Length() int {
	value := r.Number()
	if value > int64(len(r.data)) {
		return r.fail()
	}
	return int(value)
}

func (r *Reader) fail() int {
	r.err = errTruncated
	return 0
}

// Bytes reads a string. The result is never nil, which protobuf takes for absent.
func (r *Reader) Bytes() []byte {
	n := r.Length()
	value := append([]byte{}, r.data[:n]...)
	r.data = r.data[n:]
	return value
}
