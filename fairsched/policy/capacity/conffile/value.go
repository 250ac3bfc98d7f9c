package conffile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/internal/conf/javanum"
)

// value reads one property as Hadoop's Configuration does, and reports what it cannot read.
// Each reader returns its argument if the property is unset or bad.
type value struct {
	Property
	set    bool
	parser *parser
	// severity is Warning for a key that Hadoop does not read at start-up.
	severity finding.Severity
	bad      bool
}

func (v *value) fail(format string, args ...any) {
	if v.severity == finding.Warning {
		format += "; the key is ignored"
	}
	v.bad = true
	v.parser.report(v.severity, &v.Property, fmt.Sprintf(format, args...))
}

func (v *value) warn(format string, args ...any) {
	v.parser.report(finding.Warning, &v.Property, fmt.Sprintf(format, args...))
}

func (v *value) text() string { return strings.TrimSpace(v.Value) }

// list splits at commas, and drops empty items.
func (v *value) list() []string {
	var items []string
	for item := range strings.SplitSeq(v.Value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (v *value) bool(otherwise bool) bool {
	switch text := strings.ToLower(v.text()); {
	case text == "true" || text == "false":
		return text == "true"
	case v.set:
		v.warn("%.100q is neither true nor false, so it counts as %t", v.Value, otherwise)
	}
	return otherwise
}

func (v *value) int(otherwise int) int { return int(v.whole(int64(otherwise), 32)) }

func (v *value) whole(otherwise int64, bits int) int64 {
	if !v.set {
		return otherwise
	}
	text, base := strings.ToLower(v.text()), 10
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), "0x") {
		text, base = strings.Replace(text, "0x", "", 1), 16
	}
	n, err := strconv.ParseInt(text, base, bits)
	if err != nil {
		v.fail("%.100q is not a whole number of at most %d bits", v.Value, bits)
		return otherwise
	}
	return n
}

func (v *value) float(otherwise float32) float32 { return float32(v.double(float64(otherwise))) }

func (v *value) double(otherwise float64) float64 {
	if !v.set {
		return otherwise
	}
	x, ok := parseNumber(v.text())
	if !ok {
		v.fail("%.100q is not a number", v.Value)
		return otherwise
	}
	return x
}

// parseNumber refuses what is not finite in 32 bits.
func parseNumber(text string) (float64, bool) {
	x, ok := javanum.Float(text)
	return x, ok && math.Abs(x) <= math.MaxFloat32
}

// duration reads a count of units, and takes a negative one for none.
func (v *value) duration(otherwise, unit time.Duration) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	return time.Duration(min(max(v.whole(int64(otherwise/unit), 64), 0), int64(longest/unit))) * unit
}
