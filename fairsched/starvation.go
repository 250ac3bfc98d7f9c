package fairsched

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// owed says on what ground an ask may preempt.
type owed uint8

const (
	notOwed owed = iota
	owedFairShare
	owedMinShare
	// owedByNeighbours is a fair share that only the application's own leaf
	// can give, because the leaf may not grow.
	owedByNeighbours
)

// holding is what counts when asking whether an application is starved. The
// placeholders of an incomplete gang are of no use to it yet.
func (a *account) holding() resource.Vector {
	if a.app.gang.incomplete() {
		return a.present().Minus(a.Placeholders)
	}
	return a.present()
}

func (s *Scheduler) belowThreshold(a *account, amount resource.Vector) bool {
	_, has, share := s.against(a, amount)
	return float64(has) < a.queue.FairShareThreshold*float64(share)
}

// belowMinimum judges a leaf as its share is judged, by one resource, but only
// among those that its minimum names.
func (a *account) belowMinimum(amount resource.Vector) bool {
	for i := range amount {
		amount[i] *= int64(oneIf(a.min[i] > 0))
	}
	i := a.measure(amount)
	if amount.IsZero() {
		i = a.measure(a.min)
	}
	return amount[i] < a.min[i]
}

// leafBelowMinimum judges the application's leaf, with its own holding in it.
func (a *account) leafBelowMinimum() bool {
	leaf := a.parent
	return !leaf.min.IsZero() && leaf.belowMinimum(leaf.present().Minus(a.present()).Plus(a.holding()))
}

// findStarved moves on the clocks of those who are content, and lines up the
// applications whose own clock, or whose leaf's, has run out.
func (s *Scheduler) findStarved(p *partition) {
	if !s.settings.Preemption {
		return
	}
	type claimant struct {
		*account
		excess float64
	}
	var starved []claimant
	for a := range p.wanting.All() {
		if !s.belowThreshold(a, a.holding()) {
			a.contentAt = s.now
		}
		if !a.leafBelowMinimum() {
			a.parent.contentAt = s.now
		}
		if a.app.running && a.PendingContainers > a.claims-a.waits && (s.starvedOfFairShare(a) || s.starvedOfMinShare(a.parent)) {
			starved = append(starved, claimant{a, s.excess(a, a.kept().Plus(a.claimed))})
		}
	}
	slices.SortFunc(starved, func(a, b claimant) int {
		return cmp.Or(cmp.Compare(a.excess, b.excess), compareSeniority(a.app, b.app))
	})
	line := make([]*account, len(starved))
	for i, c := range starved {
		line[i] = c.account
	}
	p.round.begin(line)
}

func (s *Scheduler) starvedOfFairShare(a *account) bool {
	return a.queue.FairShareTimeout != alloc.Never && s.now.Sub(a.contentAt) >= a.queue.FairShareTimeout
}

func (s *Scheduler) starvedOfMinShare(leaf *account) bool {
	return leaf.queue.MinShareTimeout != alloc.Never && s.now.Sub(leaf.contentAt) >= leaf.queue.MinShareTimeout
}

// entitlement says whether one unit of the ask may be had by preemption, on top
// of all that its application has claimed. own is the unit's claim, if it has
// one already. The plan and every second look ask this same question.
func (s *Scheduler) entitlement(k *ask, own *claim) owed {
	if k.group != nil {
		return s.gangEntitlement(k.group.gang)
	}
	a, leaf := k.account, k.account.parent
	has, leafHas := a.present().Plus(a.claimed), leaf.present().Plus(leaf.claimed)
	if own != nil {
		has, leafHas = has.Minus(k.size), leafHas.Minus(k.size)
	}
	return s.groundFor(a, has, leafHas, k.size)
}

// gangEntitlement is entitlement for all of a gang's unplaced members, as if
// they were one container.
func (s *Scheduler) gangEntitlement(g *gang) owed {
	if !g.incomplete() {
		return notOwed
	}
	a, leaf := g.app.home, g.app.home.parent
	leafHas := leaf.present().Plus(leaf.claimed).Minus(a.claimed).Minus(a.Placeholders)
	return s.groundFor(a, a.holding(), leafHas, a.Pending.Plus(a.Placeholders))
}

// groundFor says why an application that has this much, in a leaf that has that
// much, is owed size more.
func (s *Scheduler) groundFor(a *account, has, leafHas, size resource.Vector) owed {
	leaf := a.parent
	if size[resource.Memory] == 0 && leaf.queue.Policy != alloc.DRF {
		// Only memory is shared, so there would be no end to such claims.
		return notOwed
	}
	starved := s.starvedOfFairShare(a) && s.belowThreshold(a, has)
	leafWithinShare := s.excess(leaf, leafHas.Plus(size)) <= 0
	// The last container may cross the threshold, but not the share. An
	// application with no worker may cross that too, or one whose every
	// container is larger than its share would starve for ever.
	switch noWorker := has == a.AM; {
	case starved && (s.excess(a, has.Plus(size)) <= 0 || noWorker && leafWithinShare):
		return owedFairShare
	case s.starvedOfMinShare(leaf) && leaf.belowMinimum(leafHas) && leafWithinShare:
		return owedMinShare
	case starved && noWorker:
		return owedByNeighbours
	}
	return notOwed
}

// mayTakeFrom reports whether the ask may preempt a container of the owner's on
// the given ground. A leaf's minimum is not helped by taking from that leaf.
func (s *Scheduler) mayTakeFrom(owner *account, am bool, k *ask, ground owed) bool {
	if owner == k.account || !owner.queue.Preemptable || ground == owedByNeighbours && owner.queue != k.account.queue {
		return false
	}
	if owner.queue == k.account.queue && (ground == owedMinShare || owner.app.priority > k.account.app.priority) {
		return false
	}
	if allowed, set := s.settings.PreemptAMsIn[owner.queue.Name]; am && set {
		return allowed
	}
	return !am || s.settings.PreemptAMs
}

// canSpare reports whether the owner can lose this much to the claimant, on top
// of all that it is losing already.
func (s *Scheduler) canSpare(owner, claimant *account, loss resource.Vector) bool {
	return s.keepsShare(owner, claimant, func(a *account) resource.Vector { return a.kept().Minus(a.draftLoss).Minus(loss) })
}

// keepsShare reports whether the owner would be left enough by the claimant.
// Each of its queues must stay at or above its share, up to the one that it has
// in common with the claimant. So must the owner itself, unless the claimant's
// side of the tree is short as a whole; otherwise two applications could take
// from each other in turn.
func (s *Scheduler) keepsShare(owner, claimant *account, leftWith func(*account) resource.Vector) bool {
	if owner.parent != claimant.parent && !s.sideHasItsShare(claimant, owner) {
		owner = owner.parent
	}
	for a := owner; !claimant.below(a); a = a.parent {
		left := leftWith(a)
		if s.excess(a, left) < 0 || a.app == nil && !a.queue.IsParent && a.belowMinimum(left) {
			return false
		}
	}
	return true
}

// sideHasItsShare reports whether the highest queue that holds the claimant and
// not the other has its share. The claimant's shortfall then lies with its own
// neighbours.
func (s *Scheduler) sideHasItsShare(claimant, other *account) bool {
	side := claimant
	for !other.below(side.parent) {
		side = side.parent
	}
	return side != claimant && s.excess(side, side.Used()) >= 0
}
