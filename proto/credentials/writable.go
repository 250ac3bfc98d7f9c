package credentials

import (
	"errors"
	"math/bits"
)

// Hadoop's variable-length integer is not a protobuf varint. Values up to 127
// are one byte. A larger one is a marker, -112 less the number of bytes that
// follow, and then those bytes, highest first. Only lengths and counts occur
// here, so the forms of negative numbers are errors.
const (
	markerBase = -112
	maxBytes   = 8
)

var errTruncated = errors.New("they end too soon, or hold a bad length")

func appendVInt(b []byte, value int64) []byte {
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

func appendStrings(b []byte, values ...[]byte) []byte {
	for _, value := range values {
		b = append(appendVInt(b, int64(len(value))), value...)
	}
	return b
}

// reader returns empty values once it has failed.
type reader struct {
	data []byte
	err  error
}

// length reads a length or a count, neither of which can exceed the bytes left.
func (r *reader) length() int {
	if r.err != nil || len(r.data) == 0 {
		return r.fail()
	}
	first := int(int8(r.data[0]))
	value, size := uint64(first), 0
	if first < 0 {
		if size = markerBase - first; size < 1 || size > maxBytes || size >= len(r.data) {
			return r.fail()
		}
		value = 0
		for _, b := range r.data[1 : 1+size] {
			value = value<<8 | uint64(b)
		}
	}
	if r.data = r.data[1+size:]; value > uint64(len(r.data)) {
		return r.fail()
	}
	return int(value)
}

func (r *reader) fail() int {
	r.err = errTruncated
	return 0
}

// bytes reads a string. The result is never nil, which protobuf takes for absent.
func (r *reader) bytes() []byte {
	n := r.length()
	value := append([]byte{}, r.data[:n]...)
	r.data = r.data[n:]
	return value
}
