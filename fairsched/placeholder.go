package fairsched

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// placeMember turns an unplaced member into a placeholder on the node.
func (s *Scheduler) placeMember(m *group, n *node) {
	g := m.gang
	r := s.openReservation(Placeholder, n)
	r.group, r.size, r.held = m, m.size, m.size
	m.placed = append(m.placed, r)
	s.post(r)
	s.setPending(m.ask, m.ask.pending-1)
	// The timeout runs from the first placement, and once more from the last.
	if !g.complete && (!g.timer.armed() || g.unplaced() == 0) {
		s.timers.set(&g.timer, s.now.Add(g.timeout))
		s.gangs.noteChange(g)
	}
	if g.complete {
		s.gangs.swapping.Push(&g.inSwapping, g)
	}
	s.gangs.wake()
}

// unplace makes the member of an ended placeholder unplaced again.
func (s *Scheduler) unplace(r *reservation) {
	m := r.group
	m.placed = without(m.placed, r)
	s.setPending(m.ask, m.ask.pending+1)
	s.gangs.wake()
}

// retire takes one member out of its group for good: the given placeholder's,
// or with none an unplaced one.
func (s *Scheduler) retire(m *group, r *reservation) {
	if r != nil {
		s.endReservation(r)
	}
	s.setPending(m.ask, m.ask.pending-1)
	s.gangs.noteChange(m.gang)
}

// preemptPlaceholder gives up a placeholder at once: no process needs warning.
// A complete gang does not get it back. An incomplete one must, or it could
// never be complete.
func (s *Scheduler) preemptPlaceholder(r *reservation) {
	if r.group.gang.complete {
		s.retire(r.group, r)
	} else {
		s.endReservation(r)
	}
}

// releaseUnusablePlaceholders moves the gang off the nodes that it has
// blacklisted or passes over.
func (s *Scheduler) releaseUnusablePlaceholders(g *gang) {
	if g != nil && g.active {
		s.releasePlaceholders(g, func(r *reservation) bool { return g.app.blacklists(r.node) || r.group.ask.passesOver(r.node) })
	}
}

// releaseBarredPlaceholders unplaces members until no queue is over a maximum on
// their account.
func (s *Scheduler) releaseBarredPlaceholders(p *partition) {
	for g := range s.gangs.active.Backward() {
		s.releasePlaceholders(g, func(r *reservation) bool {
			others := func(q *account) resource.Vector { return q.Used().Minus(r.size) }
			return r.node.part == p && r.group.ask.account.barringQueue(r.size, others) != nil
		})
	}
}

func (s *Scheduler) releasePlaceholders(g *gang, unusable func(*reservation) bool) (released bool) {
	for _, m := range g.everyGroup() {
		for _, r := range slices.Backward(slices.Clone(m.placed)) {
			if unusable(r) {
				s.endReservation(r)
				released = true
			}
		}
	}
	return released
}

// swapNext turns placeholders into containers for the asks of one complete gang,
// and reports whether there was a gang to look at. Space passes from one to the
// other within the call, so nobody else is ever offered it.
func (s *Scheduler) swapNext() bool {
	g := s.gangs.swapping.First()
	if g == nil {
		return false
	}
	for _, k := range g.app.asks {
		s.swap(g, k)
	}
	g.inSwapping.Leave()
	return true
}

// swap serves the ask from its group's placeholders. Members that are not placed
// just now are left for it, and it is called again when they are.
func (s *Scheduler) swap(g *gang, k *ask) {
	for units := k.pending; units > 0; {
		m := g.groupOf(k)
		if m == nil || len(m.placed) == 0 {
			return
		}
		switch r := m.nearestPlaceholder(k); {
		case !k.mayUse(r.node):
			// This unit is an ordinary one now.
			s.retire(m, r)
			units--
		case !r.node.usable():
			s.endReservation(r)
		default:
			s.retire(m, r)
			s.newContainer(k, r.node)
			units--
		}
	}
}

// forgoMember gives up an unplaced member whose ask was served without it.
func (s *Scheduler) forgoMember(k *ask) {
	if m := k.account.app.gang.groupOf(k); m != nil && m.gang.complete && m.ask.pending > 0 {
		s.retire(m, nil)
	}
}

func (m *group) nearestPlaceholder(k *ask) (best *reservation) {
	distance := func(r *reservation) reach {
		if !r.node.usable() || !k.mayUse(r.node) {
			return forbidden
		}
		return k.distanceTo(r.node)
	}
	for _, r := range slices.Backward(m.placed) {
		if best == nil || distance(r) < distance(best) {
			best = r
		}
		if len(k.rows) == 0 && distance(best) < forbidden {
			break
		}
	}
	return best
}
