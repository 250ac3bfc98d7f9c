package fairsched

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// gang is the state of an application's gang. Its methods accept nil, for the
// applications that have none.
type gang struct {
	app     *app
	timeout time.Duration
	hard    bool
	// groups are sorted from the smallest size up.
	groups []*group
	// master stands for a managed master, which needs room like a member.
	master *group

	// A gang is active from its first attempt until it has no member left,
	// times out, or that attempt ends. Once complete it stays complete.
	active, complete, over bool
	// timer is armed from the first placement on.
	timer timer
	// storedDeadline is the deadline from before a restart.
	storedDeadline time.Time
	// behind caches that it would fit but for other gangs.
	behind bool
	// restUntil keeps it from gathering again straight after it has let go.
	restUntil time.Time
	// mismatch is the size of the last ask that fitted no group.
	mismatch resource.Vector

	inBook, inSwapping, inChanged chain.Link[*gang]
}

// group is the members of one size that have not been swapped or given up. Each
// is either a pending unit of ask, or a placeholder.
type group struct {
	gang     *gang
	name     string
	size     resource.Vector
	declared int
	ask      *ask
	placed   []*reservation
}

func (m *group) left() int { return m.ask.pending + len(m.placed) }

func (g *gang) incomplete() bool { return g != nil && g.active && !g.complete }

// everyGroup returns the groups in the order to place them: the largest first,
// and the master last.
func (g *gang) everyGroup() []*group {
	groups := slices.Clone(g.groups)
	slices.Reverse(groups)
	if g.master != nil {
		groups = append(groups, g.master)
	}
	return groups
}

func (g *gang) count(of func(*group) int) (total int) {
	for _, m := range g.groups {
		total += of(m)
	}
	if g.master != nil {
		total += of(g.master)
	}
	return total
}

func (g *gang) unplaced() int { return g.count(func(m *group) int { return m.ask.pending }) }
func (g *gang) placed() int   { return g.count(func(m *group) int { return len(m.placed) }) }
func (g *gang) claims() int   { return g.count(func(m *group) int { return m.ask.claims.Len() }) }

func (g *gang) preemptionClaims() int {
	return g.count(func(m *group) int { return m.ask.preemptionClaims() })
}

// groupOf returns the group with the smallest size that a worker's ask fits.
func (g *gang) groupOf(k *ask) *group {
	if g == nil || k.kind != taskAsk {
		return nil
	}
	for _, m := range g.groups {
		if k.size.FitsIn(m.size) {
			return m
		}
	}
	return nil
}

// gates reports whether the ask is for a member that must not be granted yet.
func (g *gang) gates(k *ask) bool {
	m := g.groupOf(k)
	return m != nil && g.incomplete() && m.left() > 0
}

func (s *Scheduler) newGang(app *app, spec *gangtag.Gang, normalise func(resource.Vector) resource.Vector) *gang {
	g := &gang{app: app, timeout: spec.Timeout, hard: spec.Hard}
	for _, declared := range spec.Groups {
		g.groups = append(g.groups, &group{gang: g, name: declared.Name, size: normalise(declared.Size), declared: declared.Count})
	}
	slices.SortStableFunc(g.groups, func(a, b *group) int { return slices.Compare(a.size[:], b.size[:]) })
	g.timer.fire = func() { s.gangTimedOut(g) }
	return g
}

// checkGang makes the application's gang, unless its queue could never hold it.
func (s *Scheduler) checkGang(app *app, path []*alloc.Queue, spec *gangtag.Gang) (*gang, error) {
	if spec == nil {
		return nil, nil
	}
	var total resource.Vector
	for _, declared := range spec.Groups {
		size, err := s.checkSize(path, declared.Size)
		if err != nil {
			return nil, fmt.Errorf("gang group %s: %w; a correct tag is %s", declared.Name, err, gangtag.Example)
		}
		total = total.Plus(size.Times(declared.Count))
	}
	withMaster := ""
	for _, row := range app.amRows {
		if row.Location == Anywhere && row.Label == app.label {
			total, withMaster = total.Plus(row.Size), " with its application master"
		}
	}
	for _, q := range path {
		if i := firstExcess(total, absoluteMax(q)); i >= 0 {
			return nil, fmt.Errorf("the gang needs %s%s, but the maximum of queue %s is %s; declare a smaller gang, in the form %s, or use another queue",
				s.settings.Types.FormatAmount(i, total[i]), withMaster, q.Name, s.settings.Types.FormatAmount(i, absoluteMax(q)[i]), gangtag.Example)
		}
	}
	limit := s.maxContainer(path[len(path)-1])
	return s.newGang(app, spec, func(asked resource.Vector) resource.Vector { return s.normalise(asked, limit) }), nil
}

// startGang asks for the members, and holds back the master's ask with them.
func (s *Scheduler) startGang(g *gang, master *ask) {
	if g == nil || g.over {
		return
	}
	g.active = true
	for i, m := range g.groups {
		m.ask = s.newAsk(g.app.home, memberAsk, AskKey{RequestID: int64(i)}, m.size)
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

// completeGang starts the master, and lets the members' asks through.
func (s *Scheduler) completeGang(g *gang) {
	g.complete = true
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
	for _, m := range g.everyGroup() {
		for m.ask.claims.Len() > 0 {
			s.dropClaim(m.ask.claims.Last())
		}
		for len(m.placed) > 0 {
			s.endReservation(m.placed[len(m.placed)-1])
		}
	}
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

func (s *Scheduler) gangTimedOut(g *gang) {
	switch {
	case g.complete:
		s.dissolve(g)
	case s.fitsButForOtherGangs(g):
		s.standBack(g)
	case g.hard:
		message := fmt.Sprintf("The gang was not complete within its timeout of %s, and its style is hard. %s", g.timeout, s.gangReason(g).Message)
		s.decisions = append(s.decisions, Decision{Kind: GangFailed, App: g.app.id, Message: message})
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
		return 0, fmt.Errorf("a gang in %s: %w", id, ErrNotFound)
	}
	i := slices.IndexFunc(g.groups, func(m *group) bool { return m.name == groupName })
	if i < 0 {
		return 0, fmt.Errorf("gang group %q in %s: %w", groupName, id, ErrNotFound)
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

// releaseUnusablePlaceholders moves the gang off the nodes that it has
// blacklisted.
func (s *Scheduler) releaseUnusablePlaceholders(g *gang) {
	if g != nil && g.active {
		s.releasePlaceholders(g, func(r *reservation) bool { return g.app.blacklists(r.node) })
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

func (s *Scheduler) releasePlaceholders(g *gang, unusable func(*reservation) bool) {
	for _, m := range g.everyGroup() {
		for _, r := range slices.Backward(slices.Clone(m.placed)) {
			if unusable(r) {
				s.endReservation(r)
			}
		}
	}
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
		if m := g.groupOf(k); m != nil {
			s.swap(k, m)
		}
	}
	g.inSwapping.Leave()
	return true
}

func (s *Scheduler) swap(k *ask, m *group) {
	for units := k.pending; units > 0 && m.left() > 0; units-- {
		r := m.nearestPlaceholder(k)
		if r != nil && r.node.usable() && k.mayUse(r.node) {
			s.retire(m, r)
			s.grant(k, r.node)
			continue
		}
		// This unit is an ordinary one now, and its member is of no more use.
		if m.ask.pending > 0 {
			r = nil
		}
		s.retire(m, r)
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
		if best == nil || cmp.Less(distance(r), distance(best)) {
			best = r
		}
		if len(k.rows) == 0 && distance(best) < forbidden {
			break
		}
	}
	return best
}
