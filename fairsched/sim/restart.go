package sim

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

// restart replaces the scheduler with a new one that knows only what a store
// would have kept, and what nodes and AMs then report.
func (w *world) restart() {
	w.note("the scheduler restarts")
	old := w.sched
	w.settings.Epoch++
	w.lastReservation = 0
	var err error
	if w.sched, err = fairsched.New(w.settings, w.config, w.now); err != nil {
		w.must(err)
		return
	}
	w.sched.SetPaused(true)
	if w.lends {
		w.sched.SetExclusive(label, false)
	}
	w.containers = slices.DeleteFunc(w.containers, func(c *container) bool { return !c.started || w.app(c.app.id) == nil })
	for _, a := range w.apps {
		w.recoverApp(a, old)
	}
	for _, n := range w.nodes {
		if n.up {
			w.join(n)
		}
	}
	for _, c := range w.containers {
		c.warnedAt = time.Time{}
		w.must(w.sched.Adopt(fairsched.Grant{ID: c.id, Node: c.node.ID, Size: c.size, Label: c.label, AM: c.am}, w.start))
		if c.stopping {
			w.sched.Release(c.id)
		}
	}
	w.step()
	for _, a := range w.apps {
		wants := a.wants
		a.wants = nil
		for _, total := range wants {
			w.send(a, total)
		}
	}
	w.sched.SetPaused(false)
}

func (w *world) recoverApp(a *app, old *fairsched.Scheduler) {
	var stored *fairsched.GangState
	if state, isGang := old.GangState(a.id); isGang {
		stored = &state
	}
	spec := a.spec
	spec.Queue = a.queue
	var err error
	a.queue, err = w.sched.Recover(spec, stored)
	w.must(err)
	attempt := fairsched.AttemptID{App: a.id, Number: a.attempt}
	if view, _ := old.App(a.id); w.hasAM(a) && !view.OverAppLimit {
		w.must(w.sched.ResumeAttempt(attempt))
	} else {
		w.must(w.sched.StartAttempt(attempt, nil))
	}
}
