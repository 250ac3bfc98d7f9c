package workload

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

var (
	// stageColumns are read from every row, and jobColumns from a job's first.
	stageColumns = []string{"job", "tasks", "size", "duration"}
	jobColumns   = []string{"submit", "user", "groups", "queue", "priority", "master", "gang", "gang-timeout", "repeat", "every"}

	// heading finds the line that names the columns, below any title, and its separator.
	heading = regexp.MustCompile(`(?im)^(?:[^#\n].*?[,;\t|]|[,;\t|])?[" ]*(?:job|tasks|size|duration)[" ]*([,;\t|])`)
)

// entry is a job of the table, to which later rows may add stages.
type entry struct {
	Job
	first    row
	copies   int
	interval time.Duration
}

func (w *Workload) readTable(text []byte, types resource.Types) (line int, err error) {
	rows, line, err := w.readRows(text)
	if err != nil {
		return line, err
	}
	var entries []*entry
	named, alike := map[string]*entry{}, map[string]*entry{}
	for _, r := range rows {
		name := r.cells["job"]
		tasks := Tasks{Count: r.number("tasks", 1, maxTasks, required), Size: r.size("size", types), Duration: r.time("duration", time.Millisecond, maxDuration, required)}
		if name == "" {
			r.fail("job", "it needs a name")
		}
		e := named[name]
		if e == nil {
			e = r.job(tasks, types)
			if other := alike[roughly(name)]; other != nil {
				w.warn(fmt.Sprintf("%s on line %d is a job of its own; spell it as on line %d if it is a stage of that one", xmldoc.Quote(name), r.line, other.Line))
			}
			named[name], alike[roughly(name)], entries = e, e, append(entries, e)
		}
		for _, column := range jobColumns {
			if cell := r.cells[column]; cell != "" && cell != e.first.cells[column] {
				r.fail(column, "this row is a later stage of the job on line %d, and cannot change that; give another job another name", e.Line)
			}
		}
		if r.err != nil {
			return r.line, r.err
		}
		e.Stages = append(e.Stages, []Tasks{tasks})
	}
	for _, e := range entries {
		if err := w.add(e.Job, e.copies, e.interval); err != nil {
			return e.Line, err
		}
	}
	return 0, nil
}

// roughly is the same for names that differ by a slip in typing.
func roughly(name string) string {
	return strings.TrimRight(strings.ToLower(norm.NFKC.String(name)), ".")
}

// job reads the columns that describe a whole job.
func (r *row) job(tasks Tasks, types resource.Types) *entry {
	e := &entry{first: *r, copies: r.number("repeat", 1, maxJobs, 1), interval: r.time("every", 0, maxDuration, 0), Job: Job{
		Name: r.cells["job"], Line: r.line, Submit: r.time("submit", 0, maxSubmit, 0),
		User: cmp.Or(r.cells["user"], "user"), Queue: r.cells["queue"],
		Groups:   strings.Fields(strings.ReplaceAll(r.cells["groups"], ",", " ")),
		Priority: int32(r.number("priority", -math.MaxInt32, math.MaxInt32, 0)),
		AM:       resource.Of(1024, 1),
	}}
	if am := strings.ToLower(r.cells["master"]); am == "none" {
		e.AM = resource.Vector{}
	} else if am != "" {
		e.AM = r.size("master", types)
	}
	if e.interval > 0 && r.cells["repeat"] == "" {
		r.fail("every", "it needs a number in the column repeat")
	}
	switch style := strings.ToLower(r.cells["gang"]); {
	case style == "":
	case style != "soft" && style != "hard":
		r.fail("gang", "it must be soft, hard or empty")
	case tasks.Count > gangtag.MaxMembers:
		r.fail("tasks", "a gang may have %d members at most", gangtag.MaxMembers)
	default:
		e.Gang = &gangtag.Gang{
			Groups: []gangtag.Group{{Name: "tasks", Count: tasks.Count, Size: tasks.Size}}, Hard: style == "hard",
			Timeout: r.time("gang-timeout", time.Millisecond, maxDuration, gangtag.DefaultTimeout),
		}
	}
	return e
}

// readRows returns the rows below the heading that are neither blank nor comments.
func (w *Workload) readRows(text []byte) (rows []*row, line int, err error) {
	at := heading.FindSubmatchIndex(text)
	if at == nil {
		return nil, 1, fmt.Errorf("this is neither SLS JSON nor a CSV table with the columns %s", strings.Join(stageColumns, ", "))
	}
	above := bytes.Count(text[:at[0]], []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(text[at[0]:]))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = rune(text[at[2]]), '#', -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var columns []string
	for {
		cells, err := reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, above + bad.StartLine, bad.Err
		} else if errors.Is(err, io.EOF) {
			return rows, 0, nil
		}
		line, _ := reader.FieldPos(0)
		r := &row{line: above + line, cells: map[string]string{}}
		if columns == nil {
			columns, err = w.readHeading(cells)
		} else if err = r.fill(columns, cells); len(r.cells) > 0 {
			rows = append(rows, r)
		}
		if err != nil {
			return nil, r.line, err
		}
	}
}

func (w *Workload) readHeading(cells []string) (columns []string, err error) {
	for _, cell := range cells {
		name := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "_", " "))), "-")
		if name != "" && slices.Contains(columns, name) {
			return nil, fmt.Errorf("there are two columns %s", xmldoc.Quote(name))
		}
		if name != "" && !slices.Contains(stageColumns, name) && !slices.Contains(jobColumns, name) {
			w.warn(fmt.Sprintf("the column %s is ignored; the optional ones are %s", xmldoc.Quote(cell), strings.Join(jobColumns, ", ")))
		}
		columns = append(columns, name)
	}
	for _, name := range stageColumns {
		if !slices.Contains(columns, name) {
			return nil, fmt.Errorf("there is no column %q", name)
		}
	}
	return columns, nil
}
