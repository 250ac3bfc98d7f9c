package progress

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	// longestPause is how long the awaited jobs may go without the end of a task. It covers
	// a wait reservation that doubles several times, and a gang that holds the line.
	longestPause = 3 * time.Hour
	// quietSpell outlasts every timeout that could lead to another kill, and killsStopBy
	// is when it must have come.
	quietSpell  = 6 * time.Minute
	killsStopBy = 2 * time.Hour
)

// isOver reports whether the run has shown what its kind of demand is for.
func (w *world) isOver() bool {
	if w.demand == steady {
		if w.now > killsStopBy {
			w.fail(KillsStop, "containers are still being warned or killed, after %d kills", w.result.Kills)
		}
		return w.now-max(w.lastArrival, w.lastHarm) > quietSpell
	}
	if w.awaited == 0 || w.demand == stream && w.now-max(w.lastArrival, w.lastEnd) > quietSpell && w.now%time.Minute == 0 && w.allExceedTheirShares() {
		return true
	}
	if w.now-max(w.lastArrival, w.lastEnd) <= longestPause {
		return false
	}
	if !w.protectedAMsHoldAll() && !w.othersMayHaveMoreAMs() && (w.demand == finite || !w.allExceedTheirShares()) {
		first := w.live[slices.IndexFunc(w.live, (*job).awaited)]
		w.fail(map[demand]Guarantee{finite: Finishes, stream: NoOvertake}[w.demand], "%d jobs such as %d have finished no task for %s", w.awaited, first.id.App.Seq, longestPause)
	}
	return true
}

// allExceedTheirShares reports whether no awaited job has a share to count on. A queue with
// none gets only what others leave. And with preemption on, a job that needs more than its
// queue's share for one task, or for its gang, may lose whatever it gathers or runs to starved
// queues, for as long as they keep coming.
func (w *world) allExceedTheirShares() bool {
	p := w.picture()
	hasShare := func(j *job) bool {
		st, leaf := j.stages[j.stage], p.queues[j.queue]
		need := st.size
		if j.gang && j.stage == 0 {
			need = need.Times(st.tasks)
		}
		within := p.fitsAMShareAlone(j)
		for q := leaf; q != nil; q = q.parent {
			within = within && p.partOf(q, need.Plus(j.am)) <= 1
		}
		return within || !w.settings.Preemption && leaf.share[resource.Memory] > 0
	}
	return !slices.ContainsFunc(w.live, func(j *job) bool {
		// The AM of a job that has no share, or keeps being preempted, can keep a later job of
		// its queue under a limit.
		behind := func(other *job) bool {
			return !j.hasAM && other.hasAM && other.queue == j.queue && !other.endless && (other.served || !hasShare(other))
		}
		return j.awaited() && hasShare(j) && !slices.ContainsFunc(w.live, behind)
	})
}

// othersMayHaveMoreAMs reports whether an awaited job's AM is beyond its own queue's limit,
// beside a stream whose maxAMShare lets it keep more AMs than that would leave room for.
func (w *world) othersMayHaveMoreAMs() bool {
	p := w.picture()
	return w.bounds == nil && slices.ContainsFunc(w.live, func(j *job) bool { return j.endless && j.path[0].MaxAMShare != 0.5 }) &&
		slices.ContainsFunc(w.live, func(j *job) bool { return j.awaited() && !j.hasAM && !p.fitsAMShareAlone(j) })
}

func (p *picture) fitsAMShareAlone(j *job) bool {
	return p.withinAMShare(&queue{settings: j.path[0], share: p.queues[j.queue].share}, j.am)
}

// protectedAMsHoldAll reports whether there may be a deadlock that a setting forbids the
// scheduler to end: an AM that may not be preempted has no task.
func (w *world) protectedAMsHoldAll() bool {
	return slices.ContainsFunc(w.containers, func(am *container) bool {
		idle := !slices.ContainsFunc(w.containers, func(c *container) bool { return c.job == am.job && !c.AM })
		return idle && am.job.waits() && (!w.settings.PreemptAMs || !am.job.path[0].Preemptable)
	})
}

// noteGrant is for a task. An endless stream of starved queues may preempt the same job again
// and again, so beside one it is enough that the job keeps getting containers.
func (w *world) noteGrant(j *job) {
	if j.grants++; w.demand != stream || !j.awaited() {
		return
	}
	if w.lastEnd = w.now; j.grants > 2*j.stages[j.stage].tasks+10 {
		j.served = true
		w.awaited--
	}
}
