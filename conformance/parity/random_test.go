//go:build conformance

package parity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// randomFile writes allocation files that Hadoop loads and reads as its manual says.
type randomFile struct {
	*rand.Rand
	text strings.Builder
	// homes are queues to submit to: leaves, and new names below parents.
	homes []string
	// byDefault is the file's default policy.
	byDefault string
}

func testRandomTrees(t *testing.T, tw twins, from, to uint64) {
	var submitted, placed int
	defer func() {
		t.Logf("%d of %d applications were placed", placed, submitted)
		assert.GreaterOrEqual(t, placed, submitted/2, "with few applications placed, few shares are compared")
	}()
	for seed := from; seed < to; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &randomFile{Rand: rand.New(rand.NewPCG(seed, 0))}
			text := r.generate()
			submissions := r.submissions(r.homes)
			defer func() {
				if t.Failed() {
					t.Logf("submissions: %v\n%s", submissions, text)
				}
			}()
			tw.load(t, text, text)
			tw.submit(t, submissions)
			submitted, placed = submitted+len(submissions), placed+len(tw.hadoop.apps)
			tw.compare(t)
		})
	}
}

func (r *randomFile) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

// maybe writes an element in that many cases out of a hundred.
func (r *randomFile) maybe(percent int, tag string, value any) {
	if r.IntN(100) < percent {
		fmt.Fprintf(&r.text, "<%s>%v</%[1]s>", tag, value)
	}
}

func (r *randomFile) generate() string {
	r.byDefault = r.pick("fair", "drf")
	r.maybe(100, "defaultQueueSchedulingPolicy", r.byDefault)
	r.maybe(15, "queueMaxAppsDefault", 2+r.IntN(6))
	r.maybe(15, "userMaxAppsDefault", 1+r.IntN(3))
	r.maybe(15, "queueMaxResourcesDefault", r.maximum())
	r.text.WriteString("\n<user name=\"ann\">")
	r.maybe(25, "maxRunningApps", 1+r.IntN(2))
	r.text.WriteString("</user>")
	r.queue("root", "root", 0, "drf")
	return file(r.text.String())
}

func (r *randomFile) queue(name, fullName string, depth int, parentPolicy string) {
	isParent := depth == 0 || depth < 4 && r.IntN(100) < 50-10*depth
	kind := map[bool]string{true: ` type="parent"`}[isParent]
	fmt.Fprintf(&r.text, "\n%s<queue name=%q%s>", strings.Repeat("  ", depth), name, kind)

	policy := r.pick("fair", parentPolicy, parentPolicy, parentPolicy)
	if !isParent {
		policy = r.pick(policy, policy, "fifo")
	}
	if policy != r.byDefault {
		r.maybe(100, "schedulingPolicy", policy)
	}
	r.maybe(60, "weight", r.pick("0", "0.1", "0.5", "2", "2.5", "3", "7", "40", fmt.Sprintf("%.3f", 10*r.Float64())))
	r.maybe(35, "minResources", r.amounts(3))
	r.maybe(35, "maxResources", r.maximum())
	r.maybe(20, "maxRunningApps", r.IntN(5))
	r.maybe(15, "maxContainerAllocation", r.amounts(8))
	r.maybe(10, "allowPreemptionFrom", r.pick("true", "false"))
	if isParent {
		r.maybe(30, "maxChildResources", r.maximum())
		for i := range r.IntN(4) + max(2-depth, 0) {
			child := string(rune('a' + i))
			r.queue(child, fullName+"."+child, depth+1, policy)
		}
		// Where the default policy may not nest, Hadoop rejects the application.
		r.homes = append(r.homes, fullName+r.pick(".new", ".new", ".deep.new"))
	} else {
		r.homes = append(r.homes, fullName, fullName)
	}
	r.text.WriteString("</queue>")
}

// amounts returns up to 1/part of the cluster, in any absolute spelling.
func (r *randomFile) amounts(part int) string {
	memory, vcores, gpus := r.IntN(clusterMB/part+1), r.IntN(clusterVCores/part+1), r.IntN(clusterGPUs/part+1)
	return r.pick(
		fmt.Sprintf("%d mb, %d vcores", memory, vcores),
		fmt.Sprintf("%dvcores %dMB", vcores, memory),
		fmt.Sprintf("vcores=%d, memory-mb=%d", vcores, memory),
		fmt.Sprintf("memory-mb=%d, vcores=%d, %s=%d", memory, vcores, gpu, gpus),
	)
}

func (r *randomFile) maximum() string {
	return r.pick(
		r.amounts(1), r.amounts(1), r.amounts(1),
		fmt.Sprintf("%.1f%%", 120*r.Float64()),
		fmt.Sprintf("%d%% cpu, %d%% memory", r.IntN(101), r.IntN(101)),
		fmt.Sprintf("memory-mb=%d%%, %s=%d%%", r.IntN(101), gpu, r.IntN(101)),
	)
}

func (r *randomFile) submissions(queues []string) []submission {
	submissions := make([]submission, 1+r.IntN(8))
	for i := range submissions {
		submissions[i] = submission{user: r.pick("ann", "bob", "cy.d"), queue: r.pick(queues...)}
	}
	return submissions
}
