// Package javamap reads and writes a HashMap of strings as Java's ObjectOutputStream does. It
// knows no other class, so reading one can run nothing.
package javamap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf16"
)

// header is the stream's magic number and version, and the description of java.util.HashMap.
const header = "\xac\xed\x00\x05" + "\x73\x72\x00\x11java.util.HashMap\x05\x07\xda\xc1\xc3\x16\x60\xd1" +
	"\x03\x00\x02" + "F\x00\x0aloadFactor" + "I\x00\x09threshold" + "\x78\x70"

// The tags of Java's serialization protocol.
const (
	tagNull       = 0x70
	tagReference  = 0x71
	tagString     = 0x74
	tagBlock      = 0x77
	tagEnd        = 0x78
	tagLongString = 0x7c

	// firstString is the first string's handle. The class and the map have the two before it.
	firstString = 0x7e0002
	loadFactor  = 0.75
)

// Encode writes the entries in the order of their keys.
func Encode(entries map[string]string) []byte {
	buckets := 16
	for float64(buckets)*loadFactor < float64(len(entries)) {
		buckets *= 2
	}
	out := binary.BigEndian.AppendUint32([]byte(header), math.Float32bits(loadFactor))
	out = binary.BigEndian.AppendUint32(out, uint32(float64(buckets)*loadFactor))
	out = binary.BigEndian.AppendUint32(append(out, tagBlock, 8), uint32(buckets))
	out = binary.BigEndian.AppendUint32(out, uint32(len(entries)))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		out = appendString(appendString(out, key), entries[key])
	}
	return append(out, tagEnd)
}

// appendString writes Java's modified UTF-8, which encodes UTF-16 units and has no zero byte.
func appendString(out []byte, text string) []byte {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit > 0 && unit < 0x80:
			encoded = append(encoded, byte(unit))
		case unit < 0x800:
			encoded = append(encoded, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
		default:
			encoded = append(encoded, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
		}
	}
	if len(encoded) <= math.MaxUint16 {
		out = binary.BigEndian.AppendUint16(append(out, tagString), uint16(len(encoded)))
	} else {
		out = binary.BigEndian.AppendUint64(append(out, tagLongString), uint64(len(encoded)))
	}
	return append(out, encoded...)
}

// Decode leaves out the entries whose value is null.
func Decode(data []byte) (map[string]string, error) {
	rest, isMap := bytes.CutPrefix(data, []byte(header))
	if !isMap {
		return nil, errors.New("it is not a serialised java.util.HashMap")
	}
	d := decoder{rest: rest}
	d.take(8) // The load factor and the threshold.
	if d.number(2) != tagBlock<<8|8 {
		d.fail(errors.New("the size of the map is missing"))
	}
	d.take(4) // The number of buckets.
	entries := map[string]string{}
	for left := d.number(4); left > 0 && d.err == nil; left-- {
		key, hasKey := d.text()
		if value, hasValue := d.text(); hasKey && hasValue {
			entries[key] = value
		}
	}
	if d.number(1) != tagEnd || len(d.rest) > 0 {
		d.fail(errors.New("something follows the last entry"))
	}
	if d.err != nil {
		return nil, d.err
	}
	return entries, nil
}

// decoder keeps its first error, and reads nothing after it.
type decoder struct {
	rest []byte
	// strings are those read so far. Java writes one object once, and then refers to it.
	strings []string
	err     error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.rest = err, nil
	}
}

func (d *decoder) take(n uint64) (taken []byte) {
	if n > uint64(len(d.rest)) {
		d.fail(errors.New("it ends too soon"))
		return nil
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) number(size uint64) (n uint64) {
	for _, b := range d.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *decoder) text() (_ string, present bool) {
	switch tag := d.number(1); tag {
	case tagNull:
	case tagString:
		return d.newString(d.take(d.number(2))), true
	case tagLongString:
		return d.newString(d.take(d.number(8))), true
	case tagReference:
		if i := d.number(4) - firstString; i < uint64(len(d.strings)) {
			return d.strings[i], true
		}
		d.fail(errors.New("an entry refers to something that is not a string"))
	default:
		d.fail(fmt.Errorf("an entry is not a string, but has the tag %#x", tag))
	}
	return "", false
}

func (d *decoder) newString(encoded []byte) string {
	var units []uint16
	for len(encoded) > 0 {
		unit, size := uint16(encoded[0]), 1
		switch {
		case unit>>5 == 0b110:
			unit, size = unit&0x1f, 2
		case unit>>4 == 0b1110:
			unit, size = unit&0x0f, 3
		}
		if size > len(encoded) || size == 1 && unit >= 0x80 {
			d.fail(errors.New("a string is not in Java's UTF-8"))
			break
		}
		for _, b := range encoded[1:size] {
			unit = unit<<6 | uint16(b&0x3f)
		}
		units, encoded = append(units, unit), encoded[size:]
	}
	text := string(utf16.Decode(units))
	d.strings = append(d.strings, text)
	return text
}
