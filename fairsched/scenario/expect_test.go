package scenario

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type expectation struct {
	line    int
	subject string
	tests   []string
}

var (
	testPattern   = regexp.MustCompile(`^([a-z-]+)(=|!=|<=|>=|~)(.*)$`)
	amountPattern = regexp.MustCompile(`^(\d+)([gm])$`)
)

func (w *world) expectationOf(words []string) expectation {
	if len(words) < 2 {
		failf("an expectation needs a subject and a test")
	}
	return expectation{w.line, words[0], words[1:]}
}

func (w *world) require(e expectation) {
	if problem := w.unmet(e); problem != "" {
		failf("%s", problem)
	}
}

// unmet describes the first of the tests that does not hold, if there is one.
func (w *world) unmet(e expectation) string {
	for _, test := range e.tests {
		match := testPattern.FindStringSubmatch(test)
		if match == nil {
			failf("%q is not a test such as running=2", test)
		}
		if got := w.measure(e.subject, match[1]); !holds(got, match[2], inMB(match[3])) {
			return fmt.Sprintf("line %d expects %s %s, but it is %q", e.line, e.subject, test, got)
		}
	}
	return ""
}

func inMB(value string) string {
	match := amountPattern.FindStringSubmatch(value)
	switch {
	case match == nil:
		return value
	case match[2] == "g":
		return strconv.Itoa(count(match[1]) * 1024)
	}
	return match[1]
}

func holds(got, operator, want string) bool {
	switch operator {
	case "=":
		return got == want
	case "!=":
		return got != want
	case "<=":
		return count(got) <= count(want)
	case ">=":
		return count(got) >= count(want)
	}
	return strings.Contains(got, want)
}
