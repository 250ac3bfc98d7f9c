package fairsched

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// A gang that waits for other gangs holds nothing, so younger ones could take each
// space that comes free. Instead the oldest such gang holds the line: younger gangs
// start only beside what it needs, and it waits just for those before it.

// LineTimeout is how long a gang holds the line while none of those before it ends. One
// of them may never end, and must not keep all later gangs out.
func (c *Settings) LineTimeout() time.Duration {
	const waitTimeouts = 12
	return min(c.WaitTimeout, longestTimeout/waitTimeouts) * waitTimeouts
}

// linePlace is a gang's state as the head of a line.
type linePlace struct {
	// before is the space of the gangs that it waits for, when last seen.
	before resource.Vector
	until  time.Time
	// lapsedAt is when it last gave the line up. It takes it again, for twice as long,
	// when a gang that ran then has ended.
	lapsedAt time.Time
	lapses   int
	lapsed   bool
}

// gangLine holds, during one pass over the gangs, the head of the line under each queue
// that has one.
type gangLine map[*account]lineHead

type lineHead struct {
	gang *gang
	// room is what younger gangs may still take.
	room resource.Vector
}

// ahead returns the older gang that the gang would delay by starting, or nil.
func (l gangLine) ahead(g *gang) *gang {
	for q := g.app.home.parent; q != nil && len(l) > 0; q = q.parent {
		if head, found := l[q]; found && !g.need().FitsIn(head.room) {
			return head.gang
		}
	}
	return nil
}

// crowdedQueue returns the lowest queue under which the gang cannot be complete beside
// the other gangs, whatever else ends, or nil.
func (g *gang) crowdedQueue() *account {
	a := g.app.home
	for q := a.parent; q != nil; q = q.parent {
		if !g.need().FitsIn(q.limit().Beyond(q.ganged.Minus(a.ganged))) {
			return q
		}
	}
	return nil
}

// joinLine makes the gang the head of the line under the queue where it waits for other
// gangs, unless that has one.
func (gs *gangSet) joinLine(l gangLine, g *gang) {
	if !g.incomplete() || g.tooLarge || g.waitsForUserLimit() || gs.BarredFromStarting(g) {
		return
	}
	q := g.crowdedQueue()
	scattered := q == nil
	if scattered {
		q = g.app.home.part.root
	}
	if _, taken := l[q]; taken || scattered && !gs.isBehind(g) {
		return
	}
	var before, younger resource.Vector
	for a := range gs.holders.All() {
		switch other := a.app.gang; {
		case other == g || !a.below(q):
		case a.app.serial < g.app.serial || g.line.lapses > 0 && other.completedAt.Before(g.line.lapsedAt):
			before = before.Plus(a.ganged)
		default:
			younger = younger.Plus(a.ganged)
		}
	}
	if !g.line.holds(gs.now, gs.settings.LineTimeout(), before, younger) {
		return
	}
	room := q.limit().Beyond(g.need().Plus(younger))
	if scattered {
		// The totals would do, but not the way that the other gangs lie on the nodes.
		room[scarcest(g.need(), q.limit())] = 0
	}
	l[q] = lineHead{g, room}
}

func (p *linePlace) holds(now time.Time, timeout time.Duration, before, younger resource.Vector) bool {
	if p.until.IsZero() || !p.before.FitsIn(before) {
		p.until, p.lapsed = now.Add(doubled(timeout, p.lapses)), false
	}
	if p.before = before; !p.lapsed && !now.Before(p.until) {
		p.before, p.lapsedAt, p.lapsed = before.Plus(younger), now, true
		p.lapses++
	}
	return !p.lapsed
}

// scarcest returns the resource of which need is the largest part of the total.
func scarcest(need, total resource.Vector) (found int) {
	for i := range need {
		if float64(need[i])*float64(total[found]) > float64(need[found])*float64(total[i]) {
			found = i
		}
	}
	return found
}
