package fairsched

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// A preemption reservation's size changes only in bind and unbind, together with
// its victims, and its topUp only in balance.

// victim is a container's entry in a preemption reservation. It outlives the
// container, whose space the reservation then holds or has served.
type victim struct {
	id          ContainerID
	size        resource.Vector
	reservation *reservation
	node        string
	// container is nil once it has been released.
	container *container
	// dueAt ends the grace period of a warned victim, and the node's time to
	// confirm for a stopping one.
	dueAt time.Time
	// compared is how many nodes the search that chose it looked at.
	compared int
}

func (v *victim) state() VictimState {
	switch {
	case v.container == nil:
		return VictimReleased
	case v.container.state == stopping:
		return VictimStopping
	}
	return VictimWarned
}

// elsewhere reports whether the victim is off its reservation's node.
func (v *victim) elsewhere() bool { return v.node != v.reservation.node.ID }

// count adds the victim to its reservation's size, or takes it out.
func (v *victim) count(sign int) {
	total := &v.reservation.size
	if v.elsewhere() {
		total = &v.reservation.elsewhere
	}
	shift(total, &v.size, sign)
}

// allWarned reports whether the reservation can still end at no cost.
func (r *reservation) allWarned() bool {
	return !slices.ContainsFunc(r.victims, func(v *victim) bool { return v.state() != VictimWarned })
}

func (r *reservation) warnedVictims() (warned []*victim) {
	for _, v := range r.victims {
		if v.state() == VictimWarned {
			warned = append(warned, v)
		}
	}
	return warned
}

// need is what the reservation's claims, served and waiting, come to.
func (r *reservation) need() resource.Vector {
	need := r.served
	for _, c := range r.claims {
		need = need.Plus(c.ask.size)
	}
	return need
}

// surplus is what it has beyond that.
func (r *reservation) surplus() resource.Vector { return r.size.Plus(r.topUp).Minus(r.need()) }

// bind makes a container a victim. One that its master has not yet heard of is
// simply taken back.
func (s *Scheduler) bind(r *reservation, c *container, compared int) {
	v := &victim{id: c.id, size: *c.size, reservation: r, node: c.node.ID, container: c, dueAt: s.now.Add(s.settings.GracePeriod), compared: compared}
	r.victims = append(r.victims, v)
	v.count(+1)
	s.change(c, func() { c.victim = v })
	if c.state == uncollected {
		s.takeBack(c)
	} else {
		s.warn(c)
	}
}

// unbind reprieves a warned victim. The caller makes good the loss with balance.
func (s *Scheduler) unbind(v *victim) {
	r := v.reservation
	r.victims = without(r.victims, v)
	v.count(-1)
	s.letGo(v)
}

// letGo cuts a container loose from its reservation. It is reprieved unless it
// has already been told to stop.
func (s *Scheduler) letGo(v *victim) {
	if c := v.container; c != nil {
		s.change(c, func() { c.victim = nil })
		if c.warned() {
			s.reprieve(c)
		}
	}
}

// absorb takes over the space of a victim that has gone, however it went.
func (s *Scheduler) absorb(v *victim) {
	r := v.reservation
	if v.container = nil; !v.elsewhere() {
		r.held = r.held.Plus(v.size)
		s.post(r)
	}
	s.touchNode(r.node)
}

// balance sets topUp to just what the claims need beyond the victims, taking the
// difference from the node's free space or returning it. Claims that even that
// cannot cover are dropped, newest first.
func (s *Scheduler) balance(r *reservation) {
	for !r.ended && !r.need().FitsIn(r.size.Plus(r.topUp).Plus(r.node.free())) {
		s.dropClaim(r.claims[len(r.claims)-1])
	}
	if r.ended {
		return
	}
	// The part of topUp that has been served cannot be given back.
	topUp := r.need().Beyond(r.size).Max(r.topUp.Beyond(r.held))
	r.held, r.topUp = r.held.Plus(topUp).Minus(r.topUp), topUp
	s.post(r)
	s.armPreemption(r)
	if r.surplus().IsZero() {
		r.inSpare.Leave()
	} else if !r.inSpare.Linked() {
		r.node.part.spare.Push(&r.inSpare, r)
	}
}

// armPreemption sets the timer for the first victim that is due, and the
// deadline by which all must have gone.
func (s *Scheduler) armPreemption(r *reservation) {
	var next, deadline time.Time
	for _, v := range r.victims {
		if v.container == nil {
			continue
		}
		last := v.dueAt
		if v.state() == VictimWarned {
			last = last.Add(s.settings.KillTimeout)
		}
		next, deadline = earlier(next, v.dueAt), earlier(deadline, last)
	}
	if !deadline.IsZero() {
		r.deadline = deadline
	}
	s.timers.set(&r.timer, earlier(next, r.deadline))
}

// earlier treats the zero time as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// tendPreemption spares the victims that are no longer needed and serves the
// claims that are covered.
func (s *Scheduler) tendPreemption(r *reservation) {
	// The next second look uses what the claimants have left of the node's free space.
	owedMore := func(c *claim) bool { return s.isOwedMore(c.ask) || s.leafIsOwedMore(c.ask) }
	s.spareVictims(r, r.node.free()[resource.Memory] == 0 || !slices.ContainsFunc(r.claims, owedMore))
	// A later claim does not take what was released for an earlier one, which would then
	// have to wait out the grace period of the later one's victims.
	var earlier resource.Vector
	for _, c := range slices.Clone(r.claims) {
		switch {
		case !c.inAsk.Linked():
		case !c.ask.size.Plus(earlier).FitsIn(r.held) || !s.serve(c):
			earlier = earlier.Plus(c.ask.size)
		case !r.ended:
			s.balance(r)
		}
	}
}

// spareVictims reprieves each warned victim that the rest can do without, the dearest
// first. withFree lets the node's free space stand in for them.
func (s *Scheduler) spareVictims(r *reservation, withFree bool) {
	s.balance(r)
	for i := len(r.victims) - 1; i >= 0 && !r.ended; i-- {
		v, spare := r.victims[i], r.surplus().Plus(r.node.free().Times(oneIf(withFree)))
		if v.state() == VictimWarned && (v.elsewhere() || v.size.FitsIn(spare)) && !r.needsRoomFrom(v) {
			s.unbind(v)
			s.balance(r)
		}
	}
}

// needsRoomFrom reports whether a claim fits under some queue's maximum only if
// the victim goes.
func (r *reservation) needsRoomFrom(v *victim) bool {
	return slices.ContainsFunc(r.claims, func(c *claim) bool {
		return c.ask.account.barringQueue(c.ask.size, func(q *account) resource.Vector {
			charged := onceVictimsAreGone(q).Minus(c.ask.size)
			if v.container.account.below(q) {
				charged = charged.Plus(v.size)
			}
			return charged
		}) != nil
	})
}
