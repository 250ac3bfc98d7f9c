package sim

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

type action struct {
	weight int
	// A run leaves out some of the optional actions, so that the rest go
	// deeper than they could if everything were always being disturbed.
	optional bool
	do       func(*world)
}

func actions() []action {
	return []action{
		{30, false, (*world).passTime},
		{6, false, (*world).submit},
		{22, false, (*world).changeAsk},
		{12, false, (*world).allocate},
		{14, false, (*world).confirmStop},
		{1, true, (*world).finishOne},
		{3, true, (*world).submitGang},
		{4, true, (*world).cancelAsk},
		{5, true, (*world).release},
		{6, true, (*world).endByItself},
		{3, true, (*world).reportLate},
		{1, true, (*world).loseOrReturnNode},
		{1, true, (*world).resizeNode},
		{1, true, (*world).muteNode},
		{1, true, (*world).deafenNode},
		{1, true, (*world).drainNode},
		{1, true, (*world).relabelNode},
		{2, true, (*world).blacklist},
		{2, true, (*world).move},
		{1, true, (*world).reload},
		{1, true, (*world).reprioritise},
		{1, true, (*world).failAM},
		{2, true, (*world).resizeContainer},
		{1, true, (*world).withdraw},
		{1, true, (*world).restart},
	}
}

// newMix returns one run's actions, each as often as its weight.
func newMix(random *rand.Rand) (mix []int) {
	keep := random.Float64()
	for i, a := range actions() {
		if !a.optional || random.Float64() < keep+0.2 {
			mix = append(mix, slices.Repeat([]int{i}, a.weight)...)
		}
	}
	return mix
}

func (w *world) passTime() {
	w.pass(oneOf[time.Duration](w, 100, 250, 500, 500, 1000, 2500) * time.Millisecond)
	w.note("time passes")
}

func (w *world) submit()     { w.submitSpec(fairsched.AppSpec{}) }
func (w *world) submitGang() { w.submitSpec(fairsched.AppSpec{Gang: w.randomGang()}) }

func (w *world) submitSpec(spec fairsched.AppSpec) {
	if len(w.apps) >= w.maxApps {
		// The oldest is likely to be the one that the others take from.
		w.finish(w.apps[1+w.random.IntN(len(w.apps)-1)])
		w.step()
	}
	w.submitted++
	spec.ID, spec.User, spec.Queue = fairsched.AppID{Cluster: 1, Seq: w.submitted}, oneOf(w, "u", "v", "w"), oneOf(w, leafNames()...)
	if w.oneIn(3) && !w.plain || w.oneIn(8) {
		spec.AM = []fairsched.Ask{{Location: fairsched.Anywhere, Size: w.randomSize()}}
	}
	spec.Label = w.randomLabel()
	queue, err := w.sched.Submit(spec)
	w.note("submit %s of %s to %s, label %q, AM %v, gang %v: %v", spec.ID, spec.User, spec.Queue, spec.Label, spec.AM, spec.Gang, err)
	if err == nil {
		a := &app{id: spec.ID, spec: spec, queue: queue, attempt: 1}
		w.apps = append(w.apps, a)
		w.must(w.sched.StartAttempt(fairsched.AttemptID{App: a.id, Number: 1}, nil))
	}
}

func (w *world) randomLabel() string {
	if slices.ContainsFunc(w.nodes, func(n *node) bool { return n.Label != "" }) && w.oneIn(3) {
		return label
	}
	return ""
}

// hasAM reports whether anyone is there to call allocate.
func (w *world) hasAM(a *app) bool {
	return a.spec.AM == nil || slices.ContainsFunc(w.containers, func(c *container) bool { return c.app == a && c.am && c.collected && !c.stopping })
}

