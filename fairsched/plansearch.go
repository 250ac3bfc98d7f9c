package fairsched

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// maxStrikes is how many rounds of unconfirmed kills rule a node out. One only
// makes it the last resort, since a single process can hang on a sound node.
const maxStrikes = 2

// option is one way to make room for a claim.
type option struct {
	part    *draftPart
	victims []*candidate
	cost    cost
}

// search looks for the cheapest way to make room for one unit of an ask.
type search struct {
	s     *Scheduler
	draft *draft
	ask   *ask
	// scope is the lowest queue above the ask that is at its maximum, if one
	// is. Victims must then come from below it, and sum to at least deficit.
	scope   *account
	deficit resource.Vector

	// standings caches what the owners of containers would lose by giving.
	standings map[*account]standing
	furthest  map[*account]*account
	visited   map[*node]bool
	best      option
}

// standing is how an owner ranks as a giver.
type standing struct {
	gives bool
	cost  cost
}

func (s *Scheduler) newSearch(d *draft, k *ask) *search {
	q := &search{s: s, draft: d, ask: k, standings: map[*account]standing{}, furthest: map[*account]*account{}, visited: map[*node]bool{}}
	for a := k.account.parent; a != nil; a = a.parent {
		if !a.capped {
			continue
		}
		over := onceVictimsAreGone(a).Minus(a.draftLoss).Plus(a.draftGain).Plus(k.size).Beyond(a.max)
		for i := range over {
			if k.size[i] > 0 && over[i] > 0 {
				q.deficit[i] = max(q.deficit[i], over[i])
				if q.scope == nil {
					q.scope = a
				}
			}
		}
	}
	return q
}

// run tries the promising nodes, and then others in rotation. A cluster of up to
// enoughNodes is searched whole.
func (q *search) run() option {
	p := q.ask.account.part
	if parts := q.draft.parts; q.hurried() {
		q.visit(parts[len(parts)-1].node)
	} else {
		for _, part := range parts {
			if part.room[resource.Memory] > 0 && !q.settled() {
				q.visit(part.node)
			}
		}
	}
	q.visitSpare()
	for _, rows := range [...][]*localityRow{q.ask.hosts, q.ask.racks} {
		for _, row := range rows[:min(len(rows), enoughNodes)] {
			for _, n := range p.sites[row.name] {
				if q.ask.strict || len(q.visited) < enoughNodes {
					q.visit(n)
				}
			}
		}
	}
	if q.ask.group != nil {
		p.index.search(q.ask.size, toPlace, func(n *node) bool { q.visit(n); return q.settled() })
	}
	if len(p.nodes) > enoughNodes && !q.hurried() {
		q.visitYoungest(p.root)
	}
	for range min(len(p.nodes), mostNodes) {
		if q.settled() {
			break
		}
		p.round.cursor = (p.round.cursor + 1) % len(p.nodes)
		q.visit(p.nodes[p.round.cursor])
	}
	return q.best
}

// settled reports whether the best option so far is good enough to stop at.
func (q *search) settled() bool {
	c := q.best.cost
	return q.best.part != nil && (c == cost{} || (len(q.visited) >= enoughNodes || q.hurried()) && c.masters == 0 && !c.struck)
}

// hurried is true for the later members of a gang once the step's gas is spent.
// Its plan cannot be left half made, so they take the first that will do, beginning
// with the node of the member before.
func (q *search) hurried() bool { return len(q.draft.parts) > 0 && q.s.planningGas <= 0 }

// visitSpare tries the nodes where a victim already gives more than is claimed.
func (q *search) visitSpare() {
	left := mostNodes
	for r := range q.ask.account.part.spare.Backward() {
		if left--; left < 0 || q.settled() {
			return
		}
		if r.surplus()[resource.Memory] > 0 {
			q.visit(r.node)
		}
	}
}

// visitYoungest tries the nodes where the applications furthest above their
// shares have least work to lose.
func (q *search) visitYoungest(a *account) {
	for _, child := range a.queue.children {
		below := child.accounts[a.part.number]
		q.s.planningGas--
		if len(q.visited) < enoughNodes && (q.ask.account.below(below) || q.s.excess(below, below.kept()) > 0) {
			q.visitYoungest(below)
		}
	}
	if a.queue.IsParent || a.Containers == 0 {
		return
	}
	if top := q.furthestAbove(a); top != nil && q.standingOf(top).gives {
		left := enoughNodes / 2
		for c := range top.containers.Backward() {
			if !c.preempting && c.state != stopping && !q.visited[c.node] {
				q.visit(c.node)
				left--
			}
			if left == 0 {
				return
			}
		}
	}
}

