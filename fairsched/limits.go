package fairsched

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// refreshLimits works out every queue's minimum and maximum for the partition's
// present size.
func (s *Scheduler) refreshLimits(p *partition) {
	p.limitsStale, p.sharesStale, p.steadyStale = false, true, true
	unbounded := resource.All(resource.Unbounded)
	for q := range s.root.subtree() {
		a := q.accounts[p.number]
		a.min = q.Min.In(p.capacity)
		a.max = q.Max.In(p.capacity).Max(a.min)
		if p.label != "" {
			// Hadoop lets a minimum exceed the cluster, and shows it as the share.
			// A label must not add to that for nodes that it does not have.
			a.min = a.min.Min(p.capacity)
		}
		if !q.IsParent && !mayUseLabel(q.Queue, p.label) {
			a.min, a.max = resource.Vector{}, resource.Vector{}
		}
		a.capped = a.max != unbounded
		if a.PendingContainers > 0 {
			a.touch()
		}
	}
	if p.scaleIsFarOff() {
		s.rescale(p)
	}
	s.releaseBarredPlaceholders(p)
}

// room is what a queue's maximum leaves for asks that hold no preemption claim.
func (a *account) room() resource.Vector {
	return a.max.Beyond(a.Used().Plus(a.claimed))
}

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

// usedOrClaimed is the charge that ordinary asks face.
func usedOrClaimed(q *account) resource.Vector { return q.Used().Plus(q.claimed) }

// onceVictimsAreGone is the charge that preemption claims face.
func onceVictimsAreGone(q *account) resource.Vector { return usedOrClaimed(q).Minus(q.doomed) }

func usedNow(q *account) resource.Vector { return q.Used() }

// amLimit returns how much the masters of a leaf may use: maxAMShare of its fair
// share. Of a resource in which it has no share, as with vcores under the fair
// policy, what is available stands in [FSLeafQueue].
func (a *account) amLimit(available resource.Vector) resource.Vector {
	if a.queue.MaxAMShare < 0 {
		return resource.All(resource.Unbounded)
	}
	limit := a.share
	for i := range limit {
		if limit[i] == 0 {
			limit[i] = min(available[i], a.max[i])
		}
		// The small step down keeps 0.1 × 30 from being rounded up to 4.
		limit[i] = int64(math.Ceil(float64(limit[i]) * a.queue.MaxAMShare * (1 - 1e-12)))
	}
	return limit
}

// obtainable is what stands in for a missing share when a master claims space.
// On a full cluster nothing is free, and by that measure no master could ever
// preempt; so the leaf may count on the same part of each resource as its share
// is of the memory.
func (a *account) obtainable() resource.Vector {
	p := a.part
	part := min(float64(a.share[resource.Memory])/float64(max(p.capacity[resource.Memory], 1)), 1)
	amount := p.free
	for i := range amount {
		amount[i] = max(amount[i], int64(math.Ceil(float64(p.capacity[i])*part)))
	}
	return amount
}

// admitsAM reports whether the leaf has room for one more master. own is what
// that master has claimed already.
func (a *account) admitsAM(size, available, own resource.Vector) bool {
	return size.FitsIn(a.amLimit(available).Beyond(a.AM.Plus(a.claimedAM).Minus(own)))
}

// readmitAMs lets the leaf's waiting masters try again.
func (a *account) readmitAMs() {
	if a.inAMBarred.Linked() {
		a.inAMBarred.Leave()
		a.inAMShort.Leave()
		a.barredAMs = shapeSet{}
		a.touch()
	}
}

// unbarSlot forgets what was barred under a slot that has gained a new shape.
func (p *partition) unbarSlot(slot int) {
	for leaf := range p.amBarred.All() {
		if leaf.barredAMs.has(slot) {
			leaf.readmitAMs()
		}
	}
}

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
	largestWait := a.waiting.Min(a.part.shapes.largest)
	return a.delaysClaim ||
		a.capped && (!onceVictimsAreGone(a).FitsIn(a.max) || !largestWait.FitsIn(a.room())) ||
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
		if !c.withinLimits() {
			s.dropClaim(c)
		} else if c.ask.size.FitsIn(c.reservation.held) {
			s.touchNode(c.reservation.node)
		}
	}
}

// withinLimits reports whether the claim could be served once its space is there.
func (c *claim) withinLimits() bool {
	k, charged := c.ask, usedOrClaimed
	var own resource.Vector
	if c.reservation.kind == Preemption {
		own = k.size
		charged = func(q *account) resource.Vector { return onceVictimsAreGone(q).Minus(own) }
	}
	leaf := k.account.parent
	return k.account.barringQueue(k.size, charged) == nil &&
		(k.kind != masterAsk || leaf.admitsAM(k.size, leaf.obtainable(), own))
}
