package fair

import (
	"fmt"
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/internal/split"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Of returns the allocation file's settings for a queue of this policy.
func Of(q *policy.Queue) *Queue { return q.Rules.(*Queue) }

// RootQueue implements policy.Config.
func (c *Config) RootQueue() *policy.Queue { return c.Root.Settings() }

// Place applies the queuePlacementPolicy.
func (c *Config) Place(request mapping.Request, queues policy.Tree) (string, error) {
	return c.Placement.Place(request, queues.Describe)
}

// Dynamic implements policy.Config.
func (c *Config) Dynamic(parent *policy.Queue, name string, isParent bool) *policy.Queue {
	return c.Undeclared(Of(parent), name, isParent).Settings()
}

// Recovery gives up the default scheduling policy if root would refuse it.
func (c *Config) Recovery(root *policy.Queue, name string) *policy.Queue {
	leaf := c.Undeclared(Of(root), name, false)
	if !Of(root).Policy.Admits(leaf.Policy) {
		leaf.Policy = Fair
	}
	return leaf.Settings()
}

// Bound gives each queue its own limits, whatever the others have.
func (c *Config) Bound(p policy.Partition, q *policy.Party) {
	q.Min, q.Max = Of(q.Queue).limits(p.Label, p.Capacity)
	for i := range q.Children {
		c.Bound(p, &q.Children[i])
	}
}

// emptyQueueLife is how long an undeclared queue outlives its last application.
const emptyQueueLife = 10 * time.Second

// Settings returns the queue as the scheduler sees it.
func (q *Queue) Settings() *policy.Queue {
	endless := resource.All(resource.Unbounded)
	_, ceiling := q.limits("", endless)
	maxContainer := q.MaxContainer.Amount
	if q.MaxContainer.Relative {
		maxContainer = endless
	}
	return &policy.Queue{
		Name: q.Name, IsParent: q.IsParent, Weight: q.Weight,
		Ceiling: ceiling, MaxIsRelative: q.Max.Relative, MaxContainer: maxContainer, MaxApps: q.MaxApps, MaxAMShare: q.MaxAMShare,
		InOrder: q.Policy == FIFO, AllResources: q.Policy == DRF,
		ShareThreshold: q.FairShareThreshold, ShareTimeout: q.FairShareTimeout, MinimumTimeout: q.MinShareTimeout, Preemptable: q.Preemptable,
		Submit: q.Submit, Administer: q.Administer, Labels: q.Labels,
		AppShares: true, EmptyLife: emptyQueueLife, Rules: q,
		Names: &policy.Names{MaxApps: "maxRunningApps", Max: "maxResources", Labels: "accessibleNodeLabels"},
	}
}

// Declared implements policy.Rules.
func (q *Queue) Declared() []*policy.Queue {
	children := make([]*policy.Queue, len(q.Children))
	for i, child := range q.Children {
		children[i] = child.Settings()
	}
	return children
}

// CheckChild refuses a scheduling policy that does not go with the parent's.
func (q *Queue) CheckChild(child *policy.Queue) error {
	if theirs := Of(child).Policy; !q.Policy.Admits(theirs) {
		return fmt.Errorf("its policy would be %s, which the %s policy of %s does not allow", theirs, q.Policy, q.Name)
	}
	return nil
}

// KeepKindOf also keeps the settings that suit only one kind of queue.
func (q *Queue) KeepKindOf(before *policy.Queue) *policy.Queue {
	interim, old := *q, Of(before)
	interim.IsParent, interim.Children = old.IsParent, nil
	interim.Policy, interim.MaxAMShare = old.Policy, old.MaxAMShare
	return interim.Settings()
}

// Admit takes every application as it comes.
func (q *Queue) Admit(s policy.Submission) (policy.Terms, error) {
	terms := policy.Terms{Lifetime: s.Lifetime}
	if s.Priority != nil {
		terms.Priority = *s.Priority
	}
	return terms, nil
}

// TotalMin counts a minimum once, although it holds in each partition.
func (q *Queue) TotalMin(_, capacity resource.Vector) resource.Vector { return q.Min.In(capacity) }

// limits are minResources and maxResources, of which the first wins.
func (q *Queue) limits(label string, capacity resource.Vector) (least, most resource.Vector) {
	least = q.Min.In(capacity)
	most = q.Max.In(capacity).Max(least)
	if label != "" {
		// Hadoop lets a minimum exceed the cluster, and shows it as the share.
		// A label must not add to that for nodes that it does not have.
		least = least.Min(capacity)
	}
	return least, most
}

// Divide goes by weight, within the children's limits.
func (q *Queue) Divide(share resource.Vector, types int, children []policy.Party) {
	if q.Policy != DRF {
		types = 1
	}
	members := make([]split.Member, len(children))
	for i := range types {
		for j := range children {
			child := &children[j]
			members[j] = split.Member{Weight: child.Queue.Weight, Min: child.Min[i], Max: child.Max[i]}
		}
		split.Divide(share[i], members)
		for j := range children {
			children[j].Share[i] = members[j].Share
		}
	}
}

// AMLimit is maxAMShare of the fair share. Of a resource in which the leaf has no share, as with
// vcores under the fair policy, Hadoop takes what is free [FSLeafQueue]. But on a full cluster
// that is nothing, and no AM would ever start; so the leaf may count on the same part of each
// resource as its share is of the memory.
func (q *Queue) AMLimit(b policy.AMBasis) resource.Vector {
	part := min(float64(b.Share[resource.Memory])/float64(max(b.Capacity[resource.Memory], 1)), 1)
	for i, available := range b.Free {
		if !b.Reported {
			available = max(available, int64(math.Ceil(float64(b.Capacity[i])*part)))
		}
		if b.Share[i] == 0 {
			b.Share[i] = min(available, b.Max[i])
		}
	}
	return policy.AMPart(q.MaxAMShare, b.Share)
}

// The classes of a rank, first served first.
const (
	belowMinimum uint8 = iota
	weighted
	weightless
)

// Rank serves those below their minimum first, and then by usage over weight.
func (q *Queue) Rank(child policy.Load) policy.Rank {
	r, used, weight := policy.Rank{Priority: child.Priority, Class: weighted}, &child.Used, child.Weight
	if q.Policy == FIFO {
		return r
	}
	dominant := resource.Memory
	if q.Policy == DRF {
		dominant = used.Dominant(child.Scale)
	}
	floor := child.Min[dominant]
	if q.Policy == Fair {
		floor = min(floor, used[dominant]+child.Pending[dominant])
	}
	switch {
	case used[dominant] < floor:
		r.Class, r.Load[0] = belowMinimum, float64(used[dominant])/float64(floor)
		return r
	case !(weight > 0):
		r.Class, weight = weightless, 1
	}
	if q.Policy == Fair {
		r.Load[0] = float64(used[resource.Memory]) / weight
		return r
	}
	// DRF compares the dominant resource first, and then the next largest.
	for i, total := range child.Scale {
		if total > 0 {
			load := float64(used[i]) / float64(total) / weight
			for j := range r.Load {
				r.Load[j], load = max(r.Load[j], load), min(r.Load[j], load)
			}
		}
	}
	return r
}
