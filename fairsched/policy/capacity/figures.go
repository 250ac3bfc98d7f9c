package capacity

import (
	"strconv"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// PartitionTree is the queues in one partition. Of each party, only what Config.Bound reads is needed.
type PartitionTree struct {
	Partition policy.Partition
	Root      *policy.Party
}

// Figures are what Hadoop derives for a queue and shows.
type Figures struct {
	// Partitions are by label. A queue is in those for which it has a key, and root is in all.
	Partitions map[string]PartitionFigures
	// The limits are zero for a parent.
	MaxApplications, MaxApplicationsPerUser int
}

// PartitionFigures are a queue's figures in one partition.
type PartitionFigures struct {
	// These are percents of the parent. In legacy mode a queue with a weight has a Capacity of 0.
	Capacity, MaxCapacity float32
	// These are percents of the partition.
	AbsoluteCapacity, AbsoluteMaxCapacity float32
	// Weight is -1 if the queue has none. NormalizedWeight runs from 0 to 1.
	Weight, NormalizedWeight float32
	// Min and Max are the effective resources. Max is never resource.Unbounded.
	Min, Max resource.Vector
}

// Figures returns the figures of every queue in the trees, by full name. It changes nothing.
func (c *Config) Figures(trees ...PartitionTree) map[string]Figures {
	all, portions := map[string]Figures{}, map[*Queue]float32{}
	for _, tree := range trees {
		c.walkBounds(tree.Partition, tree.Root, func(_ *policy.Party, b *bounds) {
			q := b.queue
			f, ok := all[q.Name]
			if !ok {
				f.Partitions = map[string]PartitionFigures{}
			}
			if b.on != nil {
				f.Partitions[tree.Partition.Label] = b.figures()
			}
			if portions[q] = max(portions[q], b.absolute); !q.IsParent {
				f.MaxApplications, f.MaxApplicationsPerUser = q.ApplicationLimits(float64(portions[q]))
			}
			all[q.Name] = f
		})
	}
	return all
}

func (b *bounds) figures() PartitionFigures {
	f := PartitionFigures{
		Capacity: b.capacity * 100, MaxCapacity: b.maxCapacity * 100,
		AbsoluteCapacity: b.absolute * 100, AbsoluteMaxCapacity: b.absoluteMax * 100,
		Weight: -1, NormalizedWeight: b.normalizedWeight, Min: b.min, Max: b.max,
	}
	if b.on.Guarantee.Form == Weight {
		f.Weight = float32(b.on.Guarantee.Value())
	}
	return f
}

// Party returns the queue and its declared descendants as a tree for Config.Bound or Config.Figures.
func (q *Queue) Party() *policy.Party {
	party := &policy.Party{Queue: q.Settings(), Children: make([]policy.Party, len(q.Children))}
	for i, child := range q.Children {
		party.Children[i] = *child.Party()
	}
	return party
}

// decimal widens a number to the one that the file has, so that 0.1 is not shown as 0.10000000149.
func decimal(x float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	return wide
}
