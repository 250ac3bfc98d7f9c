package allocfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
)

// maxFindings bounds the findings of each severity.
const maxFindings = 1000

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
	Line     int
	Severity Severity
	// Message is one line.
	Message string
}

// In writes the finding as "FILE:LINE: severity: message".
func (f Finding) In(file string) string {
	return fmt.Sprintf("%s:%d: %s: %s", file, f.Line, f.Severity, f.Message)
}

// Result is the outcome of reading a file.
type Result struct {
	// Config is nil if any finding is an error.
	Config *fair.Config
	// Findings are in order of line.
	Findings []Finding
}

// Err returns the errors among the findings, one a line, or nil.
func (r Result) Err(file string) error {
	var errs []error
	for _, f := range r.Findings {
		if f.Severity == Error {
			errs = append(errs, errors.New(f.In(file)))
		}
	}
	return errors.Join(errs...)
}

// report gathers findings.
type report struct {
	findings []Finding
	counts   [2]int
}

func (r *report) warn(line int, format string, args ...any) { r.add(Warning, line, format, args...) }
func (r *report) fail(line int, format string, args ...any) { r.add(Error, line, format, args...) }
func (r *report) failed() bool                              { return r.counts[Error] > 0 }

// saturated reports whether further warnings are dropped, and so not worth wording.
func (r *report) saturated() bool { return r.counts[Warning] > maxFindings }

func (r *report) add(severity Severity, line int, format string, args ...any) {
	switch r.counts[severity]++; {
	case r.counts[severity] <= maxFindings:
		r.findings = append(r.findings, Finding{line, severity, strings.Map(printable, fmt.Sprintf("%.4000s", fmt.Sprintf(format, args...)))})
	case r.counts[severity] == maxFindings+1:
		r.findings = append(r.findings, Finding{line, severity, fmt.Sprintf("only the first %d %ss are listed", maxFindings, severity)})
	}
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
