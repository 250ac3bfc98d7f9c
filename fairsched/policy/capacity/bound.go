package capacity

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// bounds are a queue's guarantee and maximum in one partition, as Hadoop works them out.
type bounds struct {
	queue *Queue
	// on is nil if no key gives the queue a place in the partition.
	on       *Capacities
	min, max resource.Vector
	// These are fractions: of the parent, and of the partition.
	capacity, maxCapacity, absolute, absoluteMax float32
	normalizedWeight                             float32
}

// Bound implements policy.Config.
func (c *Config) Bound(p policy.Partition, root *policy.Party) {
	c.walkBounds(p, root, func(party *policy.Party, b *bounds) {
		// Legacy mode lets a guarantee exceed the maximum, but nothing can be owed beyond that.
		party.Min, party.Max, party.Portion = b.min.Min(b.max), b.max, float64(b.absolute)
		if p.Lends && (b.on == nil || !b.queue.MayUse(p.Label)) {
			party.Min, party.Max, party.Portion = resource.Vector{}, b.queue.loanLimit(p.Capacity), 0
		}
		for i, whole := range p.Capacity {
			if party.Max[i] >= whole {
				party.Max[i] = resource.Unbounded
			}
		}
	})
}

// loanLimit applies the unlabelled maximums of the queue and its ancestors to another partition.
func (q *Queue) loanLimit(limit resource.Vector) resource.Vector {
	if q.Parent != nil {
		limit = q.Parent.loanLimit(limit)
	}
	for i, amount := range q.maximum("").Amounts {
		switch {
		case amount.Value == 0 && (amount.Form == Absolute || !q.config.LegacyMode):
		case amount.Form == Absolute:
			limit[i] = min(limit[i], int64(amount.Value))
		default:
			limit[i] = int64(float64(limit[i]) * amount.Value / 100)
		}
	}
	return limit
}

// walkBounds visits each queue of the tree with its bounds, parents first.
func (c *Config) walkBounds(p policy.Partition, root *policy.Party, visit func(*policy.Party, *bounds)) {
	var walk func(party *policy.Party, b *bounds)
	walk = func(party *policy.Party, b *bounds) {
		visit(party, b)
		if len(party.Children) == 0 {
			return
		}
		order := servingOrder(b.queue, party.Children)
		children := make([]bounds, len(order))
		for i, child := range order {
			q := of(child.Queue)
			children[i] = bounds{queue: q, on: q.Capacities[p.Label]}
		}
		f := family{config: c, label: p.Label, whole: p.Capacity, parent: b}
		for i := range children {
			if children[i].on != nil {
				f.children = append(f.children, &children[i])
			}
		}
		f.bound()
		for i, child := range order {
			walk(child, &children[i])
		}
	}
	q := of(root.Queue)
	maximum := q.maximum(p.Label)
	most := maximum.Fraction()
	walk(root, &bounds{
		queue: q, on: q.On(p.Label), min: p.Capacity, max: partOf(p.Capacity, most),
		capacity: 1, absolute: 1, maxCapacity: most, absoluteMax: most,
	})
}

// servingOrder returns the children in the order in which they get their guarantees. Leaves of
// legacy auto-creation come last, those with applications for longest first.
func servingOrder(parent *Queue, children []policy.Party) []*policy.Party {
	order := make([]*policy.Party, len(children))
	for i := range children {
		order[i] = &children[i]
	}
	if parent.AutoCreation == Legacy {
		turn := func(p *policy.Party) uint64 {
			if of(p.Queue).Creation != DynamicLegacy {
				return 0
			}
			return cmp.Or(p.BusySince, ^uint64(0))
		}
		slices.SortStableFunc(order, func(a, b *policy.Party) int { return cmp.Compare(turn(a), turn(b)) })
	}
	return order
}

// family is a parent and those of its children that have a place in one partition.
type family struct {
	config   *Config
	label    string
	whole    resource.Vector
	parent   *bounds
	children []*bounds
}

func (f *family) bound() {
	var weights float32
	for _, child := range f.children {
		if child.on.Guarantee.Form == Weight {
			weights += float32(child.on.Guarantee.Value())
		}
	}
	for _, child := range f.children {
		if child.on.Guarantee.Form == Weight && weights > 0 && f.config.LegacyMode {
			child.normalizedWeight = float32(child.on.Guarantee.Value()) / weights
		}
	}
	if f.config.LegacyMode {
		f.boundFractions()
		f.boundAbsolutes()
	} else {
		f.boundVectors()
	}
}

// deriveFractions sets the fractions of a child whose amounts are known.
func (f *family) deriveFractions(child *bounds) {
	ratio := func(part, of *resource.Vector) float32 {
		if whole := f.config.size(of, &f.whole); whole > 0 {
			return float32(f.config.size(part, &f.whole) / whole)
		}
		return 0
	}
	child.capacity, child.maxCapacity = ratio(&child.min, &f.parent.min), ratio(&child.max, &f.parent.max)
	child.absolute, child.absoluteMax = child.capacity*f.parent.absolute, child.maxCapacity*f.parent.absoluteMax
}

// partOf rounds down.
func partOf(whole resource.Vector, fraction float32) resource.Vector {
	for i := range whole {
		whole[i] = int64(float64(whole[i]) * float64(fraction))
	}
	return whole
}
