package pbwire

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// Tag is a field's number and its kind of value. A field of another kind than
// expected matches no case, and so is passed over as the generated code does.
type Tag uint64

// A case for a field is written as 3<<Field | Varint.
const (
	Field = 3

	Varint  = Tag(protowire.VarintType)
	Bytes   = Tag(protowire.BytesType)
	Fixed32 = Tag(protowire.Fixed32Type)
)

// Reader walks the fields of one message. Its slices point into that message.
type Reader struct {
	Tag Tag
	// Number is the value of a Varint or Fixed32 field, and Text of a Bytes field.
	Number uint64
	Text   []byte
	// Err is set once the message has proved to be malformed.
	Err error

	message    []byte
	start, end int
}

// Read returns a reader that stands before the first field.
func Read(message []byte) Reader { return Reader{message: message} }

// Encoded returns the current field as it was sent, with its tag.
func (r *Reader) Encoded() []byte { return r.message[r.start:r.end] }

// Next moves to the next field, and reports whether there is one.
func (r *Reader) Next() bool {
	r.start = r.end
	rest := r.message[r.end:]
	if len(rest) == 0 || r.Err != nil {
		return false
	}
	// Most fields have a tag of one byte, and a value or a length of one byte.
	if len(rest) >= 2 && rest[0]|rest[1] < 0x80 && rest[0]>>Field != 0 {
		switch value := int(rest[1]); {
		case Tag(rest[0]&7) == Varint:
			r.Tag, r.Number, r.end = Tag(rest[0]), uint64(value), r.end+2
			return true
		case Tag(rest[0]&7) == Bytes && 2+value <= len(rest):
			r.Tag, r.Text, r.end = Tag(rest[0]), rest[2:2+value], r.end+2+value
			return true
		}
	}
	return r.nextLong(rest)
}

func (r *Reader) nextLong(rest []byte) bool {
	field, kind, tagSize := protowire.ConsumeTag(rest)
	if tagSize < 0 {
		r.Err = protowire.ParseError(tagSize)
		return false
	}
	if field > protowire.MaxValidNumber {
		r.Err = errors.New("invalid field number")
		return false
	}
	var size int
	switch rest = rest[tagSize:]; kind {
	case protowire.VarintType:
		r.Number, size = protowire.ConsumeVarint(rest)
	case protowire.BytesType:
		r.Text, size = protowire.ConsumeBytes(rest)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(rest)
		r.Number = uint64(bits)
	default:
		size = protowire.ConsumeFieldValue(field, kind, rest)
	}
	if size < 0 {
		r.Err = protowire.ParseError(size)
		return false
	}
	r.Tag, r.end = Tag(protowire.EncodeTag(field, kind)), r.end+tagSize+size
	return true
}
