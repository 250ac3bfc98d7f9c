package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// The priorities that SLS's MapReduce AM gives, whatever a trace says.
const mapPriority, reducePriority = 20, 10

// slsFields are all but those that give a size.
var slsFields = strings.Fields(`num.nodes num.racks am.type yarn.sls.am.type
	job.id job.user job.queue.name job.start.ms job.end.ms job.count job.label.expression job.tasks
	count duration.ms container.duration.ms container.start.ms container.end.ms container.host container.priority
	container.type container.execution.type container.allocation.id container.request.delay`)

// trace reads SLS's format: one JSON object after another, each a job or the
// size of the cluster.
type trace struct {
	*Workload
	types resource.Types
	text  []byte
	// line is that of the offset seen, which only moves forwards.
	seen, line int
	hosts      map[string]bool
}

func (w *Workload) readSLS(text []byte, types resource.Types) (line int, err error) {
	t := &trace{Workload: w, types: types, text: text, line: 1, hosts: map[string]bool{}}
	w.NodeSize = resource.Of(10240, 10)
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			w.Nodes = cmp.Or(w.Nodes, len(t.hosts))
			return 0, nil
		} else if err != nil {
			return t.badJSON(int(decoder.InputOffset()), err)
		}
		objects := []json.RawMessage{value}
		if value[0] == '[' {
			objects = nil
			_ = json.Unmarshal(value, &objects) // It has just been checked.
		}
		for _, object := range objects {
			if r := t.entry(object); r.err != nil {
				return r.line, r.err
			}
		}
	}
}

// badJSON parses the value at an offset again, since a Decoder's own offsets are not the file's.
func (t *trace) badJSON(offset int, err error) (line int, _ error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(t.text[offset:], &json.RawMessage{})); ok {
		offset, err = offset+max(int(syntax.Offset)-1, 0), syntax
	}
	return 1 + bytes.Count(t.text[:offset], []byte("\n")), fmt.Errorf("this is not JSON: %w", err)
}

// row reads the next object of the file. SLS takes numbers with or without quotes.
func (t *trace) row(object json.RawMessage) *row {
	at := t.seen + bytes.Index(t.text[t.seen:], object)
	t.line += bytes.Count(t.text[t.seen:at], []byte("\n"))
	t.seen = at + 1
	r := &row{line: t.line, cells: map[string]string{}}
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		r.err = errors.New("expected an object in braces")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !t.knows(name) {
			t.warn(fmt.Sprintf("the field %s is ignored: it is neither SLS's nor a resource type of this cluster", xmldoc.Quote(name)))
		}
		var text string
		value := fields[name]
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		r.cells[name] = strings.TrimSpace(text)
	}
	return r
}

func (t *trace) knows(field string) bool {
	owner, resourceName, _ := strings.Cut(field, ".")
	return slices.Contains(slsFields, field) || (owner == "am" || owner == "container") && t.types.Index(resourceName) >= 0
}

// entry reads a top-level object, and returns the row that is at fault if one is.
func (t *trace) entry(object json.RawMessage) *row {
	r := t.row(object)
	if r.cells["num.nodes"] != "" {
		if t.Nodes += r.number("num.nodes", 1, MaxNodes, required); r.cells["job.tasks"] == "" {
			return r
		}
	}
	var tasks []json.RawMessage
	if json.Unmarshal([]byte(r.cells["job.tasks"]), &tasks) != nil || len(tasks) == 0 {
		r.fail("job.tasks", "a job needs a list of tasks. Only SLS's own format is read, not Rumen's or SYNTH")
	}
	job, kind := t.job(r)
	var first, reduces []Tasks
	for _, object := range tasks {
		task := t.row(object)
		batch, isReduce := t.tasks(task, kind)
		if task.err != nil && r.err == nil {
			return task
		}
		if isReduce {
			reduces = append(reduces, batch)
		} else {
			first = append(first, batch)
		}
	}
	job.Stages = slices.DeleteFunc([][]Tasks{first, reduces}, func(stage []Tasks) bool { return len(stage) == 0 })
	if copies := max(r.number("job.count", 0, maxJobs, 1), 1); r.err == nil {
		r.err = t.add(job, copies, 0)
	}
	return r
}

func (t *trace) job(r *row) (job Job, kind string) {
	job = Job{
		Name: cmp.Or(r.cells["job.id"], fmt.Sprint("job-", len(t.Jobs)+1)), Line: r.line, Submit: r.millis("job.start.ms", maxSubmit),
		User: cmp.Or(r.cells["job.user"], "default"), Queue: r.cells["job.queue.name"], AM: t.size(r, "am."),
	}
	// Hadoop's manual has the short name, and its code the long one.
	r.cells["am.type"] = cmp.Or(r.cells["yarn.sls.am.type"], r.cells["am.type"], "mapreduce")
	switch kind = strings.ToLower(r.cells["am.type"]); kind {
	case "mapreduce", "dag":
	case "stream":
		if job.Lifetime = r.millis("job.end.ms", maxSubmit) - job.Submit; job.Lifetime <= 0 {
			r.fail("job.end.ms", "a stream job must end after job.start.ms")
		}
	default:
		r.fail("am.type", "it must be mapreduce, stream or dag")
	}
	if r.cells["job.label.expression"] != "" {
		t.warn("job.label.expression is ignored: the simulated nodes have no labels")
	}
	return job, kind
}

func (t *trace) tasks(r *row, kind string) (tasks Tasks, isReduce bool) {
	tasks = Tasks{
		Count: max(r.number("count", 0, maxTasks, 1), 1), Size: t.size(r, "container."),
		Priority: int32(r.number("container.priority", 0, math.MaxInt32, mapPriority)),
		Duration: cmp.Or(r.millis("container.duration.ms", maxDuration), r.millis("duration.ms", maxDuration)),
	}
	if tasks.Duration == 0 && r.cells["container.start.ms"] != "" {
		tasks.Duration = r.millis("container.end.ms", maxSubmit) - r.millis("container.start.ms", maxSubmit)
	}
	if tasks.Duration <= 0 || tasks.Duration > maxDuration {
		r.fail("container.duration.ms", "a task needs that, or a container.end.ms after its container.start.ms, and may last a year at most")
	}
	if host := r.cells["container.host"]; host != "" {
		t.hosts[host] = true
		t.warn("container.host is no preference here: a task may run on any node")
	}
	if strings.EqualFold(r.cells["container.execution.type"], "opportunistic") {
		t.warn("container.execution.type is ignored: every container is guaranteed")
	}
	switch taskType := cmp.Or(strings.ToLower(r.cells["container.type"]), "map"); {
	case kind == "dag":
		tasks.Delay = r.millis("container.request.delay", maxDuration)
	case kind != "mapreduce":
	case taskType == "map":
		tasks.Priority = mapPriority
	case taskType == "reduce":
		tasks.Priority, isReduce = reducePriority, true
	default:
		r.fail("container.type", "it must be map or reduce")
	}
	return tasks, isReduce
}

func (t *trace) size(r *row, prefix string) resource.Vector {
	size := resource.Of(1024, 1)
	for i, resourceType := range t.types {
		size[i] = int64(r.number(prefix+resourceType.Name, 0, resource.MaxAmount, int(size[i])))
	}
	return size
}

func (r *row) millis(name string, most time.Duration) time.Duration {
	return time.Duration(r.number(name, 0, int(most.Milliseconds()), 0)) * time.Millisecond
}
