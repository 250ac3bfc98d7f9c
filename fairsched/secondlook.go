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
		if left -= 1 + len(r.victims); r.kind == Preemption && !r.ended {
			s.lookAgain(r)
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
		if !c.withinLimits() || s.entitlement(c.ask, c) == notOwed {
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
	s.spareVictims(r)
}

// claimOn returns a claim for which the warned victim may be taken, or nil. Once
// another victim has gone, the owner's share is not judged again: calling the
// plan off would have cost that one for nothing, and could do so again and again.
func (s *Scheduler) claimOn(v *victim) *claim {
	owner, begun := v.container.account, !v.reservation.allWarned()
	for _, c := range v.reservation.claims {
		if s.mayTakeFrom(owner, v.container.am, c.ask, c.ground) && (begun || s.keepsShare(owner, c.ask.account, v.reservation.leaves)) {
			return c
		}
	}
	return nil
}

// leaves returns what the account would have without this reservation's victims.
// Those that others have only warned do not count, so a later plan cannot call
// off an earlier one; by the time it kills, the earlier victims have been told
// to stop, and do.
func (r *reservation) leaves(a *account) resource.Vector {
	left := a.present()
	for _, v := range r.victims {
		if v.state() == VictimWarned && v.container.account.below(a) {
			left = left.Minus(v.size)
		}
	}
	return left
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
	n := r.node
	for _, v := range r.victims {
		// Kills that were ordered together are one strike.
		ordered := v.dueAt.Add(-s.settings.KillTimeout)
		if v.state() == VictimStopping && !v.dueAt.After(s.now) && (n.strikes == 0 || !ordered.Before(n.struckAt)) {
			n.strikes, n.struckAt = n.strikes+1, s.now
		}
	}
	s.endReservation(r)
}
