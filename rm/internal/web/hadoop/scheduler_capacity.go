package hadoop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

// capacityWriter writes Hadoop's CapacitySchedulerInfo and its parts, in Hadoop's order.
type capacityWriter struct {
	*values
	*jersey.Writer
}

func (a *schedulerAPI) capacityScheduler(root *view.CapacityQueue) (reply, error) {
	return document(jersey.Wrapped, "scheduler", func(w *jersey.Writer) {
		w.Element("schedulerInfo", func() { capacityWriter{a.values, w}.root(root) })
	})
}

func (w capacityWriter) amounts(name string, v resource.Vector) { w.resources(w.Writer, name, v) }

func (w capacityWriter) root(q *view.CapacityQueue) {
	p := q.Unlabelled()
	w.Type("capacityScheduler")
	w.Float("capacity", p.Capacity)
	w.Float("usedCapacity", p.UsedCapacity)
	w.Float("maxCapacity", p.MaxCapacity)
	w.Float("weight", p.Weight)
	w.Float("normalizedWeight", p.NormalizedWeight)
	w.vector(q.Own, "")
	w.Text("queueName", q.Own.Name)
	w.Text("queuePath", q.Own.Name)
	w.Count("maxParallelApps", q.Own.MaxParallelApps)
	w.Bool("isAbsoluteResource", q.Own.IsAbsolute())
	w.children(q)
	w.capacities(q)
	w.Element("health", w.health)
	w.rules(q.Own)
	w.kind(q)
}

// children puts the leaves first, as Hadoop does.
func (w capacityWriter) children(q *view.CapacityQueue) {
	var leaves, parents []*view.CapacityQueue
	for _, child := range q.Below {
		if child.Parent {
			parents = append(parents, child)
		} else {
			leaves = append(leaves, child)
		}
	}
	w.Element("queues", func() {
		jersey.List(w.Writer, "queue", slices.Concat(leaves, parents), func(child **view.CapacityQueue) { w.queue(*child) })
	})
}

func (w capacityWriter) queue(q *view.CapacityQueue) {
	p := q.Unlabelled()
	if !q.Parent {
		w.Type("capacitySchedulerLeafQueueInfo")
	}
	w.Text("queuePath", q.Own.Name)
	w.Float("capacity", p.Capacity)
	w.Float("usedCapacity", p.UsedCapacity)
	w.Float("maxCapacity", p.MaxCapacity)
	w.Float("absoluteCapacity", p.AbsoluteCapacity)
	w.Float("absoluteMaxCapacity", p.AbsoluteMaxCapacity)
	w.Float("absoluteUsedCapacity", p.AbsoluteUsedCapacity)
	w.Float("weight", p.Weight)
	w.Float("normalizedWeight", p.NormalizedWeight)
	w.Count("numApplications", q.ActiveApps+q.PendingApps)
	w.Count("maxParallelApps", q.Own.MaxParallelApps)
	w.Text("queueName", q.Own.ShortName())
	w.Bool("isAbsoluteResource", q.Own.IsAbsolute())
	w.Text("state", string(model.StateOf(q.QueueView)))
	if q.Parent {
		w.children(q)
	}
	w.amounts("resourcesUsed", p.Used())
	w.Bool("hideReservationQueues", false)
	w.Texts("nodeLabels", slices.Sorted(slices.Values(q.Own.Labels)))
	w.Count("allocatedContainers", p.Containers)
	w.Count("reservedContainers", p.Reservations)
	w.Count("pendingContainers", p.PendingContainers)
	w.capacities(q)
	w.usages(q)
	w.amounts("minEffectiveCapacity", p.Min)
	w.amounts("maxEffectiveCapacity", p.Max)
	w.rules(q.Own)
	w.Bool("autoCreateChildQueueEnabled", q.Own.AutoCreation == capacity.Legacy)
	w.template("leafQueueTemplate", "leaf-queue-template.", q.Own.Templates.Legacy)
	w.kind(q)
	if !q.Parent {
		w.leaf(q)
	}
}

