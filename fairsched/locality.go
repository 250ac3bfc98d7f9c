package fairsched

import (
	"slices"
	"strings"
	"time"
)

// locality is where an ask would like its containers, and where it insists.
type locality struct {
	// strict forbids every node that no row names.
	strict       bool
	rows         map[string]*localityRow
	hosts, racks []*localityRow
}

// localityRow is a host or rack with a positive count.
type localityRow struct {
	name  string
	count int
	// strict, on a rack, forbids its hosts other than the named ones.
	strict   bool
	position int
}

// reach is how far from its preferred hosts an ask is, or may go.
type reach uint8

const (
	onHost reach = iota
	inRack
	offRack
	forbidden
)

func (l *locality) listOf(name string) *[]*localityRow {
	if strings.HasPrefix(name, "/") {
		return &l.racks
	}
	return &l.hosts
}

func (l *locality) setRow(name string, count int, strict bool) {
	row, list := l.rows[name], l.listOf(name)
	switch {
	case row != nil && count > 0:
		row.count, row.strict = count, strict
	case row != nil:
		last := (*list)[len(*list)-1]
		(*list)[row.position], last.position = last, row.position
		*list = (*list)[:len(*list)-1]
		delete(l.rows, name)
	case count > 0:
		if l.rows == nil {
			l.rows = map[string]*localityRow{}
		}
		l.rows[name] = &localityRow{name, count, strict, len(*list)}
		*list = append(*list, l.rows[name])
	}
}

// spentRows remembers which rows a grant lowered, so that taking it back can
// restore them.
type spentRows struct{ host, rack, strictRack bool }

func (l *locality) spend(n *node) (spent spentRows) {
	if row := l.rows[n.Host]; row != nil {
		spent.host = true
		l.setRow(n.Host, row.count-1, row.strict)
	}
	if row := l.rows[n.Rack]; row != nil {
		spent.rack, spent.strictRack = true, row.strict
		l.setRow(n.Rack, row.count-1, row.strict)
	}
	return spent
}

func (l *locality) restore(n *node, spent spentRows) {
	raise := func(name string, strict bool) {
		if row := l.rows[name]; row != nil {
			row.count++
		} else {
			l.setRow(name, 1, strict)
		}
	}
	if spent.host {
		raise(n.Host, false)
	}
	if spent.rack {
		raise(n.Rack, spent.strictRack)
	}
}

func (l *locality) distanceTo(n *node) reach {
	if l.rows[n.Host] != nil {
		return onHost
	}
	switch rack := l.rows[n.Rack]; {
	case rack != nil && !rack.strict:
		return inRack
	case rack != nil || l.strict:
		return forbidden
	}
	return offRack
}

// mayUse reports whether anything but space and patience keeps the ask off the
// node.
func (k *ask) mayUse(n *node) bool { return k.reaches(n, offRack) }

func (k *ask) reaches(n *node, limit reach) bool {
	if k.grows != nil && n != k.grows.node {
		return false
	}
	return n.part == k.account.part && k.distanceTo(n) <= limit && !k.account.app.blacklists(n)
}

func (a *app) blacklists(n *node) bool {
	return len(a.blacklist) > 0 && (a.blacklist[n.Host] || a.blacklist[n.Rack])
}

// currentReach returns how far the ask may go now, and when that next widens.
func (s *Scheduler) currentReach(k *ask) (reach, time.Time) {
	until := k.waitingSince
	if len(k.hosts) > 0 {
		if until = until.Add(s.settings.NodeLocalityDelay); s.now.Before(until) {
			return onHost, until
		}
	}
	if len(k.racks) > 0 {
		if until = until.Add(s.settings.RackLocalityDelay); s.now.Before(until) {
			return inRack, until
		}
	}
	return offRack, time.Time{}
}

// pickNode returns the nearest node that the ask may have now, and of those the
// emptiest, or nil. A master keeps off the nodes where it failed before, unless
// no other will do.
func (s *Scheduler) pickNode(k *ask, why purpose) *node {
	if k.grows != nil {
		if n := k.grows.node; n.offers(k.size, why) && k.mayUse(n) && k.couldGatherOn(n) {
			return n
		}
		return nil
	}
	limit, _ := s.currentReach(k)
	if avoid := k.account.app.avoid; k.kind == masterAsk && len(avoid) > 0 {
		if n := k.nearestNode(limit, why, avoid); n != nil {
			return n
		}
	}
	return k.nearestNode(limit, why, nil)
}

// typicalRack is a guess at the nodes in a rack. It affects only which of two
// equivalent searches is used.
const typicalRack = 32

func (k *ask) nearestNode(limit reach, why purpose, avoid []string) (found *node) {
	within := func(distance reach) func(*node) bool {
		return func(n *node) bool {
			return k.reaches(n, distance) && !slices.Contains(avoid, n.ID) && (why == toPlace || k.couldGatherOn(n))
		}
	}
	if len(k.hosts) > 0 {
		found = k.bestNamedNode(k.hosts, len(k.hosts), why, within(onHost))
	}
	if found == nil && limit >= inRack && len(k.racks) > 0 {
		found = k.bestNamedNode(k.racks, len(k.racks)*typicalRack, why, within(inRack))
	}
	if found == nil && limit >= offRack && !k.strict {
		accept := within(offRack)
		k.account.part.index.search(k.size, why, func(n *node) bool {
			if accept(n) {
				found = n
			}
			return found != nil
		})
	}
	return found
}

// bestNamedNode searches the nodes that the rows name. On a full cluster it is
// quicker to go through the nodes with room, and with few rows through the rows;
// so it tries the first way for as long as the second would take.
func (k *ask) bestNamedNode(rows []*localityRow, effort int, why purpose, accept func(*node) bool) (best *node) {
	p := k.account.part
	stopped := p.index.search(k.size, why, func(n *node) bool {
		if accept(n) {
			best = n
		}
		effort--
		return best != nil || effort == 0
	})
	if best != nil || !stopped {
		return best
	}
	for _, row := range rows {
		for _, n := range p.sites[row.name] {
			if n.offers(k.size, why) && accept(n) && (best == nil || p.index.prefers(n, best, why)) {
				best = n
			}
		}
	}
	return best
}
