package jersey

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"math"
	"slices"
	"strconv"
	"strings"
)

// plain reports whether text needs no escaping in either language. Nearly all
// values are such, and skip the general encoders.
func plain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
	})
}

func appendJSONString(buf []byte, text string) []byte {
	if plain(text) {
		return append(append(append(buf, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // A string always encodes.
	return append(buf, quoted...)
}

// appendXMLText replaces what XML cannot hold, such as the colour codes in a
// failed job's output, with U+FFFD.
func appendXMLText(buf []byte, text string) []byte {
	if plain(text) {
		return append(buf, text...)
	}
	out := bytes.NewBuffer(buf)
	_ = xml.EscapeText(out, []byte(text)) // A Buffer never fails.
	return out.Bytes()
}

// appendDecimal always writes a point, as Java does, so that a typed client sees
// a float. JSON has no spelling for NaN and the infinities, which become zero.
func appendDecimal(buf []byte, value float64, bits int) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		value = 0
	}
	start := len(buf)
	buf = strconv.AppendFloat(buf, value, 'f', -1, bits)
	if !slices.Contains(buf[start:], '.') {
		buf = append(buf, ".0"...)
	}
	return buf
}
