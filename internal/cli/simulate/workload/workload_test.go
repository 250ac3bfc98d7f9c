package workload_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/cli/simulate/workload"
)

var types = append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"})

func parse(t *testing.T, text string) *workload.Workload {
	w, err := workload.Parse("f", []byte(text), types)
	require.NoError(t, err, text)
	return w
}

func TestEveryColumnOfATable(t *testing.T) {
	w := parse(t, `job,submit,user,groups,queue,priority,master,tasks,size,duration,gang,gang-timeout,repeat,every,note
train,1d2h,ann,dev ops,ml,3,2g+2vcores,4,8g+1yarn.io/gpu,1:30:00,hard,10m,2,1h,why
plain,,,,,,,1,512m,90s
train,,ann,,,,,1,1.5g,1ms`)
	size := resource.Vector{8192, 1, 1}
	require.Len(t, w.Jobs, 3)
	assert.Equal(t, workload.Job{
		Name: "plain", Line: 3, User: "user", Groups: []string{}, AM: resource.Of(1024, 1),
		Stages: [][]workload.Tasks{{{Count: 1, Size: resource.Of(512, 1), Duration: 90 * time.Second}}},
	}, w.Jobs[0])
	assert.Equal(t, workload.Job{
		Name: "train#2", Line: 2, Submit: 27 * time.Hour, User: "ann", Groups: []string{"dev", "ops"}, Queue: "ml", Priority: 3, AM: resource.Of(2048, 2),
		Gang:   &gangtag.Gang{Groups: []gangtag.Group{{Name: "tasks", Count: 4, Size: size}}, Hard: true, Timeout: 10 * time.Minute},
		Stages: [][]workload.Tasks{{{Count: 4, Size: size, Duration: 90 * time.Minute}}, {{Count: 1, Size: resource.Of(1536, 1), Duration: time.Millisecond}}},
	}, w.Jobs[2])
	require.Len(t, w.Warnings, 1)
	assert.Contains(t, w.Warnings[0], `f: the column "note" is ignored`)
}

func TestATableAsPeopleSaveIt(t *testing.T) {
	const clean = "# a comment, job, size\njob,tasks,size,duration\ncafé,2,4g+2vcores,10m\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		"\ufeff" + clean, utf16, clean + ",,,\n\n",
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, ",", ";"), strings.ReplaceAll(clean, ",", "\t"), strings.ReplaceAll(clean, ",", " , "),
		"Our jobs,,,\n\"Size\",\"Job\",\"Tasks\",\"Duration\",\n\"4 GB + 2 vcores\",\"café\",\"2.0\",\"0:10:00\",",
	} {
		assert.Equal(t, parse(t, clean), parse(t, text), text)
	}
}

func TestAnotherEncodingIsRefusedAndNotGuessed(t *testing.T) {
	_, err := workload.Parse("f", []byte("job,tasks,size,duration\r\ncaf\xe9,2,4g,10m\r\n"), resource.Standard())
	assert.EqualError(t, err, "f:2: the text is not UTF-8; save the file as UTF-8")
}

func TestAnSLSTrace(t *testing.T) {
	const trace = `{"num.nodes": 3, "num.racks": 1}
{"am.type": "mapreduce", "am.memory-mb": "2048", "job.start.ms": 5000, "job.end.ms": 95375, "job.queue.name": "q",
 "job.id": "job_1", "job.user": "ann", "job.count": 2, "job.tasks": [
  {"container.host": "/default-rack/node1", "container.start.ms": 6664, "container.end.ms": 23707, "container.priority": 7, "container.type": "map"},
  {"count": "4", "container.duration.ms": 1000, "container.memory-mb": 3072, "container.yarn.io/gpu": 1, "container.type": "reduce"}]}`
	w := parse(t, trace)
	assert.Equal(t, 3, w.Nodes)
	assert.Equal(t, []string{"f: container.host is no preference here: a task may run on any node"}, w.Warnings)
	require.Len(t, w.Jobs, 2)
	assert.Equal(t, workload.Job{
		Name: "job_1#1", Line: 2, Submit: 5 * time.Second, User: "ann", Queue: "q", AM: resource.Of(2048, 1),
		Stages: [][]workload.Tasks{
			{{Count: 1, Size: resource.Of(1024, 1), Duration: 17043 * time.Millisecond, Priority: 20}},
			{{Count: 4, Size: resource.Vector{3072, 1, 1}, Duration: time.Second, Priority: 10}},
		},
	}, w.Jobs[0])
	assert.Equal(t, w, parse(t, "["+strings.Replace(trace, "}", "},", 1)+"]"))
}

