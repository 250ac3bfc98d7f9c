package hadoop

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// schedulerAPI describes the queues.
type schedulerAPI struct{ *values }

func (a *schedulerAPI) scheduler(*http.Request) (reply, error) {
	if root, ok := a.view.CapacityQueue("root"); ok {
		return a.capacityScheduler(root)
	}
	root, capacity := a.view.Queues(), a.view.Metrics().Capacity
	return document(jersey.Wrapped, "scheduler", func(w *jersey.Writer) {
		w.Element("schedulerInfo", func() {
			w.Type("fairScheduler")
			w.Element("rootQueue", func() { a.writeQueue(w, root, capacity) })
		})
	})
}

func (a *schedulerAPI) writeQueue(w *jersey.Writer, q *fairsched.QueueView, capacity resource.Vector) {
	// Hadoop shows AMs on leaves only, so dashboards add them up.
	var ams resource.Vector
	if !q.Parent {
		w.Type("fairSchedulerLeafQueueInfo")
		ams = q.AM
	}
	w.Count("maxApps", min(q.Settings.MaxApps, math.MaxInt32))
	a.resources(w, "minResources", q.Min)
	a.resources(w, "maxResources", q.Max)
	a.resources(w, "usedResources", q.Used())
	a.resources(w, "amUsedResources", ams)
	a.resources(w, "amMaxResources", q.AMLimit.Min(capacity))
	a.resources(w, "demandResources", q.Demand)
	a.resources(w, "steadyFairResources", q.SteadyShare)
	a.resources(w, "fairResources", q.Share)
	a.resources(w, "clusterResources", capacity)
	a.resources(w, "reservedResources", q.Reserved)
	a.resources(w, "maxContainerAllocation", q.MaxContainer)
	w.Count("pendingContainers", q.PendingContainers)
	w.Count("allocatedContainers", q.Containers)
	w.Count("reservedContainers", q.Reservations)
	w.Text("queueName", q.Settings.Name)
	w.Text("schedulingPolicy", fair.Of(q.Settings).Policy.String())
	w.Bool("preemptable", q.Settings.Preemptable)
	if len(q.Children) > 0 {
		w.Element("childQueues", func() {
			jersey.List(w, "queue", q.Children, func(child **fairsched.QueueView) { a.writeQueue(w, *child, capacity) })
		})
	}
	if !q.Parent {
		w.Count("numPendingApps", q.PendingApps)
		w.Count("numActiveApps", q.ActiveApps)
	}
}

func (a *schedulerAPI) schedulerOverview(*http.Request) (reply, error) {
	var types []string
	for _, t := range a.info.Types {
		if t.Unit != "" {
			t.Name += " (unit=" + t.Unit + ")"
		}
		types = append(types, t.Name)
	}
	slices.Sort(types)
	largest, topPriority := a.view.MaxAllocation(), a.view.Metrics().MaxPriority
	kind := "Fair Scheduler"
	if a.view.HasGuarantees() {
		kind = "Capacity Scheduler"
	}
	return document(jersey.Mapped, "scheduler", func(w *jersey.Writer) {
		w.Text("schedulerType", kind)
		w.Text("schedulingResourceType", strings.Join(types, ","))
		a.resources(w, "minimumAllocation", a.info.MinAllocation)
		a.resources(w, "maximumAllocation", largest)
		w.Int("applicationPriority", int64(topPriority))
		w.Int("schedulerBusy", notMeasured)
		w.Int("rmDispatcherEventQueueSize", 0)
		w.Int("schedulerDispatcherEventQueueSize", 0)
	})
}

// queueAccess lets a queue's administrator ask what another user may do there.
func (a *schedulerAPI) queueAccess(r *http.Request) (reply, error) {
	const submitting, administering = "SUBMIT_APPLICATIONS", "ADMINISTER_QUEUE"
	queue, user := r.PathValue("queue"), r.URL.Query().Get("user")
	access := cmp.Or(r.URL.Query().Get("queue-acl-type"), submitting)
	_, exists := a.view.Queue(queue)
	_, isAdmin := a.view.QueueAccess(caller.Name(r), queue)
	switch {
	case !exists:
		return reply{}, refusal.Forbidden.Errorf("there is no queue %q", queue)
	case !isAdmin:
		return reply{}, refusal.Forbidden.Errorf("%s does not administer queue %s, and so may not ask about other users", caller.Name(r), queue)
	case user == "":
		return reply{}, refusal.IllegalArgument.Errorf("name the user to check with ?user=NAME")
	case access != submitting && access != administering:
		return reply{}, fmt.Errorf("queue-acl-type is %q, not %s or %s", access, submitting, administering)
	}
	submit, administer := a.view.QueueAccess(user, queue)
	allowed, diagnostics := administer || submit && access == submitting, ""
	if !allowed {
		diagnostics = fmt.Sprintf("User=%s doesn't have access to queue=%s with acl-type=%s", user, queue, access)
	}
	return document(jersey.Mapped, "rmQueueAclInfo", func(w *jersey.Writer) {
		w.Bool("allowed", allowed)
		w.Text("user", user)
		w.Text("diagnostics", diagnostics)
	})
}
