// Package display writes tables and amounts for people, and keeps other
// people's text from acting on their terminal.
package display

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/fairisle/fairisle/internal/restapi"
)

// Line returns text with every character that does not print, and every byte
// that is not UTF-8, written as an escape such as \n or \x1b.
func Line(text string) string {
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}

// Paragraph is Line for text of several lines. It indents all but the first, so
// that none can pass for a message of its own.
func Paragraph(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = Line(strings.ReplaceAll(strings.TrimRight(line, "\r"), "\t", "  "))
	}
	return strings.Join(lines, "\n  ")
}

// Table is rows of cells, of which the first is the heading.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

// Write aligns the columns. An empty cell is shown as a dash.
func (t Table) Write(w io.Writer) error {
	s := ScreenOf(w)
	s.Table(t, nil)
	return s.Flush()
}

func (t Table) lines(s *Screen, tones Tones) []string {
	widths := map[int]int{}
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(Line(cell)), 1)
		}
	}
	lines := make([]string, len(t))
	for number, row := range t {
		for i, cell := range row {
			tone := Plain
			switch {
			case number == 0:
				tone = Strong
			case cell == "":
				tone = Faint
			case i < len(t[0]) && tones[t[0][i]] != nil:
				tone = tones[t[0][i]](cell)
			}
			cell = cmp.Or(cell, "-")
			if lines[number] += s.Paint(tone, cell); i < len(row)-1 {
				lines[number] += strings.Repeat(" ", widths[i]-uniseg.StringWidth(Line(cell))+2)
			}
		}
	}
	return lines
}

// Memory writes MB in the largest unit that fits, to two decimal places.
func Memory(mb int64) string { return scaled(mb, "MB", "GB", "TB", "PB") }

// Bytes writes the size of a file as Memory does.
func Bytes(n int64) string { return scaled(n, "B", "KB", "MB", "GB", "TB") }

func scaled(n int64, units ...string) string {
	amount := float64(n)
	for amount >= 1024 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	if n == 0 {
		return "0"
	}
	return strconv.FormatFloat(math.Round(amount*100)/100, 'f', -1, 64) + " " + units[0]
}

// Amount writes one resource of r, with its unit if it is memory.
func Amount(r restapi.Resources, name string) string {
	if name == restapi.Memory {
		return Memory(r[name])
	}
	return strconv.FormatInt(r[name], 10)
}

// Size writes resources as in "2 GB, 1 vcore, 1 yarn.io/gpu", without those that are zero.
func Size(r restapi.Resources) string {
	var parts []string
	if r[restapi.Memory] != 0 {
		parts = append(parts, Memory(r[restapi.Memory]))
	}
	if r[restapi.VCores] != 0 {
		parts = append(parts, Count(r[restapi.VCores], "vcore", "vcores"))
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if name != restapi.Memory && name != restapi.VCores && r[name] != 0 {
			parts = append(parts, fmt.Sprintf("%d %s", r[name], name))
		}
	}
	if len(parts) == 0 {
		return "0"
	}
	return strings.Join(parts, ", ")
}

// Count writes a number with the right form of its noun.
func Count[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Duration writes the two largest units of d, such as 3m05s or 2d04h.
func Duration(d time.Duration) string {
	s := int64(max(d, 0).Round(time.Second) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s%3600/60)
	}
	return fmt.Sprintf("%dd%02dh", s/86400, s%86400/3600)
}