func (w *world) changeAsk() {
	a := pick(w, w.apps, w.hasAM)
	if a == nil {
		return
	}
	total := fairsched.Ask{
		Key:      fairsched.AskKey{Priority: int32(w.random.IntN(3))},
		Location: fairsched.Anywhere, Size: w.randomSize(), Count: oneOf(w, 1, 1, 2, 4, 8, 16), Label: w.randomLabel(),
	}
	if i := a.want(total.Key); i >= 0 && !w.oneIn(4) {
		total.Size, total.Label = a.wants[i].Size, a.wants[i].Label
	}
	var preferences []fairsched.Ask
	if w.oneIn(5) {
		total.Strict = w.oneIn(3)
		n, host, rack := pick(w, w.nodes, nil), total, total
		host.Location, rack.Location, rack.Strict = n.Host, n.Rack, total.Strict && w.oneIn(2)
		preferences = append(preferences, host, rack)
	}
	w.send(a, total, preferences...)
	if !w.oneIn(4) {
		w.step()
		w.collectAndStart(a)
	}
}

func (w *world) cancelAsk() {
	if a := pick(w, w.apps, func(a *app) bool { return len(a.wants) > 0 }); a != nil {
		total := oneOf(w, a.wants...)
		total.Count = w.random.IntN(total.Count + 1)
		w.send(a, total)
	}
}

func (w *world) send(a *app, total fairsched.Ask, preferences ...fairsched.Ask) {
	err := w.sched.UpdateAsks(a.id, append(preferences, total))
	w.note("%s asks %v, preferring %v: %v", a.id, total, preferences, err)
	switch i := a.want(total.Key); {
	case errors.Is(err, fairsched.ErrInvalidAsk):
	case err != nil:
		w.must(err)
	case i < 0:
		a.wants = append(a.wants, total)
	default:
		a.wants[i] = total
	}
}

func (w *world) allocate() {
	if a := pick(w, w.apps, nil); a != nil {
		w.collectAndStart(a)
	}
}

// collectAndStart leaves a few containers unstarted, as a slow AM would.
func (w *world) collectAndStart(a *app) {
	w.note("%s collects", a.id)
	w.collect(a)
	for _, c := range w.containers {
		if c.app == a && c.collected && !c.started && !w.oneIn(6) {
			w.startContainer(c)
		}
	}
}

func (w *world) startContainer(c *container) {
	c.started = true
	w.sched.Started(c.id)
}

func (w *world) confirmStop() {
	if c := pick(w, w.containers, func(c *container) bool { return c.stopping && !c.node.deaf }); c != nil {
		w.note("%s has stopped", c.id)
		w.exit(c)
	}
}

func (w *world) finishOne() {
	if a := pick(w, w.apps, nil); a != nil {
		w.finish(a)
	}
}

func isWorker(c *container) bool { return c.collected && !c.am }

func (w *world) release() {
	c := pick(w, w.containers, func(c *container) bool { return isWorker(c) && !c.warnedAt.IsZero() })
	if c == nil || w.oneIn(2) {
		c = pick(w, w.containers, isWorker)
	}
	if c != nil {
		w.note("%s is released", c.id)
		w.sched.Release(c.id)
		w.stop(c)
	}
}

func (w *world) endByItself() {
	if c := pick(w, w.containers, func(c *container) bool { return isWorker(c) && !c.node.deaf }); c != nil {
		w.note("%s ends", c.id)
		w.exit(c)
	}
}

func (w *world) reportLate() {
	if len(w.gone) > 0 {
		id := oneOf(w, w.gone...)
		w.note("%s is reported again", id)
		oneOf(w, w.sched.Started, w.sched.Release, w.sched.Exited)(id)
	}
}

func (w *world) loseOrReturnNode() {
	n := pick(w, w.nodes, nil)
	if !n.up {
		w.join(n)
		return
	}
	w.note("node %s is lost", n.ID)
	n.up = false
	w.sched.RemoveNode(n.ID)
	for _, c := range slices.Clone(w.containers) {
		if c.node == n && c.collected {
			w.forget(c)
		}
	}
}

