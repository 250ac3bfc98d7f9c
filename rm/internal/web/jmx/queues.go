package jmx

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// ageMinutes are the lower ends of the bands in which running applications are counted.
var ageMinutes = [...]int{0, 60, 300, 1440}

type ageCounts [len(ageMinutes)]int

// figures is what all queue beans share, read once.
type figures struct {
	cluster fairsched.ClusterView
	counts  map[string]model.Counts
	ages    map[string]ageCounts
	// askers counts each user's applications that wait for a container.
	askers map[string]int
}

func (b *Beans) queues() []bean {
	read := sync.OnceValue(b.figures)
	var beans []bean
	var walk func(q *fairsched.QueueView, above []property)
	walk = func(q *fairsched.QueueView, above []property) {
		path := strings.Split(q.Settings.Name, ".")
		name := append(slices.Clip(above), property{"q" + strconv.Itoa(len(path)-1), path[len(path)-1]})
		beans = append(beans, bean{name, "QueueMetrics," + joined(name[2:]), func() []attribute { return b.queueMetrics(q, read()) }})
		for _, child := range q.Children {
			walk(child, name)
		}
	}
	walk(b.View.Queues(), beanName("QueueMetrics"))
	return beans
}

func (b *Beans) figures() *figures {
	f := &figures{b.View.Metrics().ClusterView, b.View.QueueCounts(), map[string]ageCounts{}, map[string]int{}}
	now := b.View.Now()
	for app := range b.View.EachApp(b.Operator, model.Filter{States: []model.AppState{model.AppAccepted, model.AppRunning}}) {
		if app.Usage.PendingContainers > 0 {
			f.askers[app.User]++
		}
		if app.State == model.AppRunning {
			f.countAge(app.Queue, now.Sub(app.Started))
		}
	}
	return f
}

// countAge counts an application in its queue and in each above it.
func (f *figures) countAge(queue string, age time.Duration) {
	band, _ := slices.BinarySearch(ageMinutes[1:], int(age/time.Minute)+1)
	for ; queue != ""; queue = queue[:max(strings.LastIndexByte(queue, '.'), 0)] {
		counts := f.ages[queue]
		counts[band]++
		f.ages[queue] = counts
	}
}

func (b *Beans) queueMetrics(q *fairsched.QueueView, f *figures) []attribute {
	name := q.Settings.Name
	counts := f.counts[name]
	attributes := []attribute{
		text("tag.Queue", name),
		text("tag.Context", "yarn"),
		text("tag.SchedulingPolicy", fair.Of(q.Settings).Policy.String()),
		text("tag.Hostname", b.Hostname),
		number("MaxApps", min(q.Settings.MaxApps, math.MaxInt32)),
		number("AppsSubmitted", counts.Submitted),
		number("AppsPending", counts.Pending),
		number("AppsRunning", counts.Running),
		number("AppsCompleted", counts.Completed),
		number("AppsFailed", counts.Failed),
		number("AppsKilled", counts.Killed),
		number("AllocatedContainers", q.Containers),
		number("PendingContainers", q.PendingContainers),
		number("ReservedContainers", q.Reservations),
		number("AggregateContainersAllocated", counts.ContainersAllocated),
		number("AggregateContainersReleased", counts.ContainersReleased),
		number("AggregateContainersPreempted", counts.ContainersPreempted),
		number("AggregateMemoryMBPreempted", counts.Preempted[resource.Memory]),
		number("AggregateVcoresPreempted", counts.Preempted[resource.VCores]),
		number("AggregateMemoryMBSecondsPreempted", counts.PreemptedSeconds[resource.Memory]),
		number("AggregateVcoreSecondsPreempted", counts.PreemptedSeconds[resource.VCores]),
	}
	for band, minutes := range ageMinutes {
		attributes = append(attributes, number("running_"+strconv.Itoa(minutes), f.ages[name][band]))
	}
	return slices.Concat(attributes, b.configured("AggregatePreemptedSeconds", counts.PreemptedSeconds), b.amounts(q, f))
}

func (b *Beans) amounts(q *fairsched.QueueView, f *figures) []attribute {
	// FairScheduler counts AMs only on leaves, and available space and those
	// who ask for it only on the root.
	var ams, available resource.Vector
	var activeApps, activeUsers int
	if !q.Parent {
		ams = q.AM
	}
	all := &f.cluster
	if q.Settings.Name == "root" {
		available, activeUsers = all.Capacity.Beyond(all.Allocated), len(f.askers)
		for _, apps := range f.askers {
			activeApps += apps
		}
	}
	attributes := slices.Concat(
		[]attribute{number("ActiveApplications", activeApps), number("ActiveUsers", activeUsers)},
		b.configured("AllocatedResource", q.Allocated), b.configured("PendingResource", q.Pending),
		b.configured("ReservedResource", q.Reserved), b.configured("AvailableResource", available),
	)
	add := func(name string, v resource.Vector) {
		if v[resource.Memory] >= resource.Unbounded {
			v[resource.Memory] = math.MaxInt64
		}
		attributes = append(attributes, number(name+"MB", v[resource.Memory]), number(name+"VCores", min(v[resource.VCores], math.MaxInt32)))
	}
	add("Allocated", q.Allocated)
	add("Pending", q.Pending)
	add("Reserved", q.Reserved)
	add("Available", available)
	add("FairShare", q.Share)
	add("SteadyFairShare", q.SteadyShare)
	add("MinShare", q.Min)
	add("MaxShare", fair.Of(q.Settings).Max.In(all.Capacity))
	add("AmResourceUsage", ams)
	add("MaxAMShare", q.AMLimit.Min(all.Capacity))
	return attributes
}
