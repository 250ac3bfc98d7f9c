// Package finding is what the readers of queue configurations say about their input.
package finding

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// MaxListed bounds the findings of each severity in a Report.
const MaxListed = 1000

// Severity says whether a finding keeps the file from loading.
type Severity uint8

const (
	// Warning is a finding in a file that loads all the same.
	Warning Severity = iota
	// Error is a finding that keeps the file from loading.
	Error
)

// String returns "warning" or "error".
func (s Severity) String() string { return [...]string{"warning", "error"}[s] }

// Finding is one thing that is wrong or doubtful in a file.
type Finding struct {
	// File is empty if the reader was not told the file's name.
	File     string
	Line     int
	Severity Severity
	// Message is one line.
	Message string
}

// In writes the finding as "FILE:LINE: severity: message". The file given serves if the
// finding names none, and a line of zero is left out.
func (f Finding) In(file string) string {
	place := cmp.Or(f.File, file)
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d", place, f.Line)
	}
	return fmt.Sprintf("%s: %s: %s", place, f.Severity, f.Message)
}

// Report gathers findings.
type Report struct {
	Findings []Finding
	counts   [2]int
}

// Add notes a finding, with its message cut to one line of bounded length.
func (r *Report) Add(f Finding) {
	switch r.counts[f.Severity]++; {
	case r.counts[f.Severity] <= MaxListed:
		f.Message = strings.Map(printable, fmt.Sprintf("%.4000s", f.Message))
	case r.counts[f.Severity] == MaxListed+1:
		f.Message = fmt.Sprintf("only the first %d %ss are listed", MaxListed, f.Severity)
	default:
		return
	}
	r.Findings = append(r.Findings, f)
}

// Failed reports whether any finding is an error.
func (r *Report) Failed() bool { return r.counts[Error] > 0 }

// Saturated reports whether further warnings are dropped, and so not worth wording.
func (r *Report) Saturated() bool { return r.counts[Warning] > MaxListed }

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