func isUp(n *node) bool { return n.up }

func (w *world) resizeNode() {
	if n := pick(w, w.nodes, isUp); n != nil {
		n.Capacity = w.randomCapacity()
		timeout := oneOf(w, -1, 0, 2*time.Second)
		w.note("node %s is resized to %s with a timeout of %s", n.ID, w.settings.Types.Format(n.Capacity), timeout)
		w.must(w.sched.ResizeNode(n.ID, n.Capacity, timeout))
	}
}

func (w *world) muteNode() {
	n := pick(w, w.nodes, nil)
	n.muted = !n.muted
	w.note("node %s: muted=%t", n.ID, n.muted)
}

func (w *world) deafenNode() {
	n := pick(w, w.nodes, nil)
	n.deaf = !n.deaf
	w.note("node %s: deaf=%t", n.ID, n.deaf)
}

func (w *world) drainNode() {
	n, draining := pick(w, w.nodes, nil), w.oneIn(2)
	w.note("node %s: draining=%t", n.ID, draining)
	w.sched.SetDraining(n.ID, draining)
}

func (w *world) relabelNode() {
	n := pick(w, w.nodes, nil)
	n.Label = oneOf(w, "", label)
	w.note("node %s: label %q", n.ID, n.Label)
	w.sched.SetNodeLabel(n.ID, n.Label)
	if w.mayLend && w.oneIn(2) {
		w.lends = !w.oneIn(4)
		w.note("the label lends: %t", w.lends)
		w.sched.SetExclusive(label, !w.lends)
	}
}

func (w *world) blacklist() {
	a, n := pick(w, w.apps, w.hasAM), pick(w, w.nodes, nil)
	if a == nil {
		return
	}
	add, remove := []string{oneOf(w, n.Host, n.Host, n.Rack)}, []string(nil)
	if w.oneIn(2) {
		add, remove = nil, []string{n.Host, n.Rack}
	}
	w.note("%s blacklists %v and clears %v", a.id, add, remove)
	w.must(w.sched.UpdateBlacklist(a.id, add, remove))
}

func (w *world) move() {
	if a := pick(w, w.apps, nil); a != nil {
		queue, err := w.sched.Move(a.id, oneOf(w, leafNames()...))
		w.note("%s moves to %s: %v", a.id, queue, err)
		if err == nil {
			a.queue = queue
		}
	}
}

func (w *world) reload() {
	w.note("reload")
	w.config = w.randomConfig()
	w.sched.Reload(w.config)
}

func (w *world) reprioritise() {
	if a := pick(w, w.apps, nil); a != nil {
		priority := int32(w.random.IntN(2))
		w.note("%s has priority %d", a.id, priority)
		w.must(w.sched.SetPriority(a.id, priority))
	}
}

func (w *world) failAM() {
	if a := pick(w, w.apps, nil); a != nil {
		w.nextAttempt(a, w.oneIn(2))
	}
}

func (w *world) nextAttempt(a *app, keepContainers bool) {
	w.note("%s fails, keeping containers: %t", a.id, keepContainers)
	w.sched.EndAttempt(a.id, keepContainers)
	w.endAttempt(a, keepContainers)
	a.attempt++
	w.must(w.sched.StartAttempt(fairsched.AttemptID{App: a.id, Number: a.attempt}, []string{w.nodes[0].ID}))
}

func (w *world) resizeContainer() {
	if c := pick(w, w.containers, isWorker); c != nil {
		size := w.randomSize()
		w.note("%s is to have %s: %v", c.id, w.settings.Types.Format(size), w.sched.Resize(c.id, size))
	}
}

func (w *world) withdraw() {
	if a := pick(w, w.apps, func(a *app) bool { return a.spec.Gang != nil }); a != nil {
		count, err := w.sched.WithdrawGangMembers(a.id, "first", oneOf(w, 1, -1))
		w.note("%s withdraws %d members", a.id, count)
		w.must(err)
	}
}
