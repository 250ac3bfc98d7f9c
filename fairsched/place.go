package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/internal/ordered"
)

// placeNext gives one container, or one wait reservation, to the first
// application in policy order that can use it.
func (s *Scheduler) placeNext(p *partition) bool {
	if p.exhausted {
		return false
	}
	everything := shapeSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
	if s.placeBelow(p.root, everything) {
		return true
	}
	p.exhausted = true
	return false
}

// placeBelow searches a queue for an application that wants one of the allowed
// shapes.
func (s *Scheduler) placeBelow(q *account, allowed shapeSet) bool {
	table := &q.part.shapes
	if q.capped {
		allowed = allowed.minus(q.ready.Summary().minus(table.fitting(q.ready.Summary(), q.room())))
	}
	// Shapes close as the search goes, so the test looks at them afresh.
	worthVisiting := func(wanted *shapeSet) bool {
		for i, word := range wanted {
			if word&allowed[i]&^table.closed[i]&^q.barredAMs[i] != 0 {
				return true
			}
		}
		return false
	}
	return q.ready.Search(ordered.Ascending, worthVisiting, func(child *account) bool {
		if child.app == nil {
			return s.placeBelow(child, allowed)
		}
		return s.placeFor(child)
	})
}

// placeFor serves the application's first ask that can be placed or reserved
// for. One that can be neither does not hold up those after it.
func (s *Scheduler) placeFor(a *account) bool {
	for _, k := range a.app.unspentAsks() {
		if k.account != a || !k.ordinary() {
			continue
		}
		if a.barringQueue(k.size, promised) == nil && k.passesAMLimit() {
			if n := s.findRoom(k); n != nil {
				s.grant(k, n)
				return true
			}
		}
		if !a.noWait && s.wantsWait(k) && s.mayWait(a, k.size) && s.reserve(k) {
			return true
		}
	}
	if !a.noWait {
		a.noWait = true
		a.touch()
	}
	return false
}

// findRoom returns a node for the ask. If there is none, it records why, so that
// the search is not repeated until that changes.
func (s *Scheduler) findRoom(k *ask) *node {
	if k.shape.full() || k.inParked.Linked() {
		return nil
	}
	if n := s.pickNode(k, toPlace); n != nil {
		return n
	}
	if p := k.account.part; !p.index.hasRoom(k.size) {
		p.shapes.markFull(k.shape)
		return nil
	}
	if s.decline(k) {
		return s.findRoom(k)
	}
	k.park()
	return nil
}

// wakeFor wakes whatever could use the space that a node has gained.
func (s *Scheduler) wakeFor(n *node) {
	p, free := n.part, n.class.offer[toPlace]
	p.exhausted, p.gained, p.gains = false, true, p.gains+1
	p.shapes.reopen(free)
	for k := range p.parked.All() {
		if !k.size.FitsIn(free) {
			continue
		}
		// An ask that counts offers is woken too: this is one only if its turn comes.
		if k.reaches(n, s.currentReach(k)) || s.countsOffers() && k.mayUse(n) {
			k.unpark()
		}
	}
	// The AM limit counts free space where a leaf has no share.
	for leaf := range p.amShort.All() {
		for slot := range leaf.barredAMs.slots() {
			if shapes := p.shapes.slots[slot]; len(shapes) > 0 && leaf.withinAMShare(shapes[0].size, leaf.AM.Plus(leaf.claimedAM)) {
				leaf.readmitAMs()
			}
		}
	}
	s.gangs.wake()
}
