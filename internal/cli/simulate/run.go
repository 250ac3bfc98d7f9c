package simulate

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

const (
	day = 24 * time.Hour
	// horizon is as far as virtual time goes, well within the range of a Duration.
	horizon = 150 * 365 * day
)

// epoch is the scheduler's time at 0.
var epoch = time.Unix(1e9, 0).UTC()

// world is a simulation in progress.
type world struct {
	*Setup
	sched  *fairsched.Scheduler
	now    time.Duration
	events agenda
	// jobs are indexed by their application's sequence number, less one.
	jobs   []*job
	queues map[string]*queue

	unended  int
	progress progress

	// changed is when anything last happened.
	changed time.Duration
	// patience is how long the scheduler can keep a decision to itself.
	patience time.Duration
	// audit, in tests, sees the scheduler after each step.
	audit func(*fairsched.Scheduler)
}

// Run plays the workload until every job has ended, nothing more can happen, or
// it makes no progress. The same setup gives the same result.
func (s *Setup) Run(ctx context.Context) (*Result, error) {
	return s.run(ctx, func(*fairsched.Scheduler) {})
}

func (s *Setup) run(ctx context.Context, audit func(*fairsched.Scheduler)) (*Result, error) {
	w := &world{Setup: s, queues: map[string]*queue{}, unended: len(s.Jobs), patience: s.patience(), audit: audit}
	if err := w.buildCluster(); err != nil {
		return nil, err
	}
	for i := range s.Jobs {
		j := newJob(w, i)
		w.jobs = append(w.jobs, j)
		w.at(j.Submit, nil, j.submit)
	}
	for next, more := w.next(); more && !w.goesInCircles(); next, more = w.next() {
		if next > horizon {
			return nil, errors.New("the workload would run for more than 150 years")
		}
		w.play(ctx, next)
		if err := ctx.Err(); err != nil {
			return nil, fmt.Errorf("stopped at %s of virtual time: %w", w.now.Round(time.Second), err)
		}
	}
	return w.result(), nil
}

func (w *world) buildCluster() (err error) {
	settings := w.Settings
	// No node is ever taken for dead, so none has to heartbeat.
	settings.SkipNodeMultiplier = float64(horizon) / float64(settings.HeartbeatInterval)
	if w.sched, err = fairsched.New(settings, w.Queues, epoch); err != nil {
		return err
	}
	for i := range w.Nodes {
		host := fmt.Sprint("node", i+1)
		if err := w.sched.AddNode(fairsched.NodeSpec{ID: host + ":1", Host: host, Rack: "/rack", Capacity: w.NodeSize}); err != nil {
			return err
		}
	}
	return nil
}

// patience outlasts every timeout that could end a wait.
func (s *Setup) patience() time.Duration {
	longest := max(s.Settings.WaitTimeout, s.Settings.GracePeriod, s.Settings.UpdateInterval, s.Settings.DeadlockTimeout, s.Settings.PreemptionRound)
	if timeout, _ := longestTimeout(s.Queues.RootQueue()); s.Settings.Preemption {
		longest = max(longest, timeout)
	}
	for i := range s.Jobs {
		if gang := s.Jobs[i].Gang; gang != nil {
			longest = max(longest, gang.Timeout, s.Settings.LineTimeout())
		}
	}
	return 4 * min(longest, 7*day)
}

// next returns when something may happen. The scheduler ticks for as long as an ask
// waits, so its ticks are skipped once they can no longer lead to anything.
func (w *world) next() (at time.Duration, more bool) {
	for len(w.events.due) > 0 && w.events.due[0].calledOff() {
		heap.Pop(&w.events)
	}
	if more = len(w.events.due) > 0; more {
		at = w.events.due[0].at
	}
	if wake, ok := w.sched.NextWake(); ok && w.now-w.changed <= w.patience {
		if wake := max(wake.Sub(epoch), w.now); !more || wake < at {
			return wake, true
		}
	}
	return at, more
}

// play does all that is due at one instant.
func (w *world) play(ctx context.Context, now time.Duration) {
	w.now = now
	w.sched.Advance(epoch.Add(now))
	changed := false
	for len(w.events.due) > 0 && w.events.due[0].at <= now {
		if e := heap.Pop(&w.events).(event); !e.calledOff() {
			e.do()
			w.progressed()
			changed = true
		}
	}
	for ctx.Err() == nil {
		// The scheduler's slice does not survive the calls that follow.
		decisions := slices.Clone(w.sched.Step())
		w.audit(w.sched)
		if len(decisions) == 0 {
			break
		}
		changed = true
		for i := range decisions {
			w.jobs[decisions[i].App.Seq-1].obey(&decisions[i])
		}
	}
	if changed {
		w.changed = now
		w.sample()
		w.countRound()
	}
}

// at plans something, which is dropped if off is set by then.
func (w *world) at(when time.Duration, off *bool, do func()) {
	w.events.planned++
	heap.Push(&w.events, event{at: when, order: w.events.planned, off: off, do: do})
}

type event struct {
	at    time.Duration
	order int
	off   *bool
	do    func()
}

func (e event) calledOff() bool { return e.off != nil && *e.off }

// agenda is a heap of events, by time and then by when they were planned.
type agenda struct {
	due     []event
	planned int
}

func (a *agenda) Len() int      { return len(a.due) }
func (a *agenda) Swap(i, j int) { a.due[i], a.due[j] = a.due[j], a.due[i] }
func (a *agenda) Push(e any)    { a.due = append(a.due, e.(event)) }

func (a *agenda) Less(i, j int) bool {
	x, y := &a.due[i], &a.due[j]
	return x.at < y.at || x.at == y.at && x.order < y.order
}

func (a *agenda) Pop() any {
	last := a.due[len(a.due)-1]
	a.due = a.due[:len(a.due)-1]
	return last
}
