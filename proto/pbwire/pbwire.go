// Package pbwire reads and writes protocol buffers one field at a time, without
// allocating. It is for the few messages that come once for each call or each
// container, where the generated code would take most of the time. Whatever uses
// it has a test that holds it to the generated code.
package pbwire

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// Int appends an integer or an enumeration.
func Int[N ~int32 | ~int64](b []byte, field protowire.Number, value N) []byte {
	return binary.AppendUvarint(tag(b, field, protowire.VarintType), uint64(value))
}

// Text appends a string, or bytes, or a message that is already encoded.
func Text[T string | []byte](b []byte, field protowire.Number, value T) []byte {
	return append(binary.AppendUvarint(tag(b, field, protowire.BytesType), uint64(len(value))), value...)
}

// Open begins a nested message. Append its fields, and then pass start to Close.
func Open(b []byte, field protowire.Number) (_ []byte, start int) {
	return OpenDelimited(tag(b, field, protowire.BytesType))
}

// OpenDelimited is Open for a message that has a length and no field number.
func OpenDelimited(b []byte) (_ []byte, start int) { return append(b, 0), len(b) + 1 }

// Close fills in the length of the message that began at start.
func Close(b []byte, start int) []byte {
	size := len(b) - start
	if size >= 0x80 {
		return closeLong(b, start)
	}
	b[start-1] = byte(size)
	return b
}

// closeLong moves the message, since Open left one byte for its length.
func closeLong(b []byte, start int) []byte {
	size := len(b) - start
	more := protowire.SizeVarint(uint64(size)) - 1
	b = append(b, make([]byte, more)...)
	copy(b[start+more:], b[start:])
	binary.PutUvarint(b[start-1:], uint64(size))
	return b
}

func tag(b []byte, field protowire.Number, kind protowire.Type) []byte {
	return binary.AppendUvarint(b, protowire.EncodeTag(field, kind))
}
