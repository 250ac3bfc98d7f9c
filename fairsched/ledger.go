package fairsched

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// reservation is one record of the ledger.
type reservation struct {
	id   uint64
	kind ReservationKind
	// node is nil for a queue-wait reservation.
	node *node
	// size is the ask of a wait or queue-wait reservation, the member of a
	// placeholder, and the sum of a preemption reservation's victims on its node.
	size resource.Vector
	// held is the node space that it has so far.
	held     resource.Vector
	deadline time.Time
	timer    timer

	// claims are those still waiting. A placeholder has a group instead.
	claims []*claim
	group  *group

	// For preemption: size + topUp = draining victims + held + served.
	victims       []*victim
	topUp, served resource.Vector
	// elsewhere sums the victims on other nodes. They make room under a queue's
	// maximum, and their space goes back to their own nodes.
	elsewhere resource.Vector

	// under is the queue whose gatherer this is, and room the most that the
	// queue's limits have left for it so far. forAMLimit says which limit that is.
	under      *account
	room       resource.Vector
	forAMLimit bool
	// yielding is set while it waits for AMs that themselves wait for a task. It
	// then leaves its space to tasks, and keeps only new AMs out.
	yielding bool
	// forDeadlock is set if those AMs will be preempted once the rest of the node is free.
	forDeadlock bool
	// hasYielded lets a wait reservation gather again the room in its queues that it gave up.
	hasYielded bool

	drafted bool
	ended   bool
	// posted is what the books have for it now.
	posted                            posting
	inLedger, inSpare, inWaits, inDue chain.Link[*reservation]
}

// posting is a reservation's effect on the books.
type posting struct {
	owner          *account
	held, reserved resource.Vector
}

// claim ties one pending unit of an ask to a reservation.
type claim struct {
	ask         *ask
	reservation *reservation
	// right is why a preemption claim was made.
	right
	inAsk, inLeaf, inShape chain.Link[*claim]
}

func (s *Scheduler) openReservation(kind ReservationKind, n *node) *reservation {
	r := &reservation{id: s.nextSerial(), kind: kind, node: n}
	r.timer.owner = r
	s.ledger.Push(&r.inLedger, r)
	if n != nil {
		n.reservations = append(n.reservations, r)
		s.touchNode(n)
	}
	return r
}

// endReservation is the only way out of the ledger. Whatever the cause, it
// returns the held space, frees the claims, withdraws the warnings and clears
// the books.
func (s *Scheduler) endReservation(r *reservation) {
	if r.ended {
		return
	}
	r.ended = true
	for len(r.claims) > 0 {
		s.unlinkClaim(r.claims[len(r.claims)-1])
	}
	for _, v := range r.victims {
		s.letGo(v)
	}
	if r.group != nil {
		s.unplace(r)
	}
	s.post(r)
	s.timers.stop(&r.timer)
	r.inLedger.Leave()
	r.inSpare.Leave()
	if r.kind == Wait || r.kind == QueueWait {
		s.vacate(r)
	}
	if n := r.node; n != nil {
		n.reservations = without(n.reservations, r)
		s.touchNode(n)
	}
}

// post brings the books into line with the reservation. It reverses exactly what
// was last posted, so no sequence of changes can leave a remainder. Where claims
// of several applications share a reservation, the oldest claim's shows it.
func (s *Scheduler) post(r *reservation) {
	next := posting{held: r.held, reserved: r.held}
	switch {
	case r.ended || r.kind == QueueWait:
		next = posting{}
	case r.kind == Placeholder:
		next.owner = r.group.ask.account
	case r.kind == Wait:
		next.owner, next.reserved = r.claims[0].ask.account, r.size
	default:
		next.owner = r.claims[0].ask.account
	}
	if next != r.posted {
		s.applyPosting(r, -1)
		r.posted = next
		s.applyPosting(r, +1)
		s.touchNode(r.node)
	}
}

