package cluster

import (
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// tally keeps a queue's Counts up to date, so that no report walks applications.
type tally struct {
	model.Counts
	name   string
	parent *tally
	// unfinished counts each user's applications that have not ended.
	unfinished map[string]int
	// holders are the remembered applications and the tallies directly below.
	holders int
}

// column is the one of Counts' five states that an application is counted in.
type column uint8

const (
	uncounted column = iota
	pending
	running
	completed
	failed
	killed
)

func (a *app) column() column {
	switch {
	case a.state == model.AppFinished:
		return completed
	case a.state == model.AppFailed:
		return failed
	case a.state == model.AppKilled:
		return killed
	case len(a.attempts) > 0 && a.current().served:
		return running
	}
	return pending
}

// count adds n applications of a user to a column, here and in every ancestor.
func (t *tally) count(user string, col column, n int) {
	for ; t != nil && col != uncounted; t = t.parent {
		t.Submitted += n
		*[...]*int{pending: &t.Pending, running: &t.Running, completed: &t.Completed, failed: &t.Failed, killed: &t.Killed}[col] += n
		if col == pending || col == running {
			if t.unfinished[user] += n; t.unfinished[user] == 0 {
				delete(t.unfinished, user)
			}
			t.ActiveUsers = len(t.unfinished)
		}
	}
}

// recount moves an application to the column that it now belongs in.
func (c *Cluster) recount(a *app) {
	if col := a.column(); col != a.counted {
		a.tally.count(a.user, a.counted, -1)
		a.tally.count(a.user, col, 1)
		a.counted = col
	}
}

func (c *Cluster) enterQueue(a *app, queue string) {
	from := a.tally
	a.queue, a.tally = queue, c.holdTally(queue)
	from.count(a.user, a.counted, -1)
	a.tally.count(a.user, a.counted, 1)
	c.releaseTally(from)
}

func (c *Cluster) holdTally(queue string) *tally {
	t := c.tallies[queue]
	if t == nil {
		t = &tally{name: queue, unfinished: map[string]int{}}
		if dot := strings.LastIndexByte(queue, '.'); dot >= 0 {
			t.parent = c.holdTally(queue[:dot])
		}
		c.tallies[queue] = t
	}
	t.holders++
	return t
}

// releaseTally drops the counts of a queue made at run time along with the last
// application that remembers it.
func (c *Cluster) releaseTally(t *tally) {
	if t == nil {
		return
	}
	if t.holders--; t.holders > 0 {
		return
	}
	if q, exists := c.sched.Queue(t.name); !exists || q.Dynamic {
		delete(c.tallies, t.name)
		c.releaseTally(t.parent)
	}
}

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

// meter integrates what an application holds over time.
type meter struct {
	totals model.Totals
	held   resource.Vector
	since  time.Time
	// seconds is kept apart from totals so that fractions are not lost.
	seconds [resource.MaxTypes]float64
}

func (m *meter) add(now time.Time, change resource.Vector) {
	if now != m.since {
		m.seconds, m.since = m.secondsAt(now), now
	}
	m.held = m.held.Plus(change)
}

func (m *meter) secondsAt(now time.Time) [resource.MaxTypes]float64 {
	seconds, elapsed := m.seconds, max(now.Sub(m.since).Seconds(), 0)
	for i, amount := range m.held {
		seconds[i] += float64(amount) * elapsed
	}
	return seconds
}

// credit adds what earlier attempts used before a restart.
func (m *meter) credit(used *model.Totals) {
	for i, seconds := range used.Seconds {
		m.seconds[i] += float64(seconds)
	}
	m.totals.PreemptedSeconds = m.totals.PreemptedSeconds.Plus(used.PreemptedSeconds)
}

// backdate counts an adopted container from when it was made.
func (m *meter) backdate(ct *container, now time.Time) {
	for i, amount := range ct.Size {
		m.seconds[i] += float64(amount) * now.Sub(ct.Created).Seconds()
	}
}

// preempted returns the work that is lost with the container.
func (m *meter) preempted(ct *container, now time.Time) (seconds resource.Vector) {
	for i, amount := range ct.Size {
		seconds[i] = int64(float64(amount) * now.Sub(ct.Created).Seconds())
	}
	m.totals.Preempted, m.totals.PreemptedSeconds = m.totals.Preempted.Plus(ct.Size), m.totals.PreemptedSeconds.Plus(seconds)
	if ct.am {
		m.totals.PreemptedAMs++
	} else {
		m.totals.PreemptedTasks++
	}
	return seconds
}

func (m *meter) read(now time.Time) model.Totals {
	totals := m.totals
	for i, seconds := range m.secondsAt(now) {
		totals.Seconds[i] = int64(seconds)
	}
	return totals
}
