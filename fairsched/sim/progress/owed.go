package progress

import (
	"maps"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// debts has the leaves that are owed space which could be had, by name.
type debts map[string]*debt

type debt struct {
	// planBy is when the leaf must have claims for all that it has been owed since
	// unplanned, and is zero while it has. payBy is when it must have more than had.
	unplanned, planBy, payBy, timeout time.Duration
	had                               int64
	// worked leaves out the AMs that wait for a task, as the threshold does.
	worked int64
	// share is what the debt was reckoned by. A new one starts the clocks again.
	share resource.Vector
}

// margin is the stated one: two update intervals, and the time that a victim takes to stop.
func (w *world) margin() time.Duration { return 2*w.settings.UpdateInterval + stopTakes }

func (w *world) noteDebts(p *picture) {
	// A bound on each round makes a queue wait for the others' turns.
	if !w.settings.Preemption || w.bounds != nil && w.settings.PreemptionPerRound < 1 {
		return
	}
	timeouts := map[string]time.Duration{}
	for _, j := range w.live {
		if timeout, owed := p.isOwed(j); owed {
			timeouts[j.queue] = max(timeouts[j.queue], timeout)
		}
	}
	maps.DeleteFunc(w.debts, func(name string, d *debt) bool {
		_, unplanned := timeouts[name]
		leaf := p.queues[name]
		return leaf == nil || leaf.share != d.share || !unplanned && !p.preemptsElsewhere(leaf)
	})
	for name, timeout := range timeouts {
		if w.debts[name] == nil {
			w.result.OwedSpells++
			w.debts[name] = &debt{had: -1, share: p.queues[name].share}
		}
		d := w.debts[name]
		if d.planBy == 0 || timeout < d.timeout {
			d.unplanned = w.now
		}
		d.timeout, d.planBy = timeout, d.unplanned+timeout+w.margin()
	}
	for name, d := range w.debts {
		if _, unplanned := timeouts[name]; !unplanned {
			d.planBy = 0
		}
		leaf := p.queues[name]
		has, works := leaf.used[resource.Memory], leaf.used.Minus(leaf.stalled)[resource.Memory]
		if has != d.had || works > d.worked {
			var longest time.Duration
			for _, timeout := range []time.Duration{leaf.settings.ShareTimeout, leaf.settings.MinimumTimeout} {
				if timeout != policy.Never {
					longest = max(longest, timeout)
				}
			}
			d.had, d.payBy = has, w.now+longest+w.settings.GracePeriod+w.margin()
		}
		d.worked = works
	}
}

// preemptsElsewhere reports whether the leaf has a claim on other queues' containers.
func (p *picture) preemptsElsewhere(leaf *queue) bool {
	name := leaf.settings.Name
	return slices.ContainsFunc(p.ledger, func(r fairsched.ReservationView) bool {
		return slices.ContainsFunc(r.Claims, func(c fairsched.ClaimView) bool { return p.job(c.App).queue == name }) &&
			slices.ContainsFunc(p.containers, func(c *container) bool {
				return c.job.queue != name && slices.ContainsFunc(r.Victims, func(v fairsched.VictimView) bool { return v.Container == c.ID })
			})
	})
}

// excuseReprieve starts the grace period again for the leaves that may have lost a victim
// because its own side of the tree has shrunk since the warning, and can no longer spare it.
func (w *world) excuseReprieve(victim *container) {
	side := victim.job.path[len(victim.job.path)-2].Name
	for name, d := range w.debts {
		for leaf, at := range w.lastExit {
			if leaf != name && at >= victim.warnedAt && contains(side, leaf) {
				d.had = -1
			}
		}
	}
}

type handover struct {
	from string
	at   time.Duration
}

// notePayment counts a container that takes the place of another leaf's victim. The leaf's
// total does not show that if one of its own containers ends in the same instant.
func (w *world) notePayment(c *container) {
	last, found := w.handedOver[c.Node]
	if d := w.debts[c.job.queue]; d != nil && found && last.at == w.now && last.from != c.job.queue {
		d.had = -1
	}
}

func (w *world) demandPayment() {
	if len(w.debts) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(w.debts)) {
		switch d := w.debts[name]; {
		case d.planBy > 0 && w.now > d.planBy:
			w.fail(OwedIsGiven, "%s has been starved for its whole timeout, and there are victims, but no plan", name)
		case w.now > d.payBy:
			w.fail(OwedIsGiven, "%s has been starved for its whole timeout and the grace period, and has been given nothing", name)
		}
	}
}