func (w capacityWriter) rules(q *capacity.Queue) {
	type entry struct{ access, list string }
	w.amounts("maximumAllocation", q.MaxAllocation())
	w.Element("queueAcls", func() {
		acls := []entry{{"ADMINISTER_QUEUE", aclText(q.AdministerACL)}, {"APPLICATION_MAX_PRIORITY", cmp.Or(q.PriorityACLText, "*")}, {"SUBMIT_APP", aclText(q.SubmitACL)}}
		jersey.List(w.Writer, "queueAcl", acls, func(e *entry) {
			w.Text("accessType", e.access)
			w.Text("accessControlList", e.list)
		})
	})
	w.Int("queuePriority", int64(q.Priority))
	w.Text("orderingPolicyInfo", string(q.Ordering))
}

// aclText always has the space between users and groups, as Hadoop's AccessControlList has.
func aclText(written string) string {
	users, groups, _ := strings.Cut(written, " ")
	if groups = strings.TrimSpace(groups); users == "*" || groups == "*" {
		return "*"
	}
	return users + " " + groups
}

func (w capacityWriter) kind(q *view.CapacityQueue) {
	kind := "leaf"
	if q.Parent {
		kind = "parent"
	}
	w.Text("mode", q.Own.Mode().String())
	w.Text("queueType", kind)
	w.Text("creationMethod", string(q.Own.Creation))
	w.Text("autoCreationEligibility", string(q.Own.AutoCreation))
	w.TextIfSet("defaultNodeLabelExpression", q.Own.DefaultLabel)
	w.template("autoQueueTemplateProperties", "", q.Own.Templates.Common)
	w.template("autoQueueParentTemplateProperties", "", q.Own.Templates.Parent)
	w.template("autoQueueLeafTemplateProperties", "", q.Own.Templates.Leaf)
}

func (w capacityWriter) template(name, prefix string, settings []capacity.Setting) {
	w.Element(name, func() {
		jersey.List(w.Writer, "property", settings, func(s *capacity.Setting) {
			w.Text("name", prefix+s.Key)
			w.Text("value", s.Value)
		})
	})
}

func (w capacityWriter) leaf(q *view.CapacityQueue) {
	p := q.Unlabelled()
	w.Count("numActiveApplications", q.ActiveApps)
	w.Count("numPendingApplications", q.PendingApps)
	w.Count("numContainers", q.Containers)
	w.Count("maxApplications", q.MaxApplications)
	w.Count("maxApplicationsPerUser", q.MaxApplicationsPerUser)
	w.Float("userLimit", q.Own.UserLimitPercent)
	w.Element("users", func() { w.users(q) })
	w.Float("userLimitFactor", q.Own.UserLimitFactor)
	w.Float("configuredMaxAMResourceLimit", q.Own.AMFraction)
	w.amounts("AMResourceLimit", p.AMLimit)
	w.amounts("usedAMResource", p.AM)
	w.amounts("userAMResourceLimit", p.UserAMLimit)
	w.Bool("preemptionDisabled", q.Own.PreemptionDisabled())
	w.Bool("intraQueuePreemptionDisabled", q.Own.IntraQueuePreemptionDisabled())
	w.Int("defaultPriority", int64(q.Own.DefaultPriority))
	w.Bool("isAutoCreatedLeafQueue", q.Own.Creation == capacity.DynamicLegacy)
	w.Int("maxApplicationLifetime", q.Own.MaxLifetime)
	w.Int("defaultApplicationLifetime", q.Own.DefaultLifetime)
}

// health has the shape that clients read. Its figures describe one heartbeat's run of Hadoop's
// scheduler, and there is no such run here.
func (w capacityWriter) health() {
	w.Int("lastrun", model.Millis(w.view.Now()))
	jersey.List(w.Writer, "operationsInfo", []string{"last-allocation", "last-release", "last-preemption", "last-reservation"}, func(operation *string) {
		w.Text("operation", *operation)
		for _, name := range []string{"nodeId", "containerId", "queue"} {
			w.Text(name, notApplicable)
		}
	})
	jersey.List(w.Writer, "lastRunDetails", []string{"releases", "allocations", "reservations"}, func(operation *string) {
		w.Text("operation", *operation)
		w.Count("count", 0)
		w.amounts("resources", resource.Vector{})
	})
}
