package sim

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/internal/capacitytest"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// CapacitySeeds is the first of the seeds that play CapacityScheduler's policy. One in five of
// them plays the fair policy instead. All of them may make the label non-exclusive.
const CapacitySeeds = 1 << 32

// randomCapacitySite returns the properties that no reload changes.
func (w *world) randomCapacitySite() (f capacitytest.File) {
	f.Set("yarn.node-labels.enabled=true")
	f.Set("yarn.cluster.max-application-priority=9")
	if w.oneIn(2) {
		w.settings.Types = resource.Standard()
	} else {
		f.CountAllResources()
	}
	if w.settings.Preemption {
		f.Preempt()
	}
	f.Set(".monitoring_interval=1000")
	f.Set(".max_wait_before_kill=%d", w.settings.GracePeriod.Milliseconds())
	f.Set(".total_preemption_per_round=%g", oneOf(w, 0.1, 1, 1))
	f.Set("rack-locality-additional-delay=%d", oneOf(w, -1, 2))
	return f
}

func (w *world) randomCapacityConfig() *capacity.Config {
	f := slices.Clone(w.site)
	f.Set("root.queues=a,b,p")
	f.Set("root.p.queues=x,y")
	f.Set("root.p.auto-queue-creation-v2.enabled=true")
	f.Set(".max_ignored_over_capacity=%g", oneOf(w, 0, 0.1))
	f.Set(".intra-queue-preemption.enabled=%t", w.oneIn(2))
	f.Set(".intra-queue-preemption.preemption-order-policy=%s", oneOf(w, "userlimit_first", "priority_first"))
	f.Set(".preemption-to-balance-queue-after-satisfied.enabled=%t", w.oneIn(3))
	f.Set(".preemption-to-balance-queue-after-satisfied.max-wait-before-kill=4000")
	f.Set("user.max-parallel-apps=%d", oneOf(w, 2, 99, 99))
	f.Set("root.ordering-policy=%s", oneOf(w, "utilization", "priority-utilization"))
	for _, on := range []string{"", ".accessible-node-labels." + label} {
		parts := oneOf(w, []int{34, 33, 33}, []int{50, 25, 25}, []int{10, 10, 80}, []int{0, 50, 50})
		for i, name := range []string{"a", "b", "p"} {
			f.Set("root.%s%s.capacity=%d", name, on, parts[i])
			f.Set("root.%s%s.maximum-capacity=%d", name, on, oneOf(w, 100, 100, 100, max(parts[i], 50)))
		}
		f.Set("root.p.x%s.capacity=%dw", on, oneOf(w, 1, 3))
		f.Set("root.p.y%s.capacity=1w", on)
	}
	for _, name := range leafNames()[:4] {
		f.Set("%s.user-limit-factor=%d", name, oneOf(w, 1, 2, -1, -1))
		f.Set("%s.ordering-policy=%s", name, oneOf(w, "fifo", "fair"))
		if w.plain {
			continue
		}
		f.Set("%s.minimum-user-limit-percent=%d", name, oneOf(w, 100, 50, 10))
		f.Set("%s.user-settings.u.weight=%g", name, oneOf(w, 1, 1, 0.5))
		f.Set("%s.maximum-am-resource-percent=%g", name, oneOf(w, 0.1, 0.5, 1))
		f.Set("%s.max-parallel-apps=%d", name, oneOf(w, 1, 99, 99, 99))
		f.Set("%s.priority=%d", name, w.random.IntN(2))
		f.Set("%s.disable_preemption=%t", name, w.oneIn(12))
		f.Set("%s.state=%s", name, oneOf(w, "RUNNING", "RUNNING", "RUNNING", "RUNNING", "STOPPED"))
	}
	if w.oneIn(4) {
		f.Set("root.b.accessible-node-labels= ")
	}
	w.note("%s", f)
	return w.parse(f)
}

func (w *world) parse(f capacitytest.File) *capacity.Config {
	config, err := f.Parse(&w.settings)
	if err != nil {
		panic(err)
	}
	return config
}

// openConfig lets one user fill the cluster from the queue root.last.
func (w *world) openConfig() policy.Config {
	if w.site == nil {
		return fair.Defaults()
	}
	f := slices.Clone(w.site)
	f.Set("root.queues=last")
	f.Set("root.last.capacity=100")
	f.Set("root.last.user-limit-factor=-1")
	return w.parse(f)
}

// maximums returns each queue's in a partition of this size.
func (w *world) maximums(label string, size resource.Vector) map[string]resource.Vector {
	var partyOf func(q *fairsched.QueueView) policy.Party
	partyOf = func(q *fairsched.QueueView) policy.Party {
		party := policy.Party{Queue: q.Settings, Dynamic: q.Dynamic}
		for _, child := range q.Children {
			party.Children = append(party.Children, partyOf(child))
		}
		return party
	}
	todo, most := []policy.Party{partyOf(w.sched.Queues())}, map[string]resource.Vector{}
	w.config.Bound(policy.Partition{Label: label, Capacity: size, Lends: w.lends && label != ""}, &todo[0])
	for ; len(todo) > 0; todo = append(todo[1:], todo[0].Children...) {
		most[todo[0].Queue.Name] = todo[0].Max
	}
	return most
}
