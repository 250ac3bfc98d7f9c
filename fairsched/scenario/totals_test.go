package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// checkBooks runs after every step.
func (w *world) checkBooks() {
	if violations := w.scheduler.Audit(); len(violations) > 0 {
		failf("audit: %s", strings.Join(violations, "; "))
	}
	w.checkTotals()
	w.checkLedger()
	w.checkWarnings()
	for _, e := range w.always {
		w.require(e)
	}
}

func (w *world) same(what string, got, want resource.Vector) {
	if got != want {
		failf("%s is %s, and should be %s", what, w.settings.Types.Format(got), w.settings.Types.Format(want))
	}
}

func (w *world) checkTotals() {
	var reserved resource.Vector
	for _, n := range w.nodes {
		view, _ := w.scheduler.Node(n.ID)
		w.same("the usage of "+n.Host, view.Running, w.occupied(func(c *container) bool { return c.node == n }))
		w.same("the sum of the parts of "+n.Host, view.Running.Plus(view.Held).Plus(view.Free), n.Capacity)
		if view.Overcommitted == w.counted(view.Running).FitsIn(n.Capacity) {
			failf("%s is wrong about being overcommitted: %+v", n.Host, view)
		}
		reserved = reserved.Plus(view.Reserved)
	}
	cluster, root := w.scheduler.Cluster(), w.scheduler.Queues()
	w.same("the cluster's usage", cluster.Allocated, w.occupied(func(*container) bool { return true }))
	w.same("the cluster's reserved total", cluster.Reserved, reserved)
	w.same("the total being preempted", cluster.Preempting.Min(w.victims()), w.victims())
	if root.Usage != cluster.Usage {
		failf("root has %+v and the cluster %+v", root.Usage, cluster.Usage)
	}
	eachQueue(root, func(q *fairsched.QueueView) {
		for _, amount := range []resource.Vector{q.Allocated, q.Placeholders, q.Reserved, q.Pending, q.AM, q.Preempting, q.Share, q.SteadyShare} {
			if amount.HasNegative() {
				failf("%s has a negative amount: %+v", q.Settings.Name, q)
			}
		}
	})
}

// victims sums the containers that are surely being preempted. One that its
// AM gave up after a warning may count as well.
func (w *world) victims() resource.Vector {
	return w.occupied(func(c *container) bool { return c.killed || !c.warnedAt.IsZero() })
}

func eachQueue(q *fairsched.QueueView, visit func(*fairsched.QueueView)) {
	visit(q)
	for _, child := range q.Children {
		eachQueue(child, visit)
	}
}

func (w *world) checkLedger() {
	for _, r := range w.scheduler.Reservations() {
		orphan := slices.ContainsFunc(r.Claims, func(c fairsched.ClaimView) bool { return w.apps[c.App.Seq-1].outcome != live })
		if orphan || len(r.Claims) == 0 || r.Deadline.Before(w.now) {
			failf("a reservation has no live owner, or no deadline ahead: %+v", r)
		}
		if r.Kind == fairsched.Preemption {
			var sum resource.Vector
			for _, victim := range r.Victims {
				sum = sum.Plus(w.container(victim.Container).size)
			}
			w.same(fmt.Sprintf("the size of reservation %d", r.ID), r.Size, sum)
		}
	}
}

// checkWarnings compares each PreemptionMessage with the decisions so far.
func (w *world) checkWarnings() {
	for _, a := range w.apps {
		message := w.scheduler.Warned(a.attempt.App)
		for _, c := range w.containersOf(a, running) {
			if slices.Contains(message, c.id) == c.warnedAt.IsZero() {
				failf("the warnings of %s are %v, which is wrong about %v", a.name, message, c.id)
			}
		}
	}
}

// drain finishes everything, and checks that nothing is left or lost.
func (w *world) drain() {
	w.note("the drain check")
	w.always = nil
	for _, a := range w.apps {
		if a.outcome == live {
			w.end(a, finished)
			w.settle()
		}
	}
	for _, n := range w.nodes {
		n.silent, n.holdsStops = false, false
		w.setDraining(n, false)
	}
	w.waitUntil(w.nextReport)

	eachQueue(w.scheduler.Queues(), func(q *fairsched.QueueView) {
		if q.Usage != (fairsched.Usage{}) {
			failf("%s is left with %+v", q.Settings.Name, q.Usage)
		}
	})
	if left := w.scheduler.Reservations(); len(left) > 0 {
		failf("the ledger is left with %+v", left)
	}
	for _, n := range w.nodes {
		view, _ := w.scheduler.Node(n.ID)
		w.same("the free space of "+n.Host, view.Free, n.Capacity)
	}
	w.fill()
}

func (w *world) fill() {
	if w.properties != nil {
		w.openEverything()
	}
	w.submit("Filler", []string{"queue=filler"})
	a := w.app("Filler")
	for _, n := range w.nodes {
		size := n.Capacity
		size[resource.Memory] -= size[resource.Memory] % w.settings.Increment[resource.Memory]
		k := a.wantOf(n.Host, size)
		k.hosts, k.strict, k.label = []string{n.Host}, true, n.Label
		w.send(a, k, 1)
		if w.settle(); k.count > 0 {
			failf("a new application cannot fill %s: %v", n.Host, w.scheduler.Why(a.attempt.App))
		}
	}
}

func (w *world) counted(amount resource.Vector) resource.Vector {
	if w.settings.MemoryOnly {
		amount[resource.VCores] = 0
	}
	return amount
}
