// Package javanum reads numbers as Java spells them, for files written for Hadoop.
package javanum

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var floatSyntax = regexp.MustCompile(`^[+-]?(NaN|Infinity|((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|0[xX][\da-fA-F.]+[pP][+-]?\d+)[fFdD]?)$`)

// Float reads what Double.parseDouble does, such as .5, 1e2 and 0.5f.
func Float(text string) (value float64, ok bool) {
	if !floatSyntax.MatchString(text) {
		return 0, false
	}
	if strings.HasSuffix(text, "NaN") {
		text = "NaN"
	}
	value, err := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}
