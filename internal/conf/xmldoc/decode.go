package xmldoc

import (
	"bytes"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/internal/text"
)

// laterVersion matches a declaration that Java accepts and encoding/xml would refuse.
var laterVersion = regexp.MustCompile(`^(\s*<\?xml\s+version=["'])1\.1`)

func newParser(data []byte) *parser {
	decoded := text.Decode(data)
	// Only a byte order mark makes them differ, and it overrides the declaration.
	p := &parser{converted: !bytes.Equal(decoded, data)}
	decoded = bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
	decoded = bytes.ReplaceAll(decoded, []byte("\r"), []byte("\n"))
	p.text = laterVersion.ReplaceAll(decoded, []byte("${1}1.0"))
	p.decoder = xml.NewDecoder(bytes.NewReader(p.text))
	p.decoder.CharsetReader = p.convertRest
	return p
}

// convertRest decodes what follows a declaration. It keeps p.text in step, because
// the bound on entities and the error messages look at what the decoder reads.
func (p *parser) convertRest(charset string, rest io.Reader) (io.Reader, error) {
	misplaced := p.doctype || p.root != nil
	// A declaration that could be read as UTF-8 is not in UTF-16, whatever it says.
	if p.converted || misplaced || strings.HasPrefix(strings.ToLower(charset), "utf") {
		return rest, nil
	}
	at := p.decoder.InputOffset()
	decoded, err := text.DecodeAs(p.text[at:], charset)
	if err != nil {
		return nil, errorAt(1, "the encoding %s is not known; save the file as UTF-8", Quote(charset))
	}
	p.text, p.converted = slices.Concat(p.text[:at], decoded), true
	return bytes.NewReader(decoded), nil
}
