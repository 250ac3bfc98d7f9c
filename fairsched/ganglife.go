package fairsched

import (
	"fmt"
	"slices"
	"time"
)

// startGang asks for the members, and holds back the master's ask with them.
func (s *Scheduler) startGang(g *gang, master *ask) {
	if g == nil || g.over {
		return
	}
	g.active, g.startedAt = true, s.now
	for i, m := range g.groups {
		m.ask = s.newAsk(g.app.home, MemberAsk, AskKey{RequestID: int64(i)}, m.size)
		m.ask.group = m
		s.setPending(m.ask, m.declared)
	}
	if !g.storedDeadline.IsZero() {
		s.timers.set(&g.timer, g.storedDeadline)
	} else if g.complete {
		s.timers.set(&g.timer, s.now.Add(g.timeout))
	}
	if master != nil && !g.complete {
		s.setPending(master, 0)
		g.master = &group{gang: g, size: master.size, declared: 1, ask: master}
		master.group = g.master
		s.setPending(master, 1)
	}
	s.gangs.active.Push(&g.inBook, g)
	s.gangs.wake()
}

// completeGang starts the master, and lets the members' asks through.
func (s *Scheduler) completeGang(g *gang) {
	g.complete, g.completedAt = true, s.now
	s.gangs.noteChange(g)
	s.gangs.stepAside(g)
	if m := g.master; m != nil {
		r := m.placed[0]
		s.retire(m, r)
		s.releaseMaster(g)
		s.setPending(m.ask, 1)
		s.grant(m.ask, r.node)
	}
	s.regate(g)
	s.gangs.swapping.Push(&g.inSwapping, g)
}

// releaseMaster makes the master's ask an ordinary one.
func (s *Scheduler) releaseMaster(g *gang) {
	k := g.master.ask
	pending := k.pending
	s.setPending(k, 0)
	k.group, g.master = nil, nil
	s.setPending(k, pending)
}

func (s *Scheduler) regate(g *gang) {
	for _, k := range g.app.asks {
		s.changeDemand(k, k.pending, g.gates(k))
	}
}

// letGoOfAll ends every reservation of the gang. Its members are unplaced again.
func (s *Scheduler) letGoOfAll(g *gang) {
	s.dropGangClaims(g)
	s.releasePlaceholders(g, func(*reservation) bool { return true })
}

// dissolve ends the gang. The application goes on as an ordinary one.
func (s *Scheduler) dissolve(g *gang) {
	if g == nil || !g.active {
		return
	}
	s.letGoOfAll(g)
	g.active, g.over = false, true
	s.gangs.noteChange(g)
	for _, m := range g.groups {
		s.removeAsk(m.ask)
	}
	if g.master != nil {
		s.releaseMaster(g)
	}
	s.regate(g)
	s.timers.stop(&g.timer)
	g.inBook.Leave()
	g.inSwapping.Leave()
	s.gangs.stepAside(g)
}

// killsDoneBy returns the deadline of the kills that have been ordered for the
// gang, or zero if there are none. Giving up sooner would waste them.
func (g *gang) killsDoneBy() (last time.Time) {
	for _, m := range g.everyGroup() {
		for c := range m.ask.claims.All() {
			if r := c.reservation; !r.allWarned() && r.deadline.After(last) {
				last = r.deadline
			}
		}
	}
	return last
}

func (s *Scheduler) gangTimedOut(g *gang) {
	switch {
	case g.complete:
		s.dissolve(g)
	case !g.extended && !g.killsDoneBy().IsZero():
		g.extended = true
		s.timers.set(&g.timer, g.killsDoneBy())
		s.gangs.noteChange(g)
	case !g.tooLarge && (g.crowdedQueue() != nil || s.fitsButForOtherGangs(g)):
		g.behindSince = s.now
		s.standBack(g)
	case g.hard:
		failure := &GangFailure{Timeout: g.timeout, Reason: s.gangWait(g).Reason}
		s.decisions = append(s.decisions, Decision{Kind: GangFailed, App: g.app.id, Failure: failure})
		s.EndAttempt(g.app.id, false)
	default:
		s.dissolve(g)
	}
}

// WithdrawGangMembers takes up to count members out of a group, unplaced ones
// first, or all of them if count is negative. It returns how many went, and
// never moves the gang's deadline.
func (s *Scheduler) WithdrawGangMembers(id AppID, groupName string, count int) (int, error) {
	app, err := s.knownApp(id)
	if err != nil {
		return 0, err
	}
	g := app.gang
	if g == nil {
		return 0, fmt.Errorf("%w: %s has no gang", ErrNotFound, id)
	}
	i := slices.IndexFunc(g.groups, func(m *group) bool { return m.name == groupName })
	if i < 0 {
		var names []string
		for _, m := range g.groups {
			names = append(names, m.name)
		}
		return 0, fmt.Errorf("%w: the gang of %s has no group %q, only %q", ErrNotFound, id, groupName, names)
	}
	m := g.groups[i]
	if !g.active {
		return 0, nil
	}
	if count < 0 || count > m.left() {
		count = m.left()
	}
	for range count {
		var r *reservation
		if m.ask.pending == 0 {
			r = m.placed[len(m.placed)-1]
		}
		s.retire(m, r)
	}
	s.regate(g)
	s.gangs.reconsider()
	return count, nil
}
