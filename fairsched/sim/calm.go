package sim

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	calmStep = 500 * time.Millisecond
	// quietSpell outlasts every timeout that could lead to another kill.
	quietSpell = 20 * time.Second
	// patience is how long each stage of the calm may take.
	patience = 10 * time.Minute
)

// calmDown stops the faults, and demands in turn an end to kills, progress, and
// an empty ledger.
func (w *world) calmDown() {
	w.note("the faults stop")
	for _, n := range w.nodes {
		n.muted, n.deaf = false, false
		w.sched.SetDraining(n.ID, false)
		if !n.up {
			w.join(n)
		}
		w.step()
	}
	w.demandAnEndToKills()
	w.demandProgress()
	w.demandAnEmptyLedger()
}

// behave runs one round of a healthy cluster.
func (w *world) behave() {
	w.pass(calmStep)
	w.step()
	for _, a := range w.apps {
		w.collect(a)
	}
	for _, c := range slices.Clone(w.containers) {
		if c.stopping {
			w.exit(c)
		} else if c.collected {
			w.startContainer(c)
		}
	}
	w.step()
}

// demandAnEndToKills keeps demand steady: nothing ends, and whatever is killed is
// asked for again.
func (w *world) demandAnEndToKills() {
	giveUp, quietSince := w.now.Add(patience), w.now
	for w.failure == "" && w.now.Sub(quietSince) < quietSpell {
		live := slices.DeleteFunc(slices.Clone(w.containers), func(c *container) bool { return c.stopping || !c.collected })
		harm := w.result.Decisions[fairsched.Killed] + w.result.Decisions[fairsched.Warned]
		w.behave()
		if harm != w.result.Decisions[fairsched.Killed]+w.result.Decisions[fairsched.Warned] {
			quietSince = w.now
		}
		for _, c := range live {
			if c.stopping && w.app(c.app.id) != nil {
				w.askAgain(c)
				w.step()
			}
		}
		if w.now.After(giveUp) {
			w.fail("with steady demand, containers are still being warned or killed after %s", patience)
		}
	}
	w.demandNoIdleRoom()
}

func (w *world) askAgain(c *container) {
	if c.am {
		w.nextAttempt(c.app, true)
	} else if i := c.app.want(c.key); i >= 0 {
		total := c.app.wants[i]
		total.Count++
		w.send(c.app, total)
	}
}

// demandNoIdleRoom catches an ask that was parked and never woken.
func (w *world) demandNoIdleRoom() {
	for _, a := range w.apps {
		for _, reason := range w.sched.Why(a.id) {
			if reason.Code == fairsched.ReasonScheduling {
				w.fail("%s waits for %s although there is room and no limit", a.id, w.settings.Types.Format(reason.Need))
			}
		}
	}
}

// demandProgress lets every task end. An application finishes when all it still
// wants is something that it can never have.
func (w *world) demandProgress() {
	w.note("tasks start to end")
	for giveUp := w.now.Add(patience); w.failure == "" && len(w.apps) > 0; {
		w.behave()
		w.demandNoIdleRoom()
		for _, c := range slices.Clone(w.containers) {
			if isWorker(c) {
				w.exit(c)
			}
		}
		w.step()
		if a := pick(w, w.apps, w.isDone); a != nil {
			w.finish(a)
			w.step()
		}
		if w.now.After(giveUp) {
			w.fail("no progress: %s still waits: %+v", w.apps[0].id, w.sched.Why(w.apps[0].id))
		}
	}
}

func (w *world) isDone(a *app) bool {
	// AMs that fill the cluster can block each other for good. Nothing in a
	// scheduler can mend that, so it counts as hopeless too.
	onlyAMs := w.sched.Cluster().Placeholders.IsZero() && !slices.ContainsFunc(w.containers, func(c *container) bool { return !c.am })
	return !slices.ContainsFunc(w.sched.Why(a.id), func(r fairsched.Reason) bool { return !w.isHopeless(r, onlyAMs) })
}

func (w *world) isHopeless(r fairsched.Reason, onlyAMs bool) bool {
	switch r.Code {
	case fairsched.ReasonLabel, fairsched.ReasonNodeTooSmall, fairsched.ReasonGangMismatch:
		return true
	case fairsched.ReasonQueueAppLimit, fairsched.ReasonUserAppLimit, fairsched.ReasonPreempting, fairsched.ReasonLocalityDelay:
		return false
	}
	return onlyAMs
}

// demandAnEmptyLedger checks that nothing is left, and that the space is really
// there to be had.
func (w *world) demandAnEmptyLedger() {
	if w.failure != "" {
		return
	}
	w.behave()
	if cluster := w.sched.Cluster(); cluster.Usage != (fairsched.Usage{}) || cluster.Free != cluster.Capacity || len(w.sched.Reservations()) > 0 {
		w.fail("with every application gone, the cluster shows %+v", cluster)
	}
	w.config = w.openConfig()
	w.sched.Reload(w.config)
	want := 0
	for _, n := range w.nodes {
		n.Label = ""
		w.sched.SetNodeLabel(n.ID, "")
		if room := n.Capacity[resource.Memory] / gigabyte; w.settings.MemoryOnly {
			want += int(room)
		} else {
			want += int(min(room, n.Capacity[resource.VCores]))
		}
	}
	last := &app{id: fairsched.AppID{Cluster: 2}, queue: "root.last"}
	w.apps = append(w.apps, last)
	_, err := w.sched.Submit(fairsched.AppSpec{ID: last.id, User: "u", Queue: last.queue})
	w.must(err)
	w.must(w.sched.StartAttempt(fairsched.AttemptID{App: last.id, Number: 1}, nil))
	w.send(last, fairsched.Ask{Location: fairsched.Anywhere, Size: resource.Of(gigabyte, 1), Count: 1000})
	if w.step(); len(w.containers) != want {
		w.fail("a last application got %d containers, and the nodes have room for %d", len(w.containers), want)
	}
}
