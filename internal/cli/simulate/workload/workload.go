// Package workload reads the jobs of a simulation: a table of stages in CSV, or a
// trace in the JSON of Hadoop's Scheduler Load Simulator (SLS).
package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/text"
)

// These limits turn a slip of the finger into an error, and keep sums of times in range.
const (
	MaxNodes = 100_000
	maxBytes = 1 << 30
	maxJobs  = 1_000_000
	maxTasks = 100_000_000
	// maxSubmit leaves room for a trace that counts from 1970.
	maxSubmit   = 100 * maxDuration
	maxDuration = 365 * 24 * time.Hour
)

const maxWarnings = 20

// Workload is what a file holds.
type Workload struct {
	// Jobs are in the order of their submission.
	Jobs []Job
	// Nodes and NodeSize are zero unless the file implies a cluster.
	Nodes    int
	NodeSize resource.Vector
	// Warnings name what the file says and a simulation leaves out.
	Warnings []string

	tasks int64
}

// Job is one application.
type Job struct {
	Name string
	// Line is where the file describes it.
	Line        int
	Submit      time.Duration
	User, Queue string
	Groups      []string
	Priority    int32
	// AM is zero if it takes no container.
	AM   resource.Vector
	Gang *gangtag.Gang
	// Stages run one after the other, each once all tasks of the last have finished.
	Stages [][]Tasks
	// Lifetime, if positive, ends the job that long after its submission. Until
	// then each task that finishes runs again.
	Lifetime time.Duration
}

// Tasks are containers that are alike.
type Tasks struct {
	Count    int
	Size     resource.Vector
	Duration time.Duration
	Priority int32
	// Delay is from the start of the stage to when they are asked for.
	Delay time.Duration
}

// Load reads a file of either format.
func Load(path string, types resource.Types) (*Workload, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s: a workload may have 1 GiB at most", path)
	}
	return Parse(path, data, types)
}

// Parse tells the formats apart by their content. An error begins with name and a line.
func Parse(name string, data []byte, types resource.Types) (*Workload, error) {
	content, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	w := &Workload{}
	read := w.readTable
	if start := bytes.TrimSpace(content); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		read = w.readSLS
	}
	if line, err := read(content, types); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	if len(w.Jobs) == 0 {
		return nil, fmt.Errorf("%s: it has no jobs", name)
	}
	for i, warning := range w.Warnings {
		w.Warnings[i] = name + ": " + warning
	}
	slices.SortStableFunc(w.Jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) })
	return w, nil
}

// decode returns the file's text with plain line feeds.
func decode(name string, data []byte) ([]byte, error) {
	content := bytes.ReplaceAll(bytes.ReplaceAll(text.Decode(data), []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if err := text.Check(string(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	return content, nil
}

// add adds copies of a job, each submitted an interval after the last.
func (w *Workload) add(job Job, copies int, interval time.Duration) error {
	for _, tasks := range slices.Concat(job.Stages...) {
		if w.tasks += int64(tasks.Count) * int64(copies); w.tasks > maxTasks {
			return fmt.Errorf("a workload may have %d tasks at most", maxTasks)
		}
	}
	if len(w.Jobs)+copies > maxJobs {
		return fmt.Errorf("a workload may have %d jobs at most", maxJobs)
	}
	for i := range copies {
		next := job
		if copies > 1 {
			next.Name = fmt.Sprintf("%s#%d", job.Name, i+1)
		}
		if next.Submit += time.Duration(i) * interval; next.Submit > maxSubmit {
			return errors.New("the last copy would come after more than 100 years")
		}
		w.Jobs = append(w.Jobs, next)
	}
	return nil
}

func (w *Workload) warn(text string) {
	if len(w.Warnings) < maxWarnings && !slices.Contains(w.Warnings, text) {
		w.Warnings = append(w.Warnings, text)
	}
}

// ParseSize reads a size as a gang's tag has it, such as 4g+2vcores.
func ParseSize(text string, types resource.Types) (resource.Vector, error) {
	gang, err := gangtag.Parse([]string{"gang:size=1x" + strings.TrimSpace(text)}, types)
	if err != nil {
		return resource.Vector{}, fmt.Errorf("%w; write a size such as 4g+2vcores", errors.Unwrap(err))
	}
	return gang.Groups[0].Size, nil
}
