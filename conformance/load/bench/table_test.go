//go:build conformance

package bench

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/fairisle/fairisle/conformance/internal/product"
)

type measure int

const (
	baseCPU measure = iota
	baseWall
	largeCPU
	largeWall
	quietBeats
	racingBeats
	askTime
	peakMemory
	startTime
)

// advantage says how many times better one figure is than another.
func (m measure) advantage(one, other float64) float64 {
	if m == askTime || m == peakMemory || m == startTime {
		return other / one
	}
	return one / other
}

// row is a line of the table.
type row struct {
	measure     measure
	title, unit string
	// target is how many times better Fairisle is meant to be, if there is one.
	target float64
	// against names the only rival that counts.
	against string
}

var rows = []row{
	{measure: baseCPU, title: "Containers per CPU second", target: 10},
	{measure: baseWall, title: "Containers per second"},
	{measure: largeCPU, title: "Containers per CPU second, large workload", target: 10},
	{measure: largeCPU, title: "The same, against FairScheduler alone", target: 20, against: fair.name},
	{measure: largeWall, title: "Containers per second, large workload"},
	{measure: quietBeats, title: "Quiet heartbeats per CPU second", target: 3},
	{measure: racingBeats, title: "The same, sent back to back"},
	{measure: askTime, title: "From ask to container on an idle cluster, median", unit: " ms", target: 5},
	{measure: peakMemory, title: "Peak resident memory, Hadoop with a 1 GB heap", unit: " MB", target: 8},
	{measure: startTime, title: "From process start to serving, median", unit: " s", target: 20},
}

// column is one contender's results. What could not be measured is absent.
type column struct {
	name    string
	figures map[measure]float64
	windows []window
	notes   []string
}

// record keeps a figure, unless a better one has been taken.
func (c *column) record(m measure, value float64) {
	if old, taken := c.figures[m]; !taken || m.advantage(value, old) > 1 {
		c.figures[m] = value
	}
}

func (c *column) note(run string, err error) {
	first, _, _ := strings.Cut(err.Error(), "\n")
	c.notes = append(c.notes, fmt.Sprintf("- %s, in the %s run: %.200s.\n", c.name, run, first))
}

// table writes Markdown. Fairisle's column is the last.
func table(columns []*column) string {
	head, rule, body, notes := "| Measure |", "|---|", "", ""
	for _, c := range columns {
		head, rule, notes = head+" "+c.name+" |", rule+"--:|", notes+strings.Join(c.notes, "")
	}
	for _, r := range rows {
		body += r.line(columns)
	}
	if notes != "" {
		notes = "\n" + notes
	}
	return head + " Times better than the better Hadoop | Target |\n" + rule + "--:|--:|\n" + body + notes
}

func (r row) line(columns []*column) string {
	cells := []string{r.title}
	for _, c := range columns {
		cell := "-"
		if value, ok := c.figures[r.measure]; ok && (r.against == "" || c.name == r.against || c.name == fairisle.name) {
			cell = number(value) + r.unit
		}
		cells = append(cells, cell)
	}
	shown, target := "-", ""
	ratio, known := r.ratio(columns)
	if known {
		shown = fmt.Sprintf("%.1f", math.Floor(ratio*10)/10) // Never up to a target.
	}
	if r.target > 0 {
		target = fmt.Sprint(r.target)
		if known && ratio < r.target {
			target += ", missed"
		}
	}
	return "| " + strings.Join(append(cells, shown, target), " | ") + " |\n"
}

// ratio says how many times better Fairisle is than the best rival that has a figure.
func (r row) ratio(columns []*column) (least float64, known bool) {
	ours := columns[len(columns)-1].figures[r.measure]
	least = math.Inf(1)
	for _, rival := range columns[:len(columns)-1] {
		theirs := rival.figures[r.measure]
		if ours == 0 || theirs == 0 || (r.against != "" && rival.name != r.against) {
			continue
		}
		least, known = min(least, r.measure.advantage(ours, theirs)), true
	}
	return least, known
}

// number keeps three digits, or all before the point.
func number(value float64) string {
	if value < 100 {
		return fmt.Sprintf("%.3g", value)
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", value)
}

func describeMachine(t testing.TB) string {
	memory, err := megabytes("/proc/meminfo", "MemTotal")
	require.NoError(t, err)
	loadAverage, _, _ := strings.Cut(read("/proc/loadavg"), " ")
	return fmt.Sprintf("Machine: %d cores of %s, %.0f GB, Linux %s, %s; load average %s before the run.",
		runtime.NumCPU(), field("/proc/cpuinfo", "model name"), memory/1024, strings.TrimSpace(read("/proc/sys/kernel/osrelease")),
		runtime.Version(), loadAverage)
}

func describeHadoop(t testing.TB) string {
	java, err := exec.Command(product.PlainJava(t), "--version").Output()
	require.NoError(t, err)
	version, _, _ := strings.Cut(string(java), "\n")
	return fmt.Sprintf("Hadoop %s on %s.", hadoopVersion, version)
}

// method says what a reader needs to judge the table.
func method(machine string, columns []*column) string {
	var elapsed, others, compiling float64
	for _, c := range columns {
		for _, w := range c.windows {
			elapsed, others = elapsed+w.Elapsed.Seconds(), others+w.cpu.others().Seconds()
			compiling = max(compiling, w.cpu.compiling())
		}
	}
	text := fmt.Sprintf("%s\nWhile figures were taken, other work used %.2f cores, and the JVM's compilers at most %.0f%% of Hadoop's CPU time.",
		machine, others/max(elapsed, 1), 100*compiling)
	if *scale != 1 || *warmUp != 0 || *length != 0 || *handlers != defaultHandlers {
		text += fmt.Sprintf("\nNot the standard run: scale %g, warm-up %s, length %s, %d handlers.", *scale, warmUpOf(fair), measuredLength(), *handlers)
	}
	return text
}

func TestTheTableJudgesAgainstTheBetterHadoop(t *testing.T) {
	broken := &column{name: capacity.name, figures: map[measure]float64{baseCPU: 8000, largeCPU: 4000, askTime: 3}}
	broken.record(baseCPU, 7000)
	broken.record(askTime, 2)
	broken.note("memory", errors.New("it ran out of heap\nand more"))
	text := table([]*column{
		{name: fair.name, figures: map[measure]float64{baseCPU: 5000, largeCPU: 1000, askTime: 200, peakMemory: 1200}},
		broken,
		{name: fairisle.name, figures: map[measure]float64{baseCPU: 79990, largeCPU: 40000, askTime: 0.25, peakMemory: 100, startTime: 0.02}},
	})
	for _, line := range []string{
		"| Containers per CPU second | 5,000 | 8,000 | 79,990 | 9.9 | 10, missed |",
		"| Containers per CPU second, large workload | 1,000 | 4,000 | 40,000 | 10.0 | 10 |",
		"| The same, against FairScheduler alone | 1,000 | - | 40,000 | 40.0 | 20 |",
		"| From ask to container on an idle cluster, median | 200 ms | 2 ms | 0.25 ms | 8.0 | 5 |",
		"| Peak resident memory, Hadoop with a 1 GB heap | 1,200 MB | - | 100 MB | 12.0 | 8 |",
		"| From process start to serving, median | - | - | 0.02 s | - | 20 |",
		"- CapacityScheduler, in the memory run: it ran out of heap.",
	} {
		assert.Contains(t, text, line+"\n")
	}
}
