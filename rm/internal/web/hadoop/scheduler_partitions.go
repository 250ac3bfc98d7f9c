package hadoop

import (
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

// capacities writes Hadoop's QueueCapacitiesInfo.
func (w capacityWriter) capacities(q *view.CapacityQueue) {
	w.Element("capacities", func() {
		jersey.List(w.Writer, "queueCapacitiesByPartition", q.ByPartition, func(p *view.CapacityPartition) {
			w.Text("partitionName", p.Label)
			w.vector(q.Own, p.Label)
			w.Float("capacity", p.Capacity)
			w.Float("usedCapacity", p.UsedCapacity)
			w.Float("maxCapacity", p.MaxCapacity)
			w.Float("absoluteCapacity", p.AbsoluteCapacity)
			w.Float("absoluteUsedCapacity", p.AbsoluteUsedCapacity)
			w.Float("absoluteMaxCapacity", p.AbsoluteMaxCapacity)
			w.Float("maxAMLimitPercentage", p.AMFraction*100)
			w.Float("weight", p.Weight)
			w.Float("normalizedWeight", p.NormalizedWeight)
			w.amounts("configuredMinResource", p.ConfiguredMin)
			w.amounts("configuredMaxResource", p.ConfiguredMax)
			w.amounts("effectiveMinResource", p.Min)
			w.amounts("effectiveMaxResource", p.Max)
		})
	})
}

// vector writes a guarantee as it was configured, for each resource type.
func (w capacityWriter) vector(q *capacity.Queue, label string) {
	guarantee := q.On(label).Guarantee
	if q.Parent == nil && guarantee.Form == capacity.Percent {
		guarantee = capacity.Uniform(capacity.Percent, 100)
	}
	entries := make([]string, len(w.info.Types))
	for i, t := range w.info.Types {
		amount := guarantee.Amounts[i]
		number := strconv.FormatFloat(amount.Value, 'f', -1, 64)
		if !strings.Contains(number, ".") {
			number += ".0"
		}
		entries[i] = t.Name + "=" + number + amount.Form.Suffix()
	}
	w.Element("queueCapacityVectorInfo", func() {
		w.Text("configuredCapacityVector", "["+strings.Join(entries, ",")+"]")
		jersey.List(w.Writer, "capacityVectorEntries", entries, func(entry *string) {
			name, value, _ := strings.Cut(*entry, "=")
			w.Text("resourceName", name)
			w.Text("resourceValue", value)
		})
	})
}

// usages writes a queue's ResourcesInfo.
func (w capacityWriter) usages(q *view.CapacityQueue) {
	w.Element("resources", func() {
		jersey.List(w.Writer, "resourceUsagesByPartition", q.ByPartition, func(p *view.CapacityPartition) {
			if w.usage(p.Label, &p.Usage); !q.Parent {
				w.amUsage(p.AM, p.AMLimit, p.UserAMLimit)
			}
		})
	})
}

func (w capacityWriter) usage(label string, u *fairsched.Usage) {
	w.Text("partitionName", label)
	w.amounts("used", u.Used())
	w.amounts("reserved", u.Reserved)
	w.amounts("pending", u.Pending)
}

func (w capacityWriter) amUsage(used, limit, userLimit resource.Vector) {
	w.amounts("amUsed", used)
	w.amounts("amLimit", limit)
	w.amounts("userAmLimit", userLimit)
}

// users writes Hadoop's UserInfo for each user of a leaf.
func (w capacityWriter) users(q *view.CapacityQueue) {
	jersey.List(w.Writer, "user", q.ByUser(), func(partitions *[]fairsched.UserView) {
		// The first is that of the unlabelled nodes, unless the user has nothing to do with them.
		first := &(*partitions)[0]
		var used, amUsed resource.Vector
		for i := range *partitions {
			used = used.Plus((*partitions)[i].Used())
		}
		if first.Label == "" {
			amUsed = first.AM
		}
		w.Text("username", first.Name)
		w.amounts("resourcesUsed", used)
		w.Count("numPendingApplications", first.PendingApps)
		w.Count("numActiveApplications", first.ActiveApps)
		w.amounts("AMResourceUsed", amUsed)
		w.amounts("userResourceLimit", q.ShownLimit(first.Limit))
		w.Element("resources", func() {
			jersey.List(w.Writer, "resourceUsagesByPartition", *partitions, func(u *fairsched.UserView) {
				w.usage(u.Label, &u.Usage)
				w.amUsage(u.AM, q.ShownLimit(u.AMLimit), q.ShownLimit(u.AMLimit))
			})
		})
		w.Float("userWeight", float32(first.Weight))
		w.Bool("isActive", first.Active)
	})
}
