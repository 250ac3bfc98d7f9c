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
	v := &victim{id: c.id, size: *c.size, reservation: r, container: c, dueAt: s.now.Add(s.settings.GracePeriod), compared: compared}
	r.victims, r.size = append(r.victims, v), r.size.Plus(v.size)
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
	r.victims, r.size = without(r.victims, v), r.size.Minus(v.size)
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
	v.container, r.held = nil, r.held.Plus(v.size)
	s.post(r)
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
	s.spareVictims(r)
	for _, c := range slices.Clone(r.claims) {
		if c.inAsk.Linked() && s.serve(c) && !r.ended {
			s.balance(r)
		}
	}
}

// spareVictims reprieves each warned victim that the rest, with the node's free
// space, can do without: the dearest first.
func (s *Scheduler) spareVictims(r *reservation) {
	s.balance(r)
	for i := len(r.victims) - 1; i >= 0 && !r.ended; i-- {
		v := r.victims[i]
		if v.state() == VictimWarned && v.size.FitsIn(r.surplus().Plus(r.node.free())) && !r.needsRoomFrom(v) {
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

// serveClaimElsewhere gives space that has come free to a claim whose victims
// are only warned, which saves them.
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
		k := c.ask
		others := func(q *account) resource.Vector { return usedOrClaimed(q).Minus(k.size) }
		if !c.reservation.allWarned() || k.account.barringQueue(k.size, others) != nil || !c.withinLimits() {
			continue
		}
		if n := s.pickNode(k, toPlace); n != nil {
			s.dropClaim(c)
			s.grant(k, n)
			return true
		}
	}
	return false
}
