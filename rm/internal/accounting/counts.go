// Package accounting keeps running totals of applications and containers, for each
// queue and each application, so that no report has to walk them. Nothing in it is safe
// for concurrent use.
package accounting

import (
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
	allocated Rate
	// changed holds each tally at most once.
	changed []*tally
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
	owner  *Queues
	parent *tally
	// unfinished counts each user's applications that have not ended.
	unfinished map[string]int
	// holders are the remembered applications and the tallies directly below.
	holders          int
	changed, dropped bool
}

func (t *tally) note() {
	if !t.changed {
		t.changed, t.owner.changed = true, append(t.owner.changed, t)
	}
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
		t.note()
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
		t = &tally{name: queue, owner: q, unfinished: map[string]int{}}
		if dot := strings.LastIndexByte(queue, '.'); dot >= 0 {
			t.parent = q.hold(queue[:dot])
		}
		q.tallies[queue] = t
		t.note()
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
		t.dropped = true
		t.note()
		q.release(t.parent)
	}
}

// Allocated counts a container that was handed to the application.
func (q *Queues) Allocated(a *App, now time.Time) {
	q.allocated.Add(now)
	for t := a.queue; t != nil; t = t.parent {
		t.note()
		t.ContainersAllocated++
	}
}

// Released counts a container that the application no longer has.
func (a *App) Released() {
	for t := a.queue; t != nil; t = t.parent {
		t.note()
		t.ContainersReleased++
	}
}

// Preempted counts a container of that size, with the work that was lost.
func (a *App) Preempted(size, lostSeconds resource.Vector) {
	for t := a.queue; t != nil; t = t.parent {
		t.note()
		t.ContainersPreempted++
		t.Preempted, t.PreemptedSeconds = t.Preempted.Plus(size), t.PreemptedSeconds.Plus(lostSeconds)
	}
}

// Changed reports whether TakeChanges has anything to tell.
func (q *Queues) Changed() bool { return len(q.changed) > 0 }

// TakeChanges passes on, in order, the counts that have changed since the last call. They
// are nil for a queue that no longer has any, and must not be kept.
func (q *Queues) TakeChanges(set func(queue string, counts *model.Counts)) {
	for _, t := range q.changed {
		if t.changed = false; t.dropped {
			set(t.name, nil)
		} else {
			set(t.name, &t.Counts)
		}
	}
	clear(q.changed)
	q.changed = q.changed[:0]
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

// AllocationRate counts the containers that are handed over.
func (q *Queues) AllocationRate() Rate { return q.allocated }

// Rate counts events in the current second and in the one before it.
type Rate struct{ second, current, previous int64 }

// Add counts an event.
func (r *Rate) Add(now time.Time) {
	if now.Unix() != r.second {
		*r = Rate{second: now.Unix(), previous: r.LastSecond(now)}
	}
	r.current++
}

// LastSecond counts the events of the last whole second.
func (r *Rate) LastSecond(now time.Time) int64 {
	switch now.Unix() - r.second {
	case 0:
		return r.previous
	case 1:
		return r.current
	}
	return 0
}
