package display

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Guard passes a stream of other people's text on to a terminal. Lines and tabs
// are kept, and all else that does not print is escaped as in Line.
type Guard struct {
	Out io.Writer
	// held is the start of a character, or a carriage return that may end a line.
	held []byte
}

func (g *Guard) Write(p []byte) (int, error) {
	g.held = append(g.held, p...)
	whole := len(g.held)
	for start := max(whole-utf8.UTFMax+1, 0); start < whole; start++ {
		if !utf8.FullRune(g.held[start:]) || string(g.held[start:]) == "\r" {
			whole = start
		}
	}
	return len(p), g.pass(whole)
}

// Flush writes what is held back.
func (g *Guard) Flush() error { return g.pass(len(g.held)) }

func (g *Guard) pass(n int) error {
	var safe strings.Builder
	for text := strings.ReplaceAll(string(g.held[:n]), "\r\n", "\n"); text != ""; {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			safe.WriteString(Line(text))
			break
		}
		safe.WriteString(Line(text[:end]))
		safe.WriteByte(text[end])
		text = text[end+1:]
	}
	g.held = append(g.held[:0], g.held[n:]...)
	_, err := io.WriteString(g.Out, safe.String())
	return err
}

// JSON escapes what encoding/json leaves in its strings that could act on a
// terminal: DEL, the 8-bit controls, and the marks that reorder text.
func JSON(encoded string) string {
	var safe strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}
