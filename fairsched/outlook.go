package fairsched

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
)

// starvesAt returns when the first of the application's starvation clocks that
// are running runs out, or zero if none is running.
func (s *Scheduler) starvesAt(a *account) time.Time {
	fair, minimum := s.starvationDeadlines(a)
	if fair.After(s.now) && (!minimum.After(s.now) || fair.Before(minimum)) || minimum.IsZero() {
		return fair
	}
	return minimum
}

// starvationDeadlines takes the earlier of the application's and its leaf's for the fair
// share.
func (s *Scheduler) starvationDeadlines(a *account) (fair, minimum time.Time) {
	if !s.settings.Preemption || !a.app.running {
		return fair, minimum
	}
	leaf, timeout := a.parent, a.queue.ShareTimeout
	if timeout != policy.Never && s.belowThreshold(a, a.holding()) {
		fair = a.fairAt.Add(timeout)
	}
	if timeout != policy.Never && s.belowThreshold(leaf, a.leafHolding()) {
		fair = earlier(fair, leaf.fairAt.Add(timeout))
	}
	if timeout := a.queue.MinimumTimeout; timeout != policy.Never && leaf.belowMinimum(a.leafHolding()) {
		minimum = leaf.minAt.Add(timeout)
	}
	return fair, minimum
}

// outlook says when preemption will start for the ask, or why it will not, by
// putting the planner's own questions in the planner's order.
func (s *Scheduler) outlook(k *ask) (string, time.Time) {
	a := k.account
	if k.preemptionClaims() > 0 {
		return s.underWay(k)
	}
	fair, minimum := s.starvationDeadlines(a)
	switch at := s.starvesAt(a); {
	case a.app.stall.deadlocked:
		return s.deadlockOutlook(k), time.Time{}
	case !s.settings.Preemption:
		return "Preemption is off: yarn.scheduler.fair.preemption is false.", time.Time{}
	case k.grows != nil:
		return "Nothing is preempted to let a container grow.", time.Time{}
	case fair.IsZero() && minimum.IsZero():
		return s.notStarved(a), time.Time{}
	case a.part.utilisation() <= s.settings.UtilizationThreshold:
		return fmt.Sprintf("None while the cluster is %.0f%% used: yarn.scheduler.fair.preemption.cluster-utilization-threshold is %g.",
			100*a.part.utilisation(), s.settings.UtilizationThreshold), time.Time{}
	case s.entitlement(k, nil).ground == notOwed && at.After(s.now):
		return s.tryOut(k, at, at.Equal(fair))
	}
	return s.tryOut(k, s.now, !fair.IsZero())
}

func (s *Scheduler) underWay(k *ask) (string, time.Time) {
	var first time.Time
	for c := range k.claims.All() {
		for _, v := range c.reservation.victims {
			if v.state() == VictimWarned {
				first = earlier(first, v.dueAt)
			}
		}
	}
	if first.IsZero() {
		return "Under way: the victims have been told to stop, and their nodes have yet to confirm it.", first
	}
	return fmt.Sprintf("Under way: the victims have been warned, and the first is killed in %s.", s.timeUntil(first)), first
}

func (s *Scheduler) timeUntil(t time.Time) time.Duration {
	return (t.Sub(s.now) + time.Second - 1).Truncate(time.Second)
}

func (s *Scheduler) notStarved(a *account) string {
	switch q := a.queue; {
	case a.parent.belowMinimum(a.leafHolding()):
		return fmt.Sprintf("None: queue %s is below its minimum, but has no <minSharePreemptionTimeout>.", q.Name)
	case s.belowThreshold(a, a.holding()):
		return fmt.Sprintf("None: the application %s, but queue %s has no <fairSharePreemptionTimeout>.", s.standingInWords(a, a.holding()), q.Name)
	default:
		return fmt.Sprintf("None: the application %s, and is starved only below %.4g%% of that (<fairSharePreemptionThreshold>).",
			s.standingInWords(a, a.holding()), 100*q.ShareThreshold)
	}
}

// finds reports whether the draft could serve the ask, and leaves no trace of the search.
func (d draft) finds(k *ask) bool {
	s, round := d.s, &k.account.part.round
	gas, cursor := s.planningGas, round.cursor
	found := d.add(k)
	d.discard()
	s.planningGas, round.cursor = gas, cursor
	return found
}

func (s *Scheduler) deadlockOutlook(k *ask) string {
	if s.deadlockDraft().finds(k) {
		return "ApplicationMasters that wait for a task leave room for none. They are preempted for one application at a time, the oldest first."
	}
	return "None: no container that can end would make room, and no ApplicationMaster that may be preempted would either."
}

// tryOut drafts the plan that would be made at the given time if nothing changed until then.
func (s *Scheduler) tryOut(k *ask, at time.Time, forFairShare bool) (string, time.Time) {
	a, now := k.account, s.now
	s.now = at
	d := draft{s: s, right: s.entitlement(k, nil)}
	found := d.ground != notOwed && d.finds(k)
	s.now = now

	timeout := "<minSharePreemptionTimeout>"
	if forFairShare {
		timeout = "<fairSharePreemptionTimeout>"
	}
	switch {
	case d.ground == notOwed:
		return fmt.Sprintf("None: the application %s and its queue %s, so what it asks for would take them past their share.",
			s.standingInWords(a, a.present()), s.standingInWords(a.parent, a.parent.present())), time.Time{}
	case !found:
		return "None for now: it is starved, but no node that it may use has enough that may be taken. " +
			"A queue gives only while it is above its share, and not at all if its <allowPreemptionFrom> is false.", time.Time{}
	case at.After(now):
		return fmt.Sprintf("It starts in %s, when the %s of queue %s runs out; victims then have %s to leave.",
			s.timeUntil(at), timeout, a.queue.Name, s.settings.GracePeriod), at
	case k.group != nil:
		return "There are victims for the next member, but a gang preempts only when there are enough for all of it.", time.Time{}
	}
	return "It is about to start.", at
}
