package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Tone is how text stands out on a terminal. Its value is the terminal's code.
type Tone string

// The tones. Nothing is said by tone alone.
const (
	Plain  Tone = ""
	Strong Tone = "1"
	Faint  Tone = "2"
	Bad    Tone = "31"
	Good   Tone = "32"
	Notice Tone = "33"
)

// Screen gathers a command's output, suited to where it goes. All text that it is
// given is escaped, so the only control codes in the output are its own.
type Screen struct {
	// Terminal is false for a pipe or a file, and all the rest is then zero.
	Terminal, Colour, Unicode bool
	Width, Height             int

	out   io.Writer
	lines []string
}

// ScreenOf looks at the writer and at NO_COLOR, TERM and the locale.
func ScreenOf(w io.Writer) *Screen {
	s := &Screen{out: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
		s.Terminal, s.Unicode = true, strings.Contains(strings.ReplaceAll(locale, "-", ""), "UTF8")
		s.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		s.Width, s.Height, _ = term.GetSize(int(file.Fd())) // Zero means unknown.
	}
	return s
}

// Paint escapes text and gives it a tone.
func (s *Screen) Paint(tone Tone, text string) string {
	if !s.Colour || tone == Plain {
		return Line(text)
	}
	return "\x1b[" + string(tone) + "m" + Line(text) + "\x1b[0m"
}

// Say adds a sentence, wrapped to the terminal.
func (s *Screen) Say(tone Tone, format string, args ...any) {
	for _, line := range wrap(Line(fmt.Sprintf(format, args...)), s.Width) {
		s.lines = append(s.lines, s.Paint(tone, line))
	}
}

// Gap adds an empty line, except at the top.
func (s *Screen) Gap() {
	if len(s.lines) > 0 {
		s.lines = append(s.lines, "")
	}
}

// labelWidth is the room of a field's label, with its indent.
const labelWidth = 15

// Field adds a labelled text, of any number of lines. An empty one is left out.
func (s *Screen) Field(label, text string) {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, wrap(Line(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")), s.Width-labelWidth)...)
	}
	s.labelled(label, lines)
}

// FieldTable is Field for a table.
func (s *Screen) FieldTable(label string, t Table) { s.labelled(label, t.lines(s, nil)) }

func (s *Screen) labelled(label string, lines []string) {
	for _, line := range lines {
		s.lines = append(s.lines, s.Paint(Faint, fmt.Sprintf("  %-*s", labelWidth-2, label))+line)
		label = ""
	}
}

// Tones picks the tone of a cell from its text, by the heading of its column.
type Tones map[string]func(cell string) Tone

// Table adds a table.
func (s *Screen) Table(t Table, tones Tones) { s.lines = append(s.lines, t.lines(s, tones)...) }

// Lines is the number of lines so far.
func (s *Screen) Lines() int { return len(s.lines) }

// Flush writes what has been gathered.
func (s *Screen) Flush() error {
	_, err := io.WriteString(s.out, strings.Join(append(s.lines, ""), "\n"))
	s.lines = nil
	return err
}

// Redraw writes what fits of what has been gathered, over what the terminal shows.
func (s *Screen) Redraw() error {
	frame := []string{}
	for _, line := range s.lines[:min(len(s.lines), s.Height)] {
		// A line is erased first: after a full one, that would take its last column.
		frame = append(frame, "\x1b[2K"+clip(line, s.Width))
	}
	for len(frame) < s.Height {
		frame = append(frame, "\x1b[2K")
	}
	_, err := io.WriteString(s.out, "\x1b[H"+strings.Join(frame, "\r\n"))
	s.lines = nil
	return err
}

// wrap breaks text at spaces. A width too small to be of use leaves it whole.
func wrap(text string, width int) (lines []string) {
	line := ""
	for i, word := range strings.Split(text, " ") {
		switch {
		case i == 0:
			line = word
		case width >= 30 && uniseg.StringWidth(line)+1+uniseg.StringWidth(word) > width:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// clip drops what is beyond the width, but for the codes of tones. It ends a line
// that it has cut with ">", so that part of a number cannot pass for the whole.
func clip(line string, width int) string {
	if head(line, width) == line {
		return line
	}
	return head(line, width-1) + ">"
}

func head(line string, width int) string {
	var kept strings.Builder
	inCode := false
	for characters := uniseg.NewGraphemes(line); characters.Next(); {
		character := characters.Str()
		if inCode = inCode || character == "\x1b"; !inCode {
			width -= characters.Width()
		}
		if inCode || width >= 0 {
			kept.WriteString(character)
		}
		// An accent that follows a code joins its last letter.
		inCode = inCode && character[0] != 'm'
	}
	return kept.String()
}
