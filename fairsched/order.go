package fairsched

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// rank is an account's place among its siblings; lower goes first. It is worked
// out when the account changes, so that comparisons are cheap and consistent.
type rank struct {
	priority int32
	class    rankClass
	load     [3]float64
	// serial is an application's age. Queues go by name, unless they are empty.
	serial uint64
}

type rankClass uint8

const (
	belowMinimum rankClass = iota
	weighted
	weightless
)

func ranksBefore(a, b *account) bool {
	switch x, y := &a.rank, &b.rank; {
	case x.priority != y.priority:
		return x.priority > y.priority
	case x.class != y.class:
		return x.class < y.class
	case x.load[0] != y.load[0]:
		return x.load[0] < y.load[0]
	case x.load[1] != y.load[1]:
		return x.load[1] < y.load[1]
	case x.load[2] != y.load[2]:
		return x.load[2] < y.load[2]
	case x.serial != y.serial:
		return x.serial < y.serial
	}
	return a.queue.Name < b.queue.Name
}

// refreshOrder re-ranks a dirty account and the dirty ones below it, and files
// each under the shapes that it could place now.
func (s *Scheduler) refreshOrder(a *account) {
	for child := a.changed.First(); child != nil; child = a.changed.First() {
		s.refreshOrder(child)
	}
	if a.app != nil {
		s.reviewAM(a.app)
		s.reweigh(a)
	} else {
		s.reviewQueue(a)
	}
	a.dirty = false
	a.inChanged.Leave()
	s.changes.noteAccount(a)
	if a.parent == nil {
		return
	}
	siblings, shapes := &a.parent.ready, s.placeable(a)
	if shapes.empty() {
		siblings.Remove(&a.entry)
	} else if rank := a.currentRank(); rank != a.rank || !siblings.Update(&a.entry, shapes) {
		siblings.Remove(&a.entry)
		a.rank = rank
		siblings.Insert(&a.entry, a, shapes)
	}
}

// reviewQueue follows up a change in or below a queue.
func (s *Scheduler) reviewQueue(q *account) {
	if q.claims > 0 && q.mayBarClaims() {
		q.part.suspects.Push(&q.inSuspects, q)
	}
	if r := q.gatherer; r != nil && r.kind == QueueWait {
		q.part.waits.due.Push(&r.inDue, r)
	}
	if q.senior == nil && q.queue.Policy == alloc.FIFO {
		q.senior = q.seniorApp()
	}
	empty := q.PendingContainers > 0 && q.Allocated[resource.Memory]+q.Placeholders[resource.Memory] == q.stalled[resource.Memory]
	if empty && !q.empty {
		q.emptySince = s.uptime
	}
	q.empty = empty
}

// placeable returns the shapes that are wanted in or below the account and that
// its own limits allow.
func (s *Scheduler) placeable(a *account) shapeSet {
	if a.app != nil {
		return s.wantedBy(a)
	}
	shapes := a.ready.Summary().minus(a.barredAMs)
	if a.capped {
		shapes = a.part.shapes.fitting(shapes, a.room())
	}
	return shapes
}

func (s *Scheduler) wantedBy(a *account) (shapes shapeSet) {
	if !a.app.running || a.PendingContainers == 0 {
		return shapes
	}
	// An ask that is neither parked nor has claims speaks for all of its shape.
	unknown := len(a.wantedShapes)
	for _, k := range a.app.unspentAsks() {
		if k.account != a || !k.ordinary() {
			continue
		}
		if !k.inParked.Linked() {
			unknown -= oneIf(!shapes.has(k.shape.slot) && k.claims.Len() == 0)
			shapes.add(k.shape.slot)
		}
		if !a.noWait && s.wantsWait(k) {
			shapes.add(waitSlot)
		}
		if unknown == 0 {
			break
		}
	}
	return shapes
}

func (a *account) currentRank() rank {
	r, weight := rank{class: weighted}, a.queue.Weight
	if a.app != nil {
		r.priority, r.serial, weight = a.app.priority, a.app.serial, float64(a.weight)
	} else if a.empty {
		// By name, a queue with a stream of short jobs would win every tie. One whose
		// AM already waits for a task goes before one that would start another AM.
		r.serial = uint64(a.emptySince) | uint64(oneIf(a.stalled.IsZero()))<<63
	}
	policy := a.parent.queue.Policy
	if policy == alloc.FIFO {
		return r
	}
	// A stalled AM does no work. Counting it would put its first task behind every
	// newer application's AM.
	used := a.Used().Minus(a.stalled)
	if a.app != nil {
		// Space that comes free in a leaf is no gain to it if it only replaces a claim.
		used = used.Plus(a.claimed)
	}
	dominant := a.measure(used)
	floor := a.min[dominant]
	if policy == alloc.Fair {
		floor = min(floor, used[dominant]+a.Pending[dominant])
	}
	switch {
	case used[dominant] < floor:
		r.class, r.load[0] = belowMinimum, float64(used[dominant])/float64(floor)
		return r
	case !(weight > 0):
		r.class, weight = weightless, 1
	}
	if policy == alloc.Fair {
		r.load[0] = float64(used[resource.Memory]) / weight
		return r
	}
	// DRF compares the dominant resource first, and then the next largest.
	for i, total := range a.part.scale {
		if total > 0 {
			load := float64(used[i]) / float64(total) / weight
			for j := range r.load {
				r.load[j], load = max(r.load[j], load), min(r.load[j], load)
			}
		}
	}
	return r
}

// measure returns the resource by which an amount is held against the account's
// share: memory, or under a DRF parent the one it has most of for the cluster's
// size.
func (a *account) measure(amount resource.Vector) int {
	dominant, highest := resource.Memory, 0.0
	if a.parent != nil && a.parent.queue.Policy == alloc.DRF {
		for i, total := range a.part.scale {
			if total > 0 && float64(amount[i])/float64(total) > highest {
				dominant, highest = i, float64(amount[i])/float64(total)
			}
		}
	}
	return dominant
}

// rescale brings DRF's idea of the cluster's size up to date.
func (s *Scheduler) rescale(p *partition) {
	if p.scale == p.capacity {
		return
	}
	p.scale = p.capacity
	for a := range p.wanting.All() {
		a.touch()
	}
}

// scaleIsFarOff reports whether the cluster has changed too much for DRF to
// wait for the next tick.
func (p *partition) scaleIsFarOff() bool {
	for i, total := range p.capacity {
		if math.Abs(float64(total-p.scale[i])) > float64(total)/16 {
			return true
		}
	}
	return false
}
