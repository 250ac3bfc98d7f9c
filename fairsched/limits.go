package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// refreshLimits works out every queue's minimum and maximum for the partition's
// present size.
func (s *Scheduler) refreshLimits(p *partition) {
	p.limitsStale, p.sharesStale = false, true
	unbounded := resource.All(resource.Unbounded)
	for q := range s.root.subtree() {
		a := q.accounts[p.number]
		a.min, a.max = q.Rules.Limits(p.label, p.capacity)
		if !q.IsParent && !q.MayUse(p.label) {
			a.min, a.max = resource.Vector{}, resource.Vector{}
		}
		a.capped = a.max != unbounded
		s.changes.noteQueue(q)
		if a.PendingContainers > 0 {
			a.touch()
		}
	}
	p.root.steadyShare = p.capacity
	s.divide(p.root, true)
	if p.scaleIsFarOff() {
		s.rescale(p)
	}
	s.releaseBarredPlaceholders(p)
}

// room is what a queue's maximum leaves for asks that hold no claim.
func (a *account) room() resource.Vector { return a.max.Beyond(promised(a)) }

// barringQueue returns the lowest queue above the account whose maximum does not
// leave room for size on top of what charged says it holds, or nil.
func (a *account) barringQueue(size resource.Vector, charged func(*account) resource.Vector) *account {
	for q := a.parent; q != nil; q = q.parent {
		if q.capped && !size.FitsIn(q.max.Beyond(charged(q))) {
			return q
		}
	}
	return nil
}

// promised is the charge that ordinary asks face.
func promised(q *account) resource.Vector { return usedOrClaimed(q).Plus(q.waiting) }

// usedOrClaimed is the charge that the claims of wait reservations face.
func usedOrClaimed(q *account) resource.Vector { return q.Used().Plus(q.claimed) }

// onceVictimsAreGone is the charge that preemption claims face.
func onceVictimsAreGone(q *account) resource.Vector { return usedOrClaimed(q).Minus(q.doomed) }

func usedNow(q *account) resource.Vector { return q.Used() }

// firstExcess returns the first resource of which need has more than room, or -1.
func firstExcess(need, room resource.Vector) int {
	for i := range need {
		if need[i] > room[i] {
			return i
		}
	}
	return -1
}

// mayBarClaims reports whether the queue's limits are close enough to matter to
// a claim below it. It goes by totals, which spares a walk of the claims at each
// change to a queue that has claimed right up to its maximum.
func (a *account) mayBarClaims() bool {
	var largestWait resource.Vector
	if a.waits > a.queueWaits {
		largestWait = a.part.shapes.largest
	}
	return a.delaysClaim || a.gatherer != nil && !a.gatherer.size.FitsIn(a.max) ||
		a.capped && (!onceVictimsAreGone(a).FitsIn(a.max) || !largestWait.FitsIn(a.max.Beyond(usedOrClaimed(a)))) ||
		a.amClaims > 0 && !a.queue.IsParent && !a.AM.Plus(a.claimedAM).Plus(largestWait).FitsIn(a.amLimit(a.obtainable()))
}

// suspectAMClaims marks the leaves whose AM limit may bar a claim.
func (a *account) suspectAMClaims() {
	if a.amClaims == 0 {
		return
	}
	for _, child := range a.queue.children {
		child.accounts[a.part.number].suspectAMClaims()
	}
	if !a.queue.IsParent && a.mayBarClaims() {
		a.part.suspects.Push(&a.inSuspects, a)
	}
}

// checkSuspect ends the claims below a queue that a limit now bars, newest
// first, and has those served that were only waiting for room under one.
func (s *Scheduler) checkSuspect(a *account) {
	a.inSuspects.Leave()
	a.delaysClaim = false
	if a.claims == 0 {
		return
	}
	for _, child := range a.queue.children {
		s.checkSuspect(child.accounts[a.part.number])
	}
	for c := range a.claimList.Backward() {
		switch r := c.reservation; {
		case !c.withinLimits():
			s.dropClaim(c)
		case c.ask.size.FitsIn(r.held):
			s.touchNode(r.node)
		}
	}
}

// withinLimits reports whether the claim could be served once its space is there.
func (c *claim) withinLimits() bool {
	k, leaf := c.ask, c.ask.account.parent
	switch c.reservation.kind {
	case QueueWait:
		return k.couldGatherUnderLimits()
	case Wait:
		hasRoom := k.account.barringQueue(k.size, usedOrClaimed) == nil || c.reservation.hasYielded && k.couldGatherUnderLimits()
		return hasRoom && (k.kind != AMAsk || k.barringAMLimit() == nil)
	}
	others := func(q *account) resource.Vector { return onceVictimsAreGone(q).Minus(k.size) }
	return k.account.barringQueue(k.size, others) == nil && (k.kind != AMAsk || leaf.withinAMShare(k.size, k.otherAMs(leaf)))
}
