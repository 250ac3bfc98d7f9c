// Package accounting keeps running totals of applications and containers, for each
// queue and each application, so that no report has to walk them. Nothing in it is safe
// for concurrent use.
package accounting

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Queues holds the counts of every queue that has had an application.
type Queues struct {
	tallies map[string]*tally
	// declared reports whether a queue is in the allocation file.
	declared  func(queue string) bool
	allocated rate
}

// NewQueues returns empty counts. Those of a queue that is not declared are dropped
// with the last application that remembers it.
func NewQueues(declared func(queue string) bool) *Queues {
	return &Queues{tallies: map[string]*tally{}, declared: declared}
}

// tally is the counts of one queue and all below it.
type tally struct {
	model.Counts
	name   string
	parent *tally
	// unfinished counts each user's applications that have not ended.
	unfinished map[string]int
	// holders are the remembered applications and the tallies directly below.
	holders int
}

// App is an application's place in the counts. The zero value is in no queue.
type App struct {
	queue *tally
	stage Stage
}

// Stage is the one of Counts' five states that an application is counted in.
type Stage uint8

// The stages.
const (
	uncounted Stage = iota
	Pending
	Running
	Completed
	Failed
	Killed
)

// count adds n applications of a user to a Stage, here and in every ancestor.
func (t *tally) count(user string, col Stage, n int) {
	for ; t != nil && col != uncounted; t = t.parent {
		t.Submitted += n
		*[...]*int{Pending: &t.Pending, Running: &t.Running, Completed: &t.Completed, Failed: &t.Failed, Killed: &t.Killed}[col] += n
		if col == Pending || col == Running {
			if t.unfinished[user] += n; t.unfinished[user] == 0 {
				delete(t.unfinished, user)
			}
			t.ActiveUsers = len(t.unfinished)
		}
	}
}

// SetStage moves an application to the stage that it now belongs in.
func (a *App) SetStage(user string, stage Stage) {
	if stage != a.stage {
		a.queue.count(user, a.stage, -1)
		a.queue.count(user, stage, 1)
		a.stage = stage
	}
}

// Enter puts an application in a queue, and takes it out of the one that it was in.
func (q *Queues) Enter(a *App, user, queue string) {
	from := a.queue
	a.queue = q.hold(queue)
	from.count(user, a.stage, -1)
	a.queue.count(user, a.stage, 1)
	q.release(from)
}

// Forget leaves the application in the counts, but it no longer keeps them alive.
func (q *Queues) Forget(a *App) { q.release(a.queue) }

func (q *Queues) hold(queue string) *tally {
	t := q.tallies[queue]
	if t == nil {
		t = &tally{name: queue, unfinished: map[string]int{}}
		if dot := strings.LastIndexByte(queue, '.'); dot >= 0 {
			t.parent = q.hold(queue[:dot])
		}
		q.tallies[queue] = t
	}
	t.holders++
	return t
}

func (q *Queues) release(t *tally) {
	if t == nil {
		return
	}
	if t.holders--; t.holders == 0 && !q.declared(t.name) {
		delete(q.tallies, t.name)
		q.release(t.parent)
	}
}

// Allocated counts a container that was handed to the application.
func (q *Queues) Allocated(a *App, now time.Time) {
	q.allocated.add(now)
	for t := a.queue; t != nil; t = t.parent {
		t.ContainersAllocated++
	}
}

// Released counts a container that the application no longer has.
func (a *App) Released() {
	for t := a.queue; t != nil; t = t.parent {
		t.ContainersReleased++
	}
}

// Preempted counts a container of that size, with the work that was lost.
func (a *App) Preempted(size, lostSeconds resource.Vector) {
	for t := a.queue; t != nil; t = t.parent {
		t.ContainersPreempted++
		t.Preempted, t.PreemptedSeconds = t.Preempted.Plus(size), t.PreemptedSeconds.Plus(lostSeconds)
	}
}

// Names lists, in no order, the queues that have counts.
func (q *Queues) Names() []string {
	return slices.AppendSeq(make([]string, 0, len(q.tallies)), maps.Keys(q.tallies))
}

// Of returns the counts of a queue, by its full name, if it has any.
func (q *Queues) Of(queue string) (model.Counts, bool) {
	if t := q.tallies[queue]; t != nil {
		return t.Counts, true
	}
	return model.Counts{}, false
}

// Unfinished counts a user's applications that have not ended.
func (q *Queues) Unfinished(user string) int {
	if root := q.tallies["root"]; root != nil {
		return root.unfinished[user]
	}
	return 0
}

// AllocatedPerSecond counts the containers of the last whole second.
func (q *Queues) AllocatedPerSecond(now time.Time) int64 { return q.allocated.lastSecond(now) }

// rate counts events in the current second and in the one before it.
type rate struct{ second, current, previous int64 }

func (r *rate) add(now time.Time) {
	if now.Unix() != r.second {
		*r = rate{second: now.Unix(), previous: r.lastSecond(now)}
	}
	r.current++
}

func (r *rate) lastSecond(now time.Time) int64 {
	switch now.Unix() - r.second {
	case 0:
		return r.previous
	case 1:
		return r.current
	}
	return 0
}
