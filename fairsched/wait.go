package fairsched

import (
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// maxWaitDoublings limits how much longer an ask's wait reservations get as they
// keep timing out.
const maxWaitDoublings = 3

// wantsWait reports whether the ask has an unclaimed unit that is large enough
// for smaller ones to starve it.
func (s *Scheduler) wantsWait(k *ask) bool {
	if k.claims.Len() >= k.wanted() {
		return false
	}
	large := func(i int) bool {
		return float64(k.size[i]) >= s.settings.ReservationThreshold*float64(s.settings.Increment[i])
	}
	// Smaller asks can starve one for a GPU of memory, whatever its size.
	needsMore := k.size != resource.Of(k.size[resource.Memory], k.size[resource.VCores])
	return large(resource.Memory) || needsMore || k.account.queue.Policy == alloc.DRF && large(resource.VCores)
}

// mayWait reports whether the application may have one more wait reservation.
// Only one that is owed space may keep it idle.
func (s *Scheduler) mayWait(a *account) bool {
	promised := func(a *account) resource.Vector { return usedOrClaimed(a).Plus(a.waiting) }
	return s.underWaitLimit(a) && (s.excess(a, promised(a)) < 0 || a.parent.belowMinimum(promised(a.parent)))
}

func (s *Scheduler) underWaitLimit(a *account) bool {
	// The small step down keeps 0.05 × 60 from being rounded up to 4.
	return float64(a.waits) < math.Ceil(s.settings.ReservableNodes*float64(len(a.part.nodes))-1e-9)
}

// couldGatherOn reports whether the ask would fit on the node beside what stays
// there for as long as it waits: its master, the container that is to grow, or
// its gang's placeholders.
func (k *ask) couldGatherOn(n *node) bool {
	need := k.size
	if k.grows != nil {
		need = need.Plus(*k.grows.size)
	}
	if master := k.account.app.master; master != nil && master.node == n && master != k.grows && master.state != stopping {
		need = need.Plus(*master.size)
	}
	for _, r := range n.reservations {
		if k.group != nil && r.kind == Placeholder && r.group.gang == k.group.gang {
			need = need.Plus(r.size)
		}
	}
	return need.FitsIn(n.Capacity)
}

// reserve starts gathering space for one unit of the ask, if some node could
// hold it.
func (s *Scheduler) reserve(k *ask) bool {
	n := s.pickNode(k, toReserve)
	if n == nil {
		return false
	}
	r := s.openReservation(Wait, n)
	r.size, n.wait = k.size, r
	s.addClaim(r, k, notOwed)
	s.extendWait(r)
	s.post(r)
	return true
}

func (s *Scheduler) extendWait(r *reservation) {
	patience := time.Duration(1) << min(r.claims[0].ask.timeouts, maxWaitDoublings)
	r.deadline = s.now.Add(s.settings.WaitTimeout * patience)
	s.timers.set(&r.timer, r.deadline)
}

// tendWait gathers what the node has free, and serves the claim once that is
// enough.
func (s *Scheduler) tendWait(r *reservation) {
	if held := r.held.Plus(r.node.free()).Min(r.size); held != r.held {
		r.held = held
		s.post(r)
		s.extendWait(r)
	}
	if c := r.claims[0]; r.held == r.size && !s.serve(c) {
		s.dropClaim(c)
	}
}

// expireWait gives up on a node that has stopped yielding. The node rests, so
// that the space goes to asks that can run rather than to the next reservation.
func (s *Scheduler) expireWait(r *reservation) {
	k := r.claims[0].ask
	k.timeouts++
	rested := s.now.Add(s.settings.UpdateInterval)
	s.timers.set(&r.node.resting, rested)
	if k.group != nil {
		k.group.gang.restUntil = rested
	}
	s.endReservation(r)
}

// retryWaits lets the applications that are owed space try to reserve again.
func (s *Scheduler) retryWaits(p *partition) {
	for a := range p.wanting.All() {
		if a.noWait && s.mayWait(a) {
			a.noWait = false
			a.touch()
		}
	}
}
