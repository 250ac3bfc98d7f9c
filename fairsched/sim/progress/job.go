package progress

import (
	"cmp"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/explain"
	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// job plays an application and its AM.
type job struct {
	*jobSpec
	id fairsched.AttemptID
	// path is its leaf, and each queue above that.
	path []*policy.Queue
	// hasAM is set from the AM's grant, and asking from its first ask.
	hasAM, asking bool
	// evicted is set once its AM has been killed to end a deadlock.
	evicted bool
	// grants counts those of the current stage. served is set once that shows that the job is
	// not overtaken, although it keeps losing its tasks.
	grants int
	served bool
	// Of the tasks of the current stage, unfinished have yet to end, and wanted to start.
	stage, unfinished, wanted int
}

type container struct {
	fairsched.Grant
	job              *job
	warned, stopping bool
	warnedAt         time.Duration
}

// waitsFor returns the size of the container that the job needs next.
func (j *job) waitsFor() resource.Vector {
	if !j.hasAM {
		return j.am
	}
	return j.stages[j.stage].size
}

func (j *job) waits() bool { return !j.hasAM || j.asking && j.wanted > 0 }

func (j *job) awaited() bool { return !j.endless && !j.served }

func (w *world) submit(spec *jobSpec) {
	w.submitted++
	j := &job{jobSpec: spec, id: fairsched.AttemptID{App: fairsched.AppID{Cluster: 1, Seq: w.submitted}}, path: w.pathTo(spec.queue), unfinished: spec.stages[0].tasks}
	app := fairsched.AppSpec{ID: j.id.App, User: cmp.Or(spec.user, "u"), Priority: spec.priority, Queue: spec.queue}
	if !spec.am.IsZero() {
		app.AM = []fairsched.Ask{{Location: fairsched.Anywhere, Size: spec.am, Label: w.label}}
	}
	if first := spec.stages[0]; spec.gang {
		app.Gang = &gangtag.Gang{Timeout: gangtag.DefaultTimeout, Groups: []gangtag.Group{{Name: "w", Count: first.tasks, Size: first.size}}}
	}
	_, err := w.sched.Submit(app)
	w.must(err)
	if !spec.endless {
		w.note("job %d arrives in %s", w.submitted, spec.queue)
	}
	w.live = append(w.live, j)
	w.startAttempt(j)
}

func (w *world) startAttempt(j *job) {
	j.id.Number++
	j.hasAM, j.asking, j.wanted = false, false, j.unfinished
	w.must(w.sched.StartAttempt(j.id, nil))
	if j.am.IsZero() {
		w.startAM(j)
	}
}

func (w *world) startAM(j *job) {
	j.hasAM = true
	attempt := j.id
	w.after(j.startUp, func() {
		if j.id == attempt {
			j.asking = true
			w.ask(j)
		}
	})
}

func (w *world) ask(j *job) {
	st := j.stages[j.stage]
	total := fairsched.Ask{Key: fairsched.AskKey{Priority: int32(j.stage)}, Location: fairsched.Anywhere, Size: st.size, Count: j.wanted}
	rows := []fairsched.Ask{total}
	if total.Location = st.host; st.host != "" {
		rows = append(rows, total)
	}
	w.must(w.sched.UpdateAsks(j.id.App, rows))
}

func (w *world) obey(d *fairsched.Decision) {
	i := slices.IndexFunc(w.live, func(j *job) bool { return j.id.App == d.App })
	if i < 0 || d.Kind == fairsched.GangChanged {
		return
	}
	if w.logging && !w.live[i].endless {
		w.note("job %d: %s #%d, <%s> on %s, AM %t %s", d.App.Seq, d.Kind, d.Container.ID, w.settings.Types.Format(d.Size), d.Node, d.AM, explain.In(w.settings.Types).Decision(*d))
	}
	if d.Kind == fairsched.Granted {
		w.collect(w.live[i])
		return
	}
	at := slices.IndexFunc(w.containers, func(c *container) bool { return c.ID == d.Container && !c.stopping })
	if at < 0 {
		return
	}
	c := w.containers[at]
	if c.warned = d.Kind == fairsched.Warned; d.Kind == fairsched.Reprieved {
		w.excuseReprieve(c)
	} else {
		w.lastHarm, c.warnedAt = w.now, w.now
	}
	if d.Kind == fairsched.Killed {
		w.result.Kills++
		if d.Cause.Ground == fairsched.Deadlock {
			w.result.DeadlockKills++
			c.job.evicted = true
		}
		w.lose(c)
	}
}

func (w *world) collect(j *job) {
	for _, g := range w.sched.Collect(j.id.App) {
		c := &container{Grant: g, job: j}
		w.demandUserCeiling(c)
		w.containers = append(w.containers, c)
		w.sched.Started(g.ID)
		w.notePayment(c)
		if g.AM {
			w.startAM(j)
			continue
		}
		j.wanted--
		w.noteGrant(j)
		w.after(j.stages[j.stage].lasts, func() {
			if !c.stopping {
				w.finishTask(c)
			}
		})
	}
}

func (w *world) finishTask(c *container) {
	j := c.job
	w.exit(c)
	if w.result.Tasks++; j.awaited() {
		w.note("job %d: #%d ends on %s", j.id.App.Seq, c.ID.ID, c.Node)
		w.lastEnd = w.now
	}
	if j.unfinished--; j.unfinished > 0 {
		return
	}
	if j.stage++; j.stage < len(j.stages) {
		j.unfinished, j.wanted, j.grants = j.stages[j.stage].tasks, j.stages[j.stage].tasks, 0
		w.ask(j)
		return
	}
	w.sched.RemoveApp(j.id.App)
	w.stopAll(j)
	w.live = slices.DeleteFunc(w.live, func(other *job) bool { return other == j })
	if w.result.Jobs++; j.endless {
		w.submit(j.jobSpec)
	} else if !j.served {
		w.awaited--
	}
}

// lose ends a container that was preempted. An AM takes its running tasks with it, and
// the next one keeps those that had finished.
func (w *world) lose(c *container) {
	j := c.job
	if c.AM {
		w.result.AMKills++
		w.sched.EndAttempt(j.id.App, false)
		w.stopAll(j)
		w.startAttempt(j)
		return
	}
	w.stop(c)
	j.wanted++
	w.ask(j)
}

func (w *world) stopAll(j *job) {
	for _, c := range w.containers {
		if c.job == j && !c.stopping {
			w.stop(c)
		}
	}
}

func (w *world) stop(c *container) {
	c.stopping = true
	w.after(stopTakes, func() { w.exit(c) })
}

func (w *world) exit(c *container) {
	w.sched.Exited(c.ID)
	if w.lastExit[c.job.queue] = w.now; c.warned {
		w.handedOver[c.Node] = handover{c.job.queue, w.now}
	}
	w.containers = slices.DeleteFunc(w.containers, func(other *container) bool { return other == c })
}
