package fairsched

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// reviewsAtOnce bounds the reservations and victims that one tick or step looks at again.
const reviewsAtOnce = 1000

// startReview has every reservation that could still be called off looked at
// again, unless the last review is still going on.
func (s *Scheduler) startReview() {
	if len(s.unreviewed) == 0 {
		s.unreviewed = s.ledger.Items()
	}
	s.continueReview()
}

// continueReview goes newest first, so that where too much is claimed, the claims
// that are closest to being served stay.
func (s *Scheduler) continueReview() {
	rest := len(s.unreviewed)
	for left := reviewsAtOnce; left > 0 && rest > 0; rest-- {
		r := s.unreviewed[rest-1]
		switch left -= 1 + len(r.victims); {
		case r.ended:
		case r.kind == Preemption:
			s.lookAgain(r)
		case r.kind == Wait:
			r.claims[0].awaitFreeSpace()
		case r.kind == QueueWait:
			r.under.part.waits.due.Push(&r.inDue, r)
		}
	}
	if s.unreviewed = s.unreviewed[:rest]; rest == 0 {
		s.unreviewed = nil
	}
}

// lookAgain keeps only the claims that are still owed, and of the warned victims
// only those that may still be taken and are still needed.
func (s *Scheduler) lookAgain(r *reservation) {
	if len(r.warnedVictims()) == 0 {
		return
	}
	for _, c := range slices.Backward(slices.Clone(r.claims)) {
		now := s.rights().entitlement(c.ask, c)
		if c.depth = min(c.depth, now.depth); now.ground == notOwed || !c.withinLimits() {
			s.dropClaim(c)
		}
	}
	if r.ended {
		return
	}
	for _, v := range slices.Backward(r.warnedVictims()) {
		if s.claimOn(v) == nil {
			s.unbind(v)
		}
	}
	s.spareVictims(r, true)
}

// claimOn returns a claim for which the warned victim may be taken, or nil. Once
// another victim has gone, the owner's share is not judged again: calling the
// plan off would have cost that one for nothing, and could do so again and again.
func (s *Scheduler) claimOn(v *victim) *claim {
	owner, r := v.container.account, v.reservation
	for _, c := range r.claims {
		if !s.mayTakeFrom(owner, v.container.am, c.ask, c.ground) {
			continue
		}
		taker := takerFor(c.ask, c.depth, resource.Vector{})
		if !r.allWarned() || leavesEnough(owner, taker, r.leaves) || c.ask.group != nil && !c.ask.group.gang.killsDoneBy().IsZero() {
			return c
		}
	}
	return nil
}

// leaves returns what the account would have without this reservation's victims,
// and the largest of those. Victims that others have only warned do not count, so
// a later plan cannot call off an earlier one; by the time it kills, the earlier
// victims have been told to stop, and do.
func (r *reservation) leaves(a *account) (left, largest resource.Vector) {
	left = a.present()
	for _, v := range r.victims {
		if v.state() != VictimWarned || !v.container.account.below(a) {
			continue
		}
		c := v.container
		switch am := c.account.app.master; {
		case c.am:
			left = left.Minus(c.account.present())
		case am == nil || am.victim == nil || am.victim.reservation != r:
			left = left.Minus(v.size)
		}
		largest = largest.Max(v.size)
	}
	return left, largest
}

// preemptionDue acts on the end of a grace period or on the deadline.
func (s *Scheduler) preemptionDue(r *reservation) {
	if r.node.Silent && r.allWarned() {
		// The kill would not arrive, and the claim would wait for nothing.
		s.endReservation(r)
		return
	}
	s.lookAgain(r)
	if r.ended {
		return
	}
	for _, v := range r.warnedVictims() {
		if !v.dueAt.After(s.now) {
			owner := &v.container.account.app.stall
			owner.evicted = owner.evicted || owner.deadlocked
			s.kill(v.container, s.causeOf(v))
		}
	}
	if s.armPreemption(r); !r.deadline.After(s.now) {
		s.abandon(r)
	}
}

// abandon ends a reservation whose node has not confirmed a kill in time, so
// that its claims can be planned elsewhere. The containers stay charged, and
// stay lost to their owners: nobody is taken below their share to make up.
func (s *Scheduler) abandon(r *reservation) {
	for _, v := range r.victims {
		if v.state() != VictimStopping || v.dueAt.After(s.now) {
			continue
		}
		// Kills that were ordered together are one strike.
		if n, ordered := v.container.node, v.dueAt.Add(-s.settings.KillTimeout); n.strikes == 0 || !ordered.Before(n.struckAt) {
			n.strikes, n.struckAt = n.strikes+1, s.now
		}
	}
	s.endReservation(r)
}