// isOwed reports whether the job's leaf is owed its next container, beyond what it has
// claimed, and could have it from holders that no setting protects.
func (p *picture) isOwed(j *job) (timeout time.Duration, owed bool) {
	if !j.waits() {
		return 0, false
	}
	leaf, size := p.queues[j.queue], j.waitsFor()
	has := leaf.used.Plus(leaf.claimed)
	working := has.Minus(leaf.stalled)
	switch {
	case p.partOf(leaf, has.Plus(size)) > 1 || !p.isFull():
		return 0, false
	case p.belowMinimum(leaf, working):
		timeout = leaf.settings.MinimumTimeout
	case p.partOf(leaf, working) < leaf.settings.ShareThreshold && leaf.settings.ShareTimeout != policy.Never:
		timeout = leaf.settings.ShareTimeout
	default:
		return 0, false
	}
	unclaimed := j.wanted
	if !j.hasAM {
		unclaimed = 1
	}
	var reserved resource.Vector
	for _, r := range p.ledger {
		for _, claim := range r.Claims {
			if r.Kind == fairsched.Preemption && claim.App == j.id.App {
				unclaimed -= claim.Count
			} else if claim.App == j.id.App {
				reserved = reserved.Plus(claim.Size)
			}
		}
	}
	dying := slices.ContainsFunc(p.containers, func(c *container) bool { return c.job == j && c.AM && c.warned })
	if unclaimed <= 0 || dying || !p.mayAsk(j) || !j.hasAM && (!p.withinAMShare(leaf, size) || j.evicted || p.amsWait(j)) {
		return 0, false
	}
	return timeout, slices.ContainsFunc(p.nodes, func(n fairsched.NodeSpec) bool { return p.hasVictims(leaf, size, reserved, n.ID) })
}

func (p *picture) isFull() bool {
	for i, total := range p.capacity() {
		if total > 0 && float64(p.running[i])/float64(total) > p.settings.UtilizationThreshold {
			return true
		}
	}
	return false
}

// partOf returns the amount over the queue's share: in memory, or under a drf parent in
// the amount's dominant resource.
func (p *picture) partOf(q *queue, amount resource.Vector) float64 {
	by, highest := resource.Memory, 0.0
	for i, total := range p.capacity() {
		if part := float64(amount[i]) / float64(max(total, 1)); q.parent != nil && q.parent.settings.AllResources && part > highest {
			by, highest = i, part
		}
	}
	return float64(amount[by]) / max(float64(q.share[by]), 1e-9)
}

// hasVictims takes tasks, oldest first, until the node and then each queue above the leaf
// has room. own is what the job has reserved. It may miss a way, and so asks less than the scheduler gives.
func (p *picture) hasVictims(leaf *queue, size, own resource.Vector, node string) bool {
	lost, taken := map[*queue]resource.Vector{}, map[*container]bool{}
	takeUntil := func(lack resource.Vector, suits func(*container) bool) bool {
		for _, c := range p.containers {
			if c.Size.Min(lack).IsZero() || taken[c] || !suits(c) || !p.mayTake(c, leaf, size, lost) {
				continue
			}
			lack, taken[c] = lack.Beyond(c.Size), true
			for q := p.queues[c.job.queue]; q != nil; q = q.parent {
				lost[q] = lost[q].Plus(c.Size)
			}
		}
		return lack.IsZero()
	}
	if !takeUntil(size.Beyond(p.free[node]), func(c *container) bool { return c.Node == node }) {
		return false
	}
	for q := leaf; q != nil; q = q.parent {
		needed := q.used.Plus(q.claimed).Plus(size)
		if !needed.FitsIn(q.max) && needed.Minus(q.leaving).FitsIn(q.max) {
			// The room is on its way.
			return false
		}
		if others := q.reserved.Minus(own); !others.IsZero() && !needed.Plus(others).FitsIn(q.max) {
			// A live reservation holds the room.
			return false
		}
		lack := needed.Minus(lost[q]).Beyond(q.max)
		if !takeUntil(lack, func(c *container) bool { return contains(q.settings.Name, c.job.queue) }) {
			return false
		}
	}
	return len(taken) > 0
}

func (p *picture) mayTake(c *container, leaf *queue, size resource.Vector, lost map[*queue]resource.Vector) bool {
	owner := p.queues[c.job.queue]
	if c.AM || c.warned || c.stopping || owner == leaf || !owner.settings.Preemptable {
		return false
	}
	side := leaf
	for !contains(side.parent.settings.Name, c.job.queue) {
		side = side.parent
	}
	if p.partOf(side, side.used.Plus(side.claimed).Plus(size).Min(side.max)) > 1 {
		return false
	}
	claimantHas := p.partOf(leaf, leaf.used.Plus(leaf.claimed).Minus(leaf.stalled))
	for q := owner; q != side.parent; q = q.parent {
		before := q.used.Minus(q.leaving).Minus(lost[q])
		left := before.Minus(c.Size)
		staysAhead := p.partOf(q, before) > 1 && (claimantHas == 0 || !left.FitsIn(q.ams) && p.partOf(q, left.Beyond(q.stalled)) > claimantHas)
		if q == owner && q.settings.DeadZone > 0 && p.load(q, before) <= (1+q.settings.DeadZone)*p.load(q, q.min) {
			return false
		}
		if p.belowMinimum(q, left) || p.partOf(q, before) < 1 || p.partOf(q, left) < 1 && !staysAhead {
			return false
		}
	}
	return true
}
