package capacity

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/internal/split"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// TotalMin is the sum, since each partition has a guarantee of its own.
func (q *Queue) TotalMin(sum, _ resource.Vector) resource.Vector { return sum }

// Divide gives each child its guarantee, and the spare room in proportion to the guarantees.
// Children without one share equally what the others cannot take.
func (q *Queue) Divide(share resource.Vector, types int, children []policy.Party) {
	if q.config.Site.MemoryOnly {
		types = 1
	}
	members := make([]split.Member, len(children))
	for i := range types {
		for j := range children {
			child := &children[j]
			members[j] = split.Member{Weight: child.Portion, Min: min(child.Min[i], child.Max[i]), Max: child.Max[i]}
		}
		split.Divide(share[i], members)
		left := share[i]
		for j := range members {
			m := &members[j]
			left -= m.Share
			if m.Weight > 0 {
				m.Min, m.Max = m.Share, m.Share
			}
			m.Weight = 1
		}
		if left > 0 {
			split.Divide(share[i], members)
		}
		for j := range children {
			children[j].Share[i] = members[j].Share
		}
	}
}

// The classes of a queue's rank, first served first.
const (
	belowGuarantee uint8 = iota
	atGuarantee
	noGuarantee
)

// Rank follows the queue's ordering-policy.
func (q *Queue) Rank(child policy.Load) policy.Rank {
	switch {
	case q.IsParent:
		return q.rankQueue(&child)
	case q.Ordering == FIFO:
		return policy.Rank{Priority: child.Priority}
	}
	load := float64(child.Used[resource.Memory])
	if q.SizeBasedWeight && load > 0 {
		load /= math.Log2(1 + load + float64(child.Pending[resource.Memory]))
	}
	return policy.Rank{Load: [3]float64{load}}
}

// rankQueue keeps the priority in the load, because it counts only between queues on the same
// side of their guarantees [PriorityUtilizationQueueOrderingPolicy].
func (q *Queue) rankQueue(child *policy.Load) policy.Rank {
	var priority float64
	if q.Ordering == PriorityUtilization {
		priority = float64(of(child.Queue).Priority)
	}
	used, guarantee := float64(child.Used[resource.Memory]), float64(child.Min[resource.Memory])
	if !q.config.Site.MemoryOnly {
		used, guarantee = q.config.size(&child.Used, child.Scale), q.config.size(child.Min, child.Scale)
	}
	if guarantee == 0 {
		return policy.Rank{Class: noGuarantee, Load: [3]float64{used, -priority}}
	}
	rank := policy.Rank{Class: belowGuarantee, Load: [3]float64{-priority, used / guarantee, -child.Portion}}
	if used >= guarantee {
		rank.Class = atGuarantee
	}
	return rank
}

// AMFractionOn returns maximum-am-resource-percent for a label.
func (q *Queue) AMFractionOn(label string) float32 {
	if on := q.Capacities[label]; on != nil && on.AMFraction >= 0 {
		return on.AMFraction
	}
	return q.AMFraction
}

// AMLimit is a fraction of the guarantee or, on unlabelled nodes, of what the leaf could have
// now if that is more.
func (q *Queue) AMLimit(b policy.AMBasis) resource.Vector {
	basis := b.Min
	if b.Label == "" {
		var reach resource.Vector
		for i := range q.config.Types {
			reach[i] = max(basis[i], b.Reach[i]-b.Reach[i]%q.config.step(i))
		}
		// Hadoop takes one or the other whole, so spare vcores add nothing while memory is short.
		if q.config.fits(basis, b.Reach) {
			basis = reach
		}
	}
	limit := q.config.amPart(float64(q.AMFractionOn(b.Label)), q.config.orElse(basis, b.Max.Min(b.Capacity)))
	if b.Reported && q.config.Site.MemoryOnly {
		limit[resource.VCores] = min(limit[resource.Memory], 1)
	}
	return limit
}

// orElse replaces the zeros of a guarantee that has memory. A small guarantee rounds to no
// vcores, and Hadoop, which compares only the largest share, is not held up by that.
func (c *Config) orElse(guarantee, fallback resource.Vector) resource.Vector {
	for i := range c.Types {
		if guarantee[i] == 0 && guarantee[resource.Memory] > 0 {
			guarantee[i] = fallback[i]
		}
	}
	return guarantee
}

// amPart rounds up to the minimum allocation. The 32-bit product keeps a tenth of 10240 at 1024.
func (c *Config) amPart(fraction float64, basis resource.Vector) (part resource.Vector) {
	for i := range c.Types {
		exact := float64(basis[i]) * max(fraction, 0)
		if c.Site.MemoryOnly {
			exact = math.Round(exact)
		}
		part[i] = c.roundUp(i, float64(float32(exact)))
	}
	return part
}

// step is the minimum allocation of a type, and at least 1.
func (c *Config) step(i int) int64 { return max(c.MinAllocation[i], 1) }

func (c *Config) roundUp(i int, amount float64) int64 {
	// The cap leaves room for the scheduler to multiply the result by a user's weight.
	const most = 1 << 52
	step := c.step(i)
	return int64(math.Ceil(min(amount, most)/float64(step))) * step
}
