package fairsched

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// reviewSize notes whether the gang is too large for its partition or its queues even if
// they were empty. Such a gang holds nothing. Its timeout still runs, as the time that
// the cluster has to grow. It reports whether that changed anything.
func (gs *gangSet) reviewSize(g *gang) bool {
	if g.tooLarge = !g.couldFit(); !g.tooLarge {
		if !g.awaitsNodes {
			return false
		}
		g.awaitsNodes = false
		gs.timers.stop(&g.timer)
		gs.noteChange(g)
		return true
	}
	if c := g.claimUnderAMLimit(); c != nil {
		gs.ledger.DropClaim(c)
		return true
	}
	if g.placed()+g.claims() > 0 || gs.gatherer == g {
		gs.releaseAll(g)
		gs.endTurn(g)
		return true
	}
	// A cluster with no nodes at all has yet to start.
	if g.timer.armed() || len(gs.nodes.byID) == 0 {
		return false
	}
	g.awaitsNodes = true
	gs.timers.set(&g.timer, gs.now.Add(g.timeout))
	gs.noteChange(g)
	return true
}

// couldFit is exact for one group and its AM. With several it may miss that they cannot
// be packed, but never rules out a gang that can.
func (g *gang) couldFit() bool {
	a := g.app.home
	if !g.need().FitsIn(a.part.capacity) || !g.withinUserCeiling() || a.barringQueue(g.need(), func(*account) resource.Vector { return resource.Vector{} }) != nil {
		return false
	}
	var am resource.Vector
	if g.am != nil && g.am.ask.account == a {
		am = g.am.size
	}
	for _, m := range g.groups {
		members := 0
		for _, other := range g.groups {
			members += other.left() * oneIf(m.size.FitsIn(other.size))
		}
		if m.left() > 0 && a.part.mostOf(m.size, am) < int64(members) {
			return false
		}
	}
	return true
}

// mostOf returns how many containers of the size the empty nodes could hold beside one
// other.
func (p *partition) mostOf(size, other resource.Vector) int64 {
	times := func(space resource.Vector) int64 {
		n := int64(math.MaxInt32)
		for i := range size {
			if size[i] > 0 {
				n = min(n, space[i]/size[i])
			}
		}
		return n
	}
	total, leastLost := int64(0), int64(math.MaxInt64)
	for capacity, nodes := range p.nodeSizes {
		total += times(capacity) * int64(nodes)
		if other.FitsIn(capacity) {
			leastLost = min(leastLost, times(capacity)-times(capacity.Minus(other)))
		}
	}
	return max(total-leastLost, 0)
}

// withinUserCeiling reports whether the user may hold the gang at all. As ever, the last container
// may cross the limit, and a first task always starts.
func (g *gang) withinUserCeiling() bool {
	u := g.app.home.above
	if u.user == nil || g.placed()+g.unplaced()-oneIf(g.am != nil) <= 1 {
		return true
	}
	return u.loadOf(g.need().Beyond(g.groups[len(g.groups)-1].size)) < u.loadOf(u.userCeiling())
}

// waitsForUserLimit reports whether a gang that has yet to begin must wait for its user's other work.
// It counts as one container, since that work could otherwise keep it out for ever. A gang does not
// make its user active, so only the ceiling binds unless other users are.
func (g *gang) waitsForUserLimit() bool {
	u := g.app.home.above
	if u.user == nil || g.placed()+g.claims() > 0 || u.runsNoTask() || !u.atUserLimit() {
		return false
	}
	return u.parent.users.basis.Active > oneIf(u.user.activity > wantsBarredAMs) || u.loadOf(u.heldByUser()) >= u.loadOf(u.userCeiling())
}
