//go:build conformance

package capacity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// job is one application, played on both sides.
type job struct {
	// queue and label are those asked for, until the job runs.
	user, queue, label string
	priority           int32
	// am is zero for an unmanaged AM.
	am, task resource.Vector

	// An application is nil on a side that rejected it.
	apps [2]*play.App
}

func (j *job) String() string {
	return fmt.Sprintf("%s in %s (label %q, priority %d, AM %v, tasks %v)", j.user, j.queue, j.label, j.priority, j.am[:2], j.task[:2])
}

const (
	rejected = "is rejected"
	waits    = "waits in "
	runs     = "runs in "
)

func (tw *twins) submit(t *testing.T, j *job) {
	tw.jobs = append(tw.jobs, j)
	for i, s := range tw.sides {
		j.apps[i] = s.submit(t, play.AppSpec{User: j.user, Queue: j.queue, AM: j.am, Edit: func(c *yarnpb.ApplicationSubmissionContext) {
			c.Priority = yarnconv.PriorityPB(j.priority)
			if j.label != "" {
				c.NodeLabelExpression = new(j.label)
			}
		}})
	}
}

// fates says what has become of a job's AM on each side.
func (tw *twins) fates(t *testing.T, j *job) [2]string {
	fates := [2]string{rejected, rejected}
	for i, s := range tw.sides {
		if j.apps[i] == nil {
			continue
		}
		s.settle(t)
		report := s.report(t, j.apps[i])
		if fates[i] = waits + report.GetQueue(); report.GetAppResourceUsage().GetNumUsedContainers() > 0 {
			fates[i] = runs + report.GetQueue()
		}
	}
	return fates
}

// start submits a job, requires the same fate on both sides and returns it. A job that does not run is ended.
func (tw *twins) start(t *testing.T, j *job) (fate string) {
	tw.submit(t, j)
	agree(t, j.String(), func() []string {
		fates := tw.fates(t, j)
		switch {
		case fates[hadoop] == fates[ours], tw.isUsersFirstAM(t, j, fates):
			fate = fates[hadoop]
		case tw.isAMAtUserLimit(t, j, fates):
			fate = fates[ours]
		default:
			return []string{fmt.Sprintf("on Hadoop it %s, on Fairisle it %s", fates[hadoop], fates[ours])}
		}
		return nil
	})
	t.Logf("%s %s", j, fate)
	if !isRunning(fate) {
		tw.kill(t, j)
		return fate
	}
	var labels [2]string
	for i, s := range tw.sides {
		require.NoError(t, j.apps[i].Register(s.Context()))
		labels[i] = s.labelOf(j.apps[i].Launch().Node.ID)
	}
	require.Equal(t, labels[hadoop], labels[ours], "the label of the AM's node")
	j.queue, j.label = fate[len(runs):], labels[ours]
	return fate
}

// isUsersFirstAM reports whether the fates differ because Fairisle starts each user's first AM in a
// queue, even above the user's AM limit.
func (tw *twins) isUsersFirstAM(t *testing.T, j *job, fates [2]string) bool {
	leaf, waiting := strings.CutPrefix(fates[hadoop], waits)
	if !waiting || fates[ours] != runs+leaf ||
		!strings.Contains(tw.sides[hadoop].report(t, j.apps[hadoop]).GetDiagnostics(), "User's AM resource limit exceeded") {
		return false
	}
	launch := j.apps[ours].Launch()
	return launch != nil && !slices.ContainsFunc(tw.jobs, func(other *job) bool {
		return other != j && other.user == j.user && other.queue == leaf && other.label == tw.sides[ours].labelOf(launch.Node.ID)
	})
}

// isAMAtUserLimit reports whether the fates differ because the AM is the one container that Hadoop
// grants to a user who is exactly at the user limit.
func (tw *twins) isAMAtUserLimit(t *testing.T, j *job, fates [2]string) bool {
	leaf, waiting := strings.CutPrefix(fates[ours], waits)
	if !waiting || fates[hadoop] != runs+leaf || j.apps[hadoop].Launch() == nil {
		return false
	}
	before, s := *tw, tw.sides[hadoop]
	before.jobs = slices.DeleteFunc(slices.Clone(tw.jobs), func(other *job) bool { return other == j })
	return before.atUserLimit(&job{user: j.user, queue: leaf, label: s.labelOf(j.apps[hadoop].Launch().Node.ID)}, s.tree(t))
}

func isRunning(fate string) bool { return strings.HasPrefix(fate, runs) }

// ask sets how many more tasks a job wants on one side.
func (tw *twins) ask(t *testing.T, j *job, on, count int) {
	j.apps[on].Ask(play.Ask{Size: j.task, Count: count})
	tw.sides[on].call(t, j.apps[on])
}

// tasks returns the containers that a job holds on one side, without its AM.
func (j *job) tasks(on int) []play.Container {
	return slices.DeleteFunc(j.apps[on].State().Running, func(c play.Container) bool { return c.Released })
}

func (tw *twins) releaseLast(t *testing.T, j *job, on int) {
	tasks := j.tasks(on)
	require.NotEmpty(t, tasks)
	j.apps[on].Release(tasks[len(tasks)-1].ID)
	tw.sides[on].call(t, j.apps[on])
}

// collect lets both schedulers place, and the jobs fetch what they were granted.
func (tw *twins) collect(t *testing.T) {
	for i, s := range tw.sides {
		s.settle(t)
		for _, j := range tw.jobs {
			if j.apps[i].Launch() != nil {
				s.call(t, j.apps[i])
			}
		}
	}
}

// holding counts a job's tasks on one side by label and size.
func (tw *twins) holding(j *job, on int) string {
	counts := map[string]int{}
	for _, c := range j.tasks(on) {
		counts[fmt.Sprintf("%v on %q", c.Size[:2], tw.sides[on].labelOf(c.Node))]++
	}
	return fmt.Sprint(counts)
}

func (tw *twins) placementDifferences() (found []string) {
	for _, j := range tw.jobs {
		if theirs, mine := tw.holding(j, hadoop), tw.holding(j, ours); theirs != mine {
			found = append(found, fmt.Sprintf("%s: Hadoop %s, Fairisle %s", j, theirs, mine))
		}
	}
	return found
}
