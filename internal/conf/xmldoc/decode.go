package xmldoc

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	declaration      = regexp.MustCompile(`^\s*<\?xml\s[^>]*\?>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']*)["']`)
)

// decode returns the document as UTF-8 with plain line feeds. The declaration
// is dropped, since encoding/xml would refuse version 1.1; its lines are kept.
func decode(data []byte) ([]byte, *Error) {
	enc, failure := encodingOf(data)
	if failure != nil {
		return nil, failure
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), data)
	if err != nil {
		return nil, errorAt(1, "the file cannot be decoded: %v", err)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	head := declaration.Find(text)
	return append(bytes.Repeat([]byte("\n"), bytes.Count(head, []byte("\n"))), text[len(head):]...), nil
}

// encodingOf applies XML's rules for a document without a byte order mark.
func encodingOf(data []byte) (encoding.Encoding, *Error) {
	switch {
	case bytes.HasPrefix(data, []byte("<\x00")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case bytes.HasPrefix(data, []byte("\x00<")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	}
	match := declaredEncoding.FindSubmatch(declaration.Find(data))
	// UTF-8 is left for the parser to validate, so that a bad byte is reported
	// and not replaced. A declaration legible here is not in UTF-16.
	if match == nil || strings.HasPrefix(strings.ToLower(string(match[1])), "utf") {
		return encoding.Nop, nil
	}
	enc, err := htmlindex.Get(string(match[1]))
	if err != nil {
		return nil, errorAt(1, "the encoding %s is not known; save the file as UTF-8", Quote(string(match[1])))
	}
	return enc, nil
}
