package allocfile

import (
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
)

// Result is the outcome of reading a file.
type Result struct {
	// Config is nil if any finding is an error.
	Config *fair.Config
	// Findings are in order of line.
	Findings []finding.Finding
}

// Err returns the errors among the findings, one a line, or nil.
func (r Result) Err(file string) error {
	var errs []error
	for _, f := range r.Findings {
		if f.Severity == finding.Error {
			errs = append(errs, errors.New(f.In(file)))
		}
	}
	return errors.Join(errs...)
}

// report gathers findings.
type report struct{ finding.Report }

func (r *report) warn(line int, format string, args ...any) {
	r.add(finding.Warning, line, format, args...)
}
func (r *report) fail(line int, format string, args ...any) {
	r.add(finding.Error, line, format, args...)
}

func (r *report) add(severity finding.Severity, line int, format string, args ...any) {
	r.Add(finding.Finding{Line: line, Severity: severity, Message: fmt.Sprintf(format, args...)})
}