func (s *Scheduler) applyPosting(r *reservation, sign int) {
	owner := r.posted.owner
	if owner == nil {
		return
	}
	held, reserved := signed(r.posted.held, sign), signed(r.posted.reserved, sign)
	r.node.held = r.node.held.Plus(held)
	for a := owner; a != nil; a = a.parent {
		a.Reserved = a.Reserved.Plus(reserved)
		a.Reservations += sign
		s.changes.noteAccount(a)
		if r.kind == Placeholder {
			a.Placeholders = a.Placeholders.Plus(held)
			shift(&a.claimedAM, &held, oneIf(r.group.ask.kind == AMAsk))
		}
	}
	if r.kind == Placeholder {
		if sign < 0 && r.group.ask.kind == AMAsk {
			owner.part.readmitAMs()
		}
		s.gangs.charge(owner, r.node, held)
		owner.touch()
	}
}

func (s *Scheduler) addClaim(r *reservation, k *ask, why right) {
	c := &claim{ask: k, reservation: r, right: why}
	r.claims = append(r.claims, c)
	k.claims.Push(&c.inAsk, c)
	k.account.parent.claimList.Push(&c.inLeaf, c)
	if r.kind == Preemption {
		k.shape.claims.Push(&c.inShape, c)
	}
	s.bookClaim(c, +1)
}

// awaitFreeSpace has a wait claim served from any node that has room, ahead of ordinary
// asks, if its own part of a limit bars its ask from the ordinary way.
func (c *claim) awaitFreeSpace() {
	k := c.ask
	if !c.inShape.Linked() && (c.reservation.forAMLimit || k.account.barringQueue(k.size, promised) != nil) {
		k.shape.claims.Push(&c.inShape, c)
		k.account.part.gained = true
	}
}

func (s *Scheduler) unlinkClaim(c *claim) {
	c.reservation.claims = without(c.reservation.claims, c)
	c.inAsk.Leave()
	c.inLeaf.Leave()
	c.inShape.Leave()
	s.bookClaim(c, -1)
	s.noteRoom(c.ask.account, c.ask.kind == AMAsk)
}

func (s *Scheduler) bookClaim(c *claim, sign int) {
	k, waits := c.ask, c.reservation.kind != Preemption
	size, am := signed(k.size, sign), k.kind == AMAsk
	if waits {
		k.waits += sign
	}
	for a := k.account; a != nil; a = a.parent {
		a.claims += sign
		a.amClaims += sign * oneIf(am)
		if waits {
			a.waits, a.queueWaits = a.waits+sign, a.queueWaits+sign*oneIf(c.reservation.kind == QueueWait)
			shift(&a.waiting, &k.size, sign*oneIf(!c.reservation.yielding))
			continue
		}
		a.claimed = a.claimed.Plus(size)
		if am {
			a.claimedAM = a.claimedAM.Plus(size)
		}
	}
	k.account.touch()
}

// dropClaim ends a claim, and with the last one its reservation.
func (s *Scheduler) dropClaim(c *claim) {
	r := c.reservation
	if len(r.claims) == 1 {
		s.endReservation(r)
		return
	}
	s.unlinkClaim(c)
	s.post(r)
	s.touchNode(r.node)
}

// serve ends a claim that the held space covers, and reports whether it did:
// with a container, unless a limit now bars that. Under a queue at its maximum
// it waits for the victims to leave that queue as well as the node.
func (s *Scheduler) serve(c *claim) bool {
	r, k := c.reservation, c.ask
	if !k.size.FitsIn(r.held) || !r.node.usable() {
		return false
	}
	if !c.withinLimits() {
		s.dropClaim(c)
		return true
	}
	charged := usedNow
	if r.kind == Wait {
		charged = usedOrClaimed
	}
	if q := k.account.barringQueue(k.size, charged); q != nil {
		q.delaysClaim = true
		return false
	}
	r.held, r.served = r.held.Minus(k.size), r.served.Plus(k.size)
	s.dropClaim(c)
	s.grant(k, r.node)
	return true
}