func TestATraceMayNameItsAMAndItsNodesInOtherWays(t *testing.T) {
	w := parse(t, `{"yarn.sls.am.type": "DAG", "job.tasks": [{"container.host": "/r/a", "duration.ms": 1, "container.request.delay": 1500},
		{"container.host": "/r/b", "duration.ms": 1}, {"container.host": "/r/a", "duration.ms": 1}]}`)
	assert.Equal(t, 2, w.Nodes)
	assert.Equal(t, 1500*time.Millisecond, w.Jobs[0].Stages[0][0].Delay)
}

func TestLikelySlipsGetAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"job,tasks,size,duration\netl,1,1g,1m\nETL.,1,1g,1m":            `"ETL." on line 3 is a job of its own; spell it as on line 2`,
		`{"job.tasks": [{"duration.ms": 1, "container.memory": 4096}]}`: `the field "container.memory" is ignored`,
	} {
		assert.Contains(t, strings.Join(parse(t, text).Warnings, "\n"), want)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const head, job = "title\njob,tasks,size,duration,submit,gang,every\n", `{"job.tasks": [{"duration.ms": 1}]}` + "\n"
	for text, want := range map[string]string{
		"":                                  "f:1: this is neither SLS JSON nor a CSV table",
		head:                                "f: it has no jobs",
		"job,tasks,size\n":                  `f:1: there is no column "duration"`,
		"job,tasks,size,duration,Job\n":     `f:1: there are two columns "job"`,
		head + "\na,0,1g,1m":                `f:4: tasks is "0": it must be a whole number from 1`,
		head + "a,1.000,1g,1m":              `f:3: tasks is "1.000"`,
		head + "a,NaN,1g,1m":                `f:3: tasks is "NaN"`,
		head + ",1,1g,1m":                   "f:3: job is missing",
		head + "a,1,1024,1m":                `f:3: size is "1024": the memory "1024" needs the unit`,
		head + "a,1,1g+1fpga,1m":            `f:3: size is "1g+1fpga": this cluster has no resource "fpga"`,
		head + "a,1,1g,60":                  `f:3: duration is "60": write a time with its unit`,
		head + "a,1,1g,1:30":                `f:3: duration is "1:30"`,
		head + "a,1,1g,400d":                `f:3: duration is "400d": it must be from 1ms to 365 days`,
		head + "a,1,1g,1m,-5s":              `f:3: submit is "-5s"`,
		head + "a,1,1g,1m,0,yes":            `f:3: gang is "yes"`,
		head + "a,1,1g,1m,0,,1h":            `f:3: every is "1h": it needs a number in the column repeat`,
		head + "a,1,1g,1m,0,,,x":            `f:3: "x" is beyond the last column`,
		head + "a,1,1g,1m\na,1,1g,1m,5m":    `f:4: submit is "5m": this row is a later stage of the job on line 3`,
		head + "\"a,1,1g,1m\n":              `f:3: extraneous or missing "`,
		head + "a,1e8,1g,1m\nb,1,1g,1m":     "f:4: a workload may have 100000000 tasks at most",
		job + job + "{\n\"a\": 1 // why\n}": "f:4: this is not JSON: invalid character '/'",
		job + "{\n\"a\": 1":                 "f:3: this is not JSON: unexpected end",
		job + `{"jobID": "rumen"}`:          "f:2: job.tasks is missing",
		"[\n1]":                             "f:2: expected an object",
		job + "{\"job.tasks\": [{\"duration.ms\": 1},\n{\"count\": 1}]}":   "f:3: container.duration.ms is missing",
		`{"am.type": "spark", "job.tasks": [{"duration.ms": 1}]}`:          `f:1: am.type is "spark"`,
		`{"job.tasks": [{"duration.ms": 1, "container.vcores": "two"}]}`:   `f:1: container.vcores is "two"`,
		`{"job.tasks": [{"duration.ms": 1, "container.type": "combine"}]}`: `f:1: container.type is "combine"`,
	} {
		_, err := workload.Parse("f", []byte(text), types)
		assert.ErrorContains(t, err, want, text)
	}
}
