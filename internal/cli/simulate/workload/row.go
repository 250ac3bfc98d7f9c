package workload

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// required is the fallback of a cell that may not be empty.
const required = -1

// row is named values: a line of the table, or an object of a trace. It keeps the
// first error, so that its reader checks once.
type row struct {
	line  int
	cells map[string]string
	err   error
}

func (r *row) fill(columns, cells []string) error {
	for i, cell := range cells {
		switch cell = strings.TrimSpace(cell); {
		case cell == "":
		case i >= len(columns):
			return fmt.Errorf("%s is beyond the last column; quote a cell that holds the separator", xmldoc.Quote(cell))
		case columns[i] != "":
			r.cells[columns[i]] = cell
		}
	}
	return nil
}

func (r *row) fail(name, format string, args ...any) {
	if r.err != nil {
		return
	}
	value := "missing"
	if r.cells[name] != "" {
		value = xmldoc.Quote(r.cells[name])
	}
	r.err = fmt.Errorf("%s is %s: %s", name, value, fmt.Sprintf(format, args...))
}

// thousands matches 1.000, which is one to some and a thousand to others.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)

func (r *row) number(name string, least, most, fallback int) int {
	text := r.cells[name]
	if text == "" && fallback != required {
		return fallback
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) || thousands.MatchString(text) {
		r.fail(name, "it must be a whole number from %d to %d, without separators", least, most)
		return least
	}
	return int(n)
}

func (r *row) size(name string, types resource.Types) resource.Vector {
	size, err := ParseSize(r.cells[name], types)
	if r.cells[name] == "" {
		r.fail(name, "write a size such as 4g+2vcores")
	} else if err != nil {
		r.fail(name, "%v", err)
	}
	return size
}

var (
	clockTime = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
	withDays  = regexp.MustCompile(`^(\d{1,5})d(.*)$`)
)

// time insists on a unit: Hadoop would mean milliseconds, and most people seconds.
func (r *row) time(name string, least, most, fallback time.Duration) time.Duration {
	text := strings.ToLower(strings.Join(strings.Fields(r.cells[name]), ""))
	if text == "" && fallback != required {
		return fallback
	}
	text, days := clockTime.ReplaceAllString(text, "${1}h${2}m${3}s"), 0
	if match := withDays.FindStringSubmatch(text); match != nil {
		days, _ = strconv.Atoi(match[1])
		text = "0s" + match[2]
	}
	d, err := time.ParseDuration(text)
	total := d + time.Duration(days)*24*time.Hour
	switch {
	case err != nil:
		r.fail(name, "write a time with its unit, such as 90s, 1h30m or 2d, or as h:mm:ss")
	case d > most || total < least || total > most:
		r.fail(name, "it must be from %s to %d days", least, most/(24*time.Hour))
	}
	return total
}
