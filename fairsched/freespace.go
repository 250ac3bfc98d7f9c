package fairsched

import "github.com/fairisle/fairisle/fairsched/resource"

// Space that comes free can save victims that have only been warned. But where their
// claimant is owed more than that, it must not: they would be warned again at once, and a
// queue whose own tasks keep ending would never see a grace period through.

// serveClaimElsewhere gives space that has come free to a claim whose victims
// are only warned, which saves them, or to a wait claim that awaits it.
func (s *Scheduler) serveClaimElsewhere(p *partition) bool {
	if !p.gained || p.root.claims == 0 {
		p.gained = false
		return false
	}
	for _, shapes := range p.shapes.slots[:] {
		for _, sh := range shapes {
			if sh.claims.Len() > 0 && p.index.hasRoom(sh.size) && s.serveOneOf(sh) {
				return true
			}
		}
	}
	p.gained = false
	return false
}

func (s *Scheduler) serveOneOf(sh *shape) bool {
	for c := range sh.claims.Backward() {
		k, claims := c.ask, c.ask.claims.Len()
		// Victims are worth more than locality.
		own, limit := k.size, offRack
		if c.reservation.kind == Wait {
			own, limit = resource.Vector{}, s.currentReach(k)
		}
		others := func(q *account) resource.Vector { return usedOrClaimed(q).Minus(own) }
		if !c.reservation.allWarned() || k.account.barringQueue(k.size, others) != nil || !c.withinLimits() {
			continue
		}
		keepClaim := c.reservation.kind == Preemption && s.isOwedMore(k)
		if c.reservation.kind == Preemption && !keepClaim && s.leafIsOwedMore(k) {
			continue
		}
		if n := k.nodeWithin(limit, toPlace); n != nil {
			if s.grant(k, n); !keepClaim && k.claims.Len() == claims && c.inAsk.Linked() {
				s.handOn(c)
				s.dropClaim(c)
			}
			return true
		}
	}
	return false
}

// isOwedMore reports whether the ask could claim one more unit than it has.
func (s *Scheduler) isOwedMore(k *ask) bool {
	return k.group == nil && k.pending > k.preemptionClaims() &&
		k.account.barringQueue(k.size, onceVictimsAreGone) == nil && s.rights().entitlement(k, nil).ground != notOwed
}

// leafIsOwedMore reports whether other asks of the leaf could, and may take free space the
// ordinary way.
func (s *Scheduler) leafIsOwedMore(k *ask) bool {
	leaf := k.account.parent
	return k.group == nil && leaf.PendingContainers > leaf.claims-leaf.waits &&
		k.account.barringQueue(k.size, promised) == nil && s.rights().entitlement(k, nil).depth > toShare
}

// mostSuccessors bounds the applications that are asked whether they want a claim.
const mostSuccessors = 64

// handOn is for a claim whose ask has just been served from free space. To a preemption
// reservation it adds a claim for another application of the leaf, if that is still owed.
func (s *Scheduler) handOn(c *claim) {
	if c.reservation.kind != Preemption || c.ask.group != nil {
		return
	}
	r, size, leaf, left := c.reservation, c.ask.size, c.ask.account.parent, mostSuccessors
	leafHas := leaf.present().Plus(leaf.claimed).Minus(size)
	for a := range leaf.apps.All() {
		if left--; left < 0 {
			return
		}
		for _, k := range a.app.unspentAsks() {
			if a == c.ask.account || k.account != a || k.grows != nil || !k.ordinary() || !a.app.running || k.preemptionClaims() >= k.pending ||
				k.kind == AMAsk && !k.mayPreemptForAM() || !k.size.FitsIn(size.Plus(r.surplus()).Plus(r.node.free())) || !k.mayUse(r.node) {
				continue
			}
			if why := s.rights().rightOf(a, a.present().Plus(a.claimed), leafHas, k.size); why.depth > toShare {
				if waiting := k.waitClaim(r.node); waiting != nil {
					s.dropClaim(waiting)
				}
				s.addClaim(r, k, right{why.ground, min(why.depth, c.depth)})
				return
			}
		}
	}
}
