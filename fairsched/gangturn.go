package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// gangBook is what the scheduler knows about gangs as a whole.
type gangBook struct {
	// active is oldest first.
	active chain.List[*gang]
	// gatherer is the one incomplete gang that may hold a part of what it
	// needs. Because there is only one, gangs cannot deadlock each other.
	gatherer *gang
	// swapping are the complete gangs whose asks have changed.
	swapping chain.List[*gang]
	// changed are those whose GangState has changed in this step.
	changed chain.List[*gang]
	// nodes are those on which gangs have space.
	nodes chain.List[*node]
	// holders are the accounts of applications that have space as gangs.
	holders chain.List[*account]
	// due says, by turn, whether the gangs are worth looking at.
	due [2]bool
}

// gangTurn is when in a step gangs get space. Those that are owed it go before
// ordinary asks; the others take what is left.
type gangTurn int

const (
	beforeOrdinaryAsks gangTurn = iota
	afterOrdinaryAsks
)

func (b *gangBook) wake() { b.due = [2]bool{true, true} }

func (b *gangBook) noteChange(g *gang) {
	b.changed.Push(&g.inChanged, g)
	b.wake()
}

// reconsider also forgets which gangs were waiting for others.
func (b *gangBook) reconsider() {
	for g := range b.active.All() {
		g.behind = false
	}
	b.wake()
}

func (b *gangBook) stepAside(g *gang) {
	if b.gatherer == g {
		b.gatherer = nil
	}
	b.wake()
}

// charge adds space, or with a negative amount removes it, that a gang has.
func (b *gangBook) charge(owner *account, n *node, amount resource.Vector) {
	for a := owner; a != nil; a = a.parent {
		a.ganged = a.ganged.Plus(amount)
	}
	if owner.ganged.IsZero() {
		owner.inGangHolders.Leave()
	} else if !owner.inGangHolders.Linked() {
		b.holders.Push(&owner.inGangHolders, owner)
	}
	if n.ganged = n.ganged.Plus(amount); n.ganged.IsZero() {
		n.inGangNodes.Leave()
	} else if !n.inGangNodes.Linked() {
		b.nodes.Push(&n.inGangNodes, n)
	}
}

// noteDemand has a complete gang's placeholders offered to an ask that grew.
func (b *gangBook) noteDemand(k *ask) {
	switch g := k.account.app.gang; {
	case g == nil || !g.active || k.kind != TaskAsk:
	case g.groupOf(k) == nil:
		g.mismatch = k.size
	case g.complete:
		b.swapping.Push(&g.inSwapping, g)
	}
}

// placeGangs moves one gang on, and reports whether it could.
func (s *Scheduler) placeGangs(turn gangTurn) bool {
	b := &s.gangs
	if !b.due[turn] || b.active.Len() == 0 {
		return false
	}
	line := gangLine{}
	if b.gatherer != nil && s.advanceGang(b.gatherer, turn, line) {
		return true
	}
	for g := range b.active.All() {
		if g != b.gatherer && s.advanceGang(g, turn, line) {
			return true
		}
		if g != b.active.Last() {
			s.joinLine(line, g)
		}
	}
	b.due[turn] = false
	return false
}

// advanceGang applies the first rule that changes anything for the gang, and
// reports whether one did.
func (s *Scheduler) advanceGang(g *gang, turn gangTurn, line gangLine) bool {
	b := &s.gangs
	g.ahead = AppID{}
	switch preempting := g.preemptionClaims(); {
	case g.complete && g.placed()+g.unplaced() == 0:
		s.dissolve(g)
		return true
	case g.complete:
		return s.gather(g, true)
	case !g.app.running:
		return s.standBack(g)
	case s.reviewSize(g):
		return true
	case g.tooLarge:
		return false
	case s.barredFromStarting(g):
		k := g.master.ask
		return s.standBack(g) || k.claims.Len() == 0 && s.mayWait(k.account, k.size) && s.reserve(k)
	case s.releasePlaceholders(g, func(r *reservation) bool { return r.node.Silent }):
		// A gang must not start with members on a node that may be dead.
		return true
	case g.unplaced() == 0:
		s.completeGang(g)
		return true
	case preempting > 0 && preempting < g.unplaced():
		// Nothing more may die for a gang that would no longer fit.
		s.dropGangClaims(g)
		return true
	case preempting > 0:
		return s.placeWhole(g)
	case line.ahead(g) != nil:
		g.ahead = line.ahead(g).app.id
		return s.standBack(g)
	case turn == beforeOrdinaryAsks && !s.goesFirst(g):
		return false
	case s.placeWhole(g):
		return true
	case b.gatherer != nil && b.gatherer != g:
		return s.standBack(g)
	case s.waitsForOtherGangs(g):
		return s.standBack(g)
	}
	gathered := !s.now.Before(g.restUntil) && s.gather(g, s.goesFirst(g))
	if g.timer.armed() || g.claims() > 0 {
		b.gatherer = g
	} else if b.gatherer == g {
		b.stepAside(g)
		return true
	}
	return gathered
}

// barredFromStarting reports whether maxRunningApps or maxAMShare stands in the
// way of the gang's master.
func (s *Scheduler) barredFromStarting(g *gang) bool {
	if !g.app.running || g.master == nil {
		return !g.app.running
	}
	return g.master.ask.barringAMLimit() != nil || g.placed() == 0 && g.master.ask.amsWaitFor() != nil
}