func (q *search) visit(n *node) {
	k := q.ask
	if q.visited[n] {
		return
	}
	q.s.planningGas--
	if !n.usable() || !k.mayUse(n) || !k.size.FitsIn(n.Capacity) {
		return
	}
	q.visited[n] = true
	part := q.draft.partOn(n, k.size)
	lack := k.size.Beyond(part.room).Max(q.deficit)
	if lack.IsZero() {
		// Free space is of no use until the queue's victims have really gone.
		withDraft := func(a *account) resource.Vector { return usedOrClaimed(a).Plus(a.draftGain) }
		if part.base != nil || len(part.victims) > 0 || k.group != nil || k.account.barringQueue(k.size, withDraft) == nil {
			q.consider(option{part: part})
		}
		return
	}
	if n.strikes >= maxStrikes {
		return
	}
	bound := cost{struck: true, masters: math.MaxInt}
	if q.best.part != nil {
		bound = q.best.cost
	}
	base := cost{struck: n.strikes > 0}
	if q.hurried() && q.takeYoungest(part, lack, base) {
		return
	}
	picker := victimPicker{s: q.s, claimant: k.account, candidates: q.candidatesOn(n, base, bound), bestCost: bound}
	if victims := picker.pick(lack, base); victims != nil {
		q.consider(option{part, victims, picker.bestCost})
	}
}

// takeYoungest is the short way for a search in a hurry: the youngest worker on the
// node that is enough by itself, if there is one.
func (q *search) takeYoungest(part *draftPart, lack resource.Vector, base cost) bool {
	for c := range part.node.containers.Backward() {
		if c.am || !c.available() || !lack.FitsIn(*c.size) {
			continue
		}
		if st := q.standingOf(c.account); st.gives && q.s.canSpare(c.account, q.ask.account, *c.size) {
			q.consider(option{part, []*candidate{{container: c, owner: c.account, size: *c.size}}, base.plus(st.cost).plus(cost{work: q.s.lostWork(c)})})
			return true
		}
	}
	return false
}

// available reports whether the container is not spoken for by any plan.
func (c *container) available() bool { return !c.preempting && c.state != stopping && !c.drafted }

func (q *search) consider(o option) {
	if q.best.part == nil || o.cost.less(q.best.cost) {
		q.best = o
	}
}

// candidatesOn lists what may be taken on the node, but for the containers that
// alone would bring the base cost up to the bound.
func (q *search) candidatesOn(n *node, base, bound cost) (list []*candidate) {
	q.s.planningGas -= n.containers.Len()
	for c := range n.containers.All() {
		if !c.available() {
			continue
		}
		if st := q.standingOf(c.account); st.gives && (!c.am || q.s.mayTakeFrom(c.account, true, q.ask, q.draft.ground)) {
			st.cost.masters, st.cost.work = oneIf(c.am), q.s.lostWork(c)
			if base.plus(st.cost).less(bound) {
				list = append(list, &candidate{container: c, owner: c.account, size: *c.size, cost: st.cost})
			}
		}
	}
	for _, r := range n.reservations {
		if r.kind != Placeholder || r.drafted {
			continue
		}
		if owner := r.group.ask.account; q.standingOf(owner).gives {
			list = append(list, &candidate{placeholder: r, owner: owner, size: r.size, cost: cost{work: work(r.size, placeholderAge)}})
		}
	}
	return list
}

func (q *search) standingOf(owner *account) standing {
	st, known := q.standings[owner]
	if known {
		return st
	}
	claimant := q.ask.account
	q.s.planningGas -= gasPerOwner
	st.gives = q.s.mayTakeFrom(owner, false, q.ask, q.draft.ground) && (q.scope == nil || owner.below(q.scope)) &&
		q.s.canSpare(owner, claimant, resource.Vector{})
	if st.gives {
		st.cost.gap = q.excessOf(q.furthestAbove(owner.parent)) - q.excessOf(owner)
		st.cost.foreign = q.s.sideHasItsShare(claimant, owner)
	}
	q.standings[owner] = st
	return st
}

func (q *search) excessOf(a *account) float64 { return q.s.excess(a, a.kept().Minus(a.draftLoss)) }

// furthestAbove returns the application of the leaf that is furthest above its
// share.
func (q *search) furthestAbove(leaf *account) *account {
	top, known := q.furthest[leaf]
	if known {
		return top
	}
	highest := math.Inf(-1)
	for a := range leaf.apps.All() {
		if excess := q.excessOf(a); excess > highest {
			top, highest = a, excess
		}
	}
	q.s.planningGas -= leaf.apps.Len()
	q.furthest[leaf] = top
	return top
}
