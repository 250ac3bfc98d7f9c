// Package progress is the scheduler's second judge. The audit asks whether the
// accounting is right at each step; this asks whether the right things happen in the end.
//
// A seed gives a cluster, an allocation file and whole jobs: an AM, then stages of tasks,
// and an AM that is killed takes its tasks with it. Default settings are the commonest
// case. The judge keeps its own picture of the cluster, and takes from the scheduler only
// its decisions, its ledger and the queues' shares.
package progress

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
)

// Guarantee names one of the rules in docs/preemption.md.
type Guarantee string

// The guarantees, and what any run can break beside them.
const (
	Finishes    Guarantee = "finite work finishes"
	KillsStop   Guarantee = "kills stop"
	OwedIsGiven Guarantee = "a queue gets what it is owed"
	NoOvertake  Guarantee = "no ask is overtaken for ever"
	NoIdleSpace Guarantee = "no usable space is idle"
	Accounting  Guarantee = "the accounting is right"
)

// Result counts what one run did, so that a test can tell that each rule was put to use.
type Result struct {
	Jobs, Tasks, Kills, AMKills, DeadlockKills int
	// OwedSpells counts the times that a queue came to be owed space that could be had.
	OwedSpells int
	// QueueWaits and SeveralNodes count the steps at which the ledger had a queue-wait
	// reservation, or a preemption with victims off its node.
	QueueWaits, SeveralNodes int
}

// Add sums another run into r.
func (r *Result) Add(other Result) {
	*r = Result{
		r.Jobs + other.Jobs, r.Tasks + other.Tasks, r.Kills + other.Kills, r.AMKills + other.AMKills, r.DeadlockKills + other.DeadlockKills,
		r.OwedSpells + other.OwedSpells, r.QueueWaits + other.QueueWaits, r.SeveralNodes + other.SeveralNodes,
	}
}

// Failure is a run that broke a guarantee.
type Failure struct {
	Seed   uint64
	Broken Guarantee
	Cause  string
	site   site
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d breaks %q: %s", f.Seed%CapacitySeeds, f.Broken, f.Cause)
}

// Run plays the site of a seed. The error is a *Failure.
func Run(seed uint64) (Result, error) {
	s := newSite(seed)
	w := play(s, false)
	if w.failure == nil {
		return w.result, nil
	}
	w.failure.Seed, w.failure.site = seed, s
	return w.result, w.failure
}

// storyLines is how much of the end of a failed run is told.
const storyLines = 80

// Story tells what happened. With shrink it first leaves out the jobs that the failure does not need.
func (f *Failure) Story(shrink bool) string {
	s := f.site
	for i := len(s.jobs) - 1; shrink && i >= 0; i-- {
		fewer := s
		fewer.jobs = slices.Delete(slices.Clone(s.jobs), i, i+1)
		if failure := play(fewer, false).failure; failure != nil && failure.Broken == f.Broken {
			s = fewer
		}
	}
	w := play(s, true)
	return fmt.Sprintf("%s\n%s\n%s\n%s", w.failure.Cause, s, strings.Join(w.log[max(len(w.log)-storyLines, 0):], "\n"), w.describe())
}

func play(s site, logging bool) (w *world) {
	w = newWorld(s, logging)
	defer func() {
		if p := recover(); p != nil {
			w.fail(Accounting, "panic: %v\n%s", p, debug.Stack())
		}
	}()
	for w.failure == nil && !w.isOver() {
		w.advance()
	}
	return w
}