// goesFirst reports whether the gang has a right to space that ordinary asks
// want too: its queue is below its share, not counting the gang itself, or it has
// waited as long as its timeout in a queue that has a share.
func (s *Scheduler) goesFirst(g *gang) bool {
	a, leaf := g.app.home, g.app.home.parent
	return !a.part.ordinaryAsksWait() || excess(leaf, leaf.kept().Minus(a.Placeholders)) < 0 ||
		s.now.Sub(g.startedAt) >= g.timeout && !leaf.share.IsZero()
}

func (p *partition) ordinaryAsksWait() bool { return !p.root.ready.Summary().empty() }

// need is what the whole gang takes in its own partition.
func (g *gang) need() resource.Vector { return g.app.home.Pending.Plus(g.app.home.Placeholders) }

// waitsForOtherGangs reports whether the gang should hold nothing until other
// gangs are done. Where ordinary asks keep taking the space that it leaves, it
// need not wait for ever: it keeps what it has gathered, and starts to gather
// once it has waited as long as its timeout.
func (s *Scheduler) waitsForOtherGangs(g *gang) bool {
	if g.crowdedQueue() != nil {
		return true
	}
	impatient := !g.behindSince.IsZero() && s.now.Sub(g.behindSince) >= g.timeout
	if g.app.home.part.ordinaryAsksWait() && (impatient || s.gangs.gatherer == g && g.placed() > 0) {
		return false
	}
	return s.isBehind(g)
}

func (s *Scheduler) isBehind(g *gang) bool {
	if g.behind = g.behind || s.fitsButForOtherGangs(g); g.behind && g.behindSince.IsZero() {
		g.behindSince = s.now
	}
	return g.behind
}

// standBack makes the gang hold nothing and stops its timer. It reports whether
// that changed anything.
func (s *Scheduler) standBack(g *gang) bool {
	if g.placed()+g.claims() == 0 && !g.timer.armed() && s.gangs.gatherer != g {
		return false
	}
	s.letGoOfAll(g)
	s.timers.stop(&g.timer)
	g.restUntil = s.now.Add(s.settings.UpdateInterval)
	s.gangs.noteChange(g)
	s.gangs.stepAside(g)
	return true
}

func (s *Scheduler) dropGangClaims(g *gang) {
	for _, m := range g.everyGroup() {
		for m.ask.claims.Len() > 0 && m.ask.claims.Last() != g.claimUnderAMLimit() {
			s.dropClaim(m.ask.claims.Last())
		}
	}
}

// gather places one member that fits, or else if it may reserves for one that
// does not, and reports whether it did either. The master comes last.
func (s *Scheduler) gather(g *gang, mayReserve bool) bool {
	var waiting []*ask
	for _, m := range g.everyGroup() {
		k := m.ask
		if k.pending == 0 || m == g.master && g.unplaced() > 1 {
			continue
		}
		if n := s.pickNode(k, toPlace); n != nil && k.account.barringQueue(k.size, g.charge) == nil {
			s.grant(k, n)
			return true
		}
		waiting = append(waiting, k)
	}
	for _, k := range waiting {
		// Once its timer runs the gang is bounded by that, and gathers for all
		// its members at once so as to be done in time.
		unlimited := g.timer.armed() && s.settings.ReservableNodes > 0
		if mayReserve && s.wantsWait(k) && (unlimited || s.underWaitLimit(k.account)) && s.reserve(k) {
			return true
		}
	}
	return false
}

// charge is what a queue's maximum has to cover beside the gang's next member. A gang that has
// begun to gather has only its timeout, so it goes before what ordinary asks have reserved.
func (g *gang) charge(q *account) resource.Vector {
	if g.placed() > 0 {
		return usedOrClaimed(q)
	}
	return promised(q).Minus(g.app.home.waiting)
}

// placeWhole places the whole gang if it fits, moving the members that are
// placed already where that helps.
func (s *Scheduler) placeWhole(g *gang) bool {
	seats, fits := s.seatGang(g, false)
	if !fits {
		return false
	}
	s.letGoOfAll(g)
	for _, seat := range seats {
		s.placeMember(seat.group, seat.node)
	}
	s.completeGang(g)
	return true
}

func (s *Scheduler) fitsButForOtherGangs(g *gang) bool {
	if s.gangs.nodes.Len() == 0 {
		return false
	}
	_, fits := s.seatGang(g, true)
	return fits
}

// planForGang preempts for every unplaced member, or for none.
func (s *Scheduler) planForGang(g *gang) bool {
	d := draft{s: s, right: s.rights().gangEntitlement(g)}
	if d.ground == notOwed || g.preemptionClaims() > 0 || g.unplaced() == 0 || g.tooLarge || s.now.Before(g.restUntil) || s.barredFromStarting(g) {
		return false
	}
	if gatherer := s.gangs.gatherer; g.comesAfter(s.apps[g.ahead]) || gatherer != nil && g.comesAfter(gatherer.app) {
		return false
	}
	for _, m := range g.everyGroup() {
		for range m.ask.pending {
			if !d.add(m.ask) {
				d.discard()
				return false
			}
		}
	}
	d.commit()
	s.gangs.wake()
	return true
}

// comesAfter reports whether the other application is a senior one of the same leaf. Being
// starved is no way past its gang.
func (g *gang) comesAfter(other *app) bool {
	return other != nil && other.home.parent == g.app.home.parent && compareSeniority(other, g.app) < 0
}
