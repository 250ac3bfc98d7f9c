package jmx

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// capacityQueues returns the beans of a queue and all below it. As on Hadoop, QueueMetrics has
// the resources of the unlabelled nodes only [CSQueueMetrics].
func (b *Beans) capacityQueues(q *view.CapacityQueue, read func() *figures) []bean {
	path := pathOf(q.Own.Name)
	beans := []bean{metricsBean("QueueMetrics", path, func() []attribute { return b.capacityMetrics(q, read()) })}
	for i := range q.ByPartition {
		p := &q.ByPartition[i]
		partition := []property{{"partition", p.Label}}
		attributes := func() []attribute {
			return slices.Concat([]attribute{text("tag.Partition", p.Label)}, b.tags(q.Own.Name), b.usage(&p.Usage, model.Available(p.Min, &p.Usage)))
		}
		if q.Own.Parent == nil {
			beans = append(beans, metricsBean("PartitionQueueMetrics", partition, attributes))
		}
		beans = append(beans, metricsBean("PartitionQueueMetrics", slices.Concat(partition, path), attributes))
	}
	if q.Own.Config().Site.UserMetrics {
		for _, partitions := range q.ByUser() {
			name := slices.Concat(path, []property{{"user", partitions[0].Name}})
			beans = append(beans, metricsBean("QueueMetrics", name, func() []attribute { return b.userMetrics(q, partitions[0]) }))
		}
	}
	for _, child := range q.Below {
		beans = append(beans, b.capacityQueues(child, read)...)
	}
	return beans
}

func (b *Beans) capacityMetrics(q *view.CapacityQueue, f *figures) []attribute {
	name, p := q.Own.Name, q.Unlabelled()
	// Hadoop counts users and AMs only on leaves.
	var ams fairsched.Usage
	if !q.Parent {
		ams = p.Usage
	}
	active := slices.DeleteFunc(q.ByUser(), func(partitions []fairsched.UserView) bool { return !partitions[0].Active })
	return slices.Concat(
		b.tags(name),
		[]attribute{
			number("ActiveApplications", f.asking[name]), number("ActiveUsers", len(active)),
			fraction("UsedCapacity", p.UsedCapacity), fraction("AbsoluteUsedCapacity", p.AbsoluteUsedCapacity),
			fraction("GuaranteedCapacity", p.Capacity), fraction("GuaranteedAbsoluteCapacity", p.AbsoluteCapacity),
			fraction("MaxCapacity", p.MaxCapacity), fraction("MaxAbsoluteCapacity", p.AbsoluteMaxCapacity),
		},
		b.history(name, f), b.usage(&p.Usage, model.Available(p.Min, &p.Usage)),
		amounts("Guaranteed", p.Min), amounts("MaxCapacity", p.Max),
		b.configured("GuaranteedCapacity", p.Min), b.configured("MaxCapacity", p.Max),
		amounts("AMResourceLimit", p.AMLimit), amounts("UsedAMResource", ams.AM),
	)
}

// userMetrics is given the first of a user's partitions.
func (b *Beans) userMetrics(q *view.CapacityQueue, u fairsched.UserView) []attribute {
	if u.Label != "" {
		u = fairsched.UserView{Name: u.Name, PendingApps: u.PendingApps, ActiveApps: u.ActiveApps}
	}
	return slices.Concat(
		b.tags(q.Own.Name),
		[]attribute{text("tag.User", u.Name), number("AppsPending", u.PendingApps), number("AppsRunning", u.ActiveApps)},
		b.usage(&u.Usage, q.ShownLimit(u.Limit).Beyond(u.Used())),
		amounts("AMResourceLimit", q.ShownLimit(u.AMLimit)), amounts("UsedAMResource", u.AM),
	)
}

// fraction always has a point, as Java's floats have.
func fraction(name string, percent float32) attribute {
	value := strconv.FormatFloat(float64(percent/100), 'f', -1, 32)
	if !strings.Contains(value, ".") {
		value += ".0"
	}
	return attribute{name, value}
}
