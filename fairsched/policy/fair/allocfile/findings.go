package allocfile

import (
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
)

// Finding is one thing that is wrong or doubtful in a file.
type Finding = finding.Finding

// Severity says whether a finding keeps the file from loading.
type Severity = finding.Severity

// The severities of a finding.
const (
	Warning = finding.Warning
	Error   = finding.Error
)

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
type report struct{ finding.Report }

func (r *report) warn(line int, format string, args ...any) { r.add(Warning, line, format, args...) }
func (r *report) fail(line int, format string, args ...any) { r.add(Error, line, format, args...) }

func (r *report) add(severity Severity, line int, format string, args ...any) {
	r.Add(Finding{Line: line, Severity: severity, Message: fmt.Sprintf(format, args...)})
}
