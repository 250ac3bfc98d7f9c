// Package text turns the bytes of a file or a request into text. It never guesses:
// the bytes are UTF-8, unless a byte order mark or a declared charset says otherwise.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is what Check returns.
var ErrNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")

// Decode returns the text of a file, without its byte order mark. Bytes that are not
// UTF-8 stay as they are, since Hadoop tolerates them in comments; Check finds them.
func Decode(data []byte) []byte { return decode(data, encoding.Nop) }

// DecodeAs is Decode for bytes whose charset has been declared, such as ISO-8859-1.
func DecodeAs(data []byte, charset string) ([]byte, error) {
	declared, err := htmlindex.Get(charset)
	if err != nil {
		return nil, fmt.Errorf("the charset %q is unknown", charset)
	}
	if declared == unicode.UTF8 {
		declared = encoding.Nop // Its decoder would replace bad bytes in silence.
	}
	return decode(data, declared), nil
}

func decode(data []byte, declared encoding.Encoding) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), data) // Decoders refuse nothing.
	return decoded
}

// Lines splits decoded text where Java's readers do: at CR LF, and at a lone CR or LF.
func Lines(decoded string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded), "\n")
}

// Check refuses decoded text that was in another encoding. UTF-16 without a byte
// order mark is mostly valid UTF-8, but is full of NULs.
func Check(decoded string) error {
	if !utf8.ValidString(decoded) || strings.ContainsRune(decoded, 0) {
		return ErrNotUTF8
	}
	return nil
}
