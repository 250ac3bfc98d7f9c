package progress

import (
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched/internal/capacitytest"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// CapacitySeeds is the first of the seeds whose sites have a capacity-scheduler.xml.
const CapacitySeeds = 1 << 32

// addCapacityQueues writes the properties, most often with default limits, and returns the leaves.
// Those of rivals are two under a parent's maximum. manyAMs lets AMs fill the cluster, as a deadlock needs.
func (s *site) addCapacityQueues(d dice, rivals, manyAMs bool) (leaves []string) {
	var f capacitytest.File
	if len(s.settings.Types) > gpu || d.oneIn(3) {
		f.CountAllResources()
	}
	// The world has no use for a refusal, and a small queue's part of the default can be less than a crowd.
	f.Set("maximum-applications=1000000")
	if manyAMs {
		f.Set("maximum-am-resource-percent=1")
		f.Set("user-limit-factor=-1")
	}
	partitions := []string{""}
	if s.settings.Preemption {
		varyPreemption(d, &f)
	} else if d.oneIn(5) {
		s.label, partitions = "CORE", append(partitions, ".accessible-node-labels.CORE")
		f.Set("yarn.node-labels.enabled=true")
	}
	var write func(path string, depth int)
	write = func(path string, depth int) {
		parts := oneOf(d, []int{100}, []int{50, 50}, []int{30, 70}, []int{20, 30, 50}, []int{5, 15, 40, 40})
		f.Set("%s.queues=%s", path, strings.Join([]string{"a", "b", "c", "d"}[:len(parts)], ","))
		for i, part := range parts {
			child, most := fmt.Sprintf("%s.%c", path, 'a'+i), oneOf(d, 100, 100, 100, 100, part, max(part, 60))
			for _, on := range partitions {
				f.Set("%s%s.capacity=%d", child, on, part)
				f.Set("%s%s.maximum-capacity=%d", child, on, most)
			}
			if depth == 0 && d.oneIn(4) {
				write(child, 1)
			} else if leaves = append(leaves, child); d.oneIn(2) {
				varyLeaf(d, &f, child)
			}
		}
	}
	switch {
	case rivals:
		leaves = []string{"root.q.x", "root.q.y"}
		for property := range strings.FieldsSeq("root.queues=q,z root.q.queues=x,y root.q.maximum-capacity=50 user-limit-factor=-1") {
			f.Set("%s", property)
		}
		for _, queue := range append(leaves, "root.q", "root.z") {
			f.Set("%s.capacity=50", queue)
		}
	case s.label == "" && d.oneIn(6):
		f.Set("root.auto-queue-creation-v2.enabled=true")
	default:
		write("root", 0)
	}
	config, err := f.Parse(&s.settings)
	if err != nil {
		panic(err)
	}
	s.config, s.allocations, s.bounds = config, f.String(), map[string]policy.Party{}
	for i := range s.nodes {
		if s.nodes[i].Label = s.label; s.settings.MemoryOnly {
			// The judge counts one vcore for each container, and must not run out of them.
			s.nodes[i].Capacity[resource.VCores] = 1000
		}
	}
	todo := []policy.Party{*config.Root.Party()}
	config.Bound(policy.Partition{Label: s.label, Capacity: s.capacity(), Lends: s.label != ""}, &todo[0])
	for ; len(todo) > 0; todo = append(todo[1:], todo[0].Children...) {
		s.bounds[todo[0].Queue.Name] = todo[0]
	}
	return leaves
}

func varyPreemption(d dice, f *capacitytest.File) {
	f.Preempt()
	f.Set(".total_preemption_per_round=%g", oneOf(d, 0.1, 1))
	f.Set(".max_ignored_over_capacity=%g", oneOf(d, 0.1, 0.1, 0))
	f.Set(".intra-queue-preemption.enabled=%t", d.oneIn(3))
	f.Set(".intra-queue-preemption.preemption-order-policy=%s", oneOf(d, "userlimit_first", "userlimit_first", "priority_first"))
	f.Set(".preemption-to-balance-queue-after-satisfied.enabled=%t", d.oneIn(5))
	f.Set(".preemption-to-balance-queue-after-satisfied.max-wait-before-kill=60000")
}

func varyLeaf(d dice, f *capacitytest.File, leaf string) {
	f.Set("%s.user-limit-factor=%d", leaf, oneOf(d, 1, 2, -1, -1))
	f.Set("%s.minimum-user-limit-percent=%d", leaf, oneOf(d, 100, 100, 50, 10))
	f.Set("%s.ordering-policy=%s", leaf, oneOf(d, "fifo", "fair"))
	f.Set("%s.maximum-am-resource-percent=%g", leaf, oneOf(d, 0.1, 0.2, 0.5, 1))
	f.Set("%s.max-parallel-apps=%d", leaf, oneOf(d, 2, 99, 99, 99, 99, 99))
	f.Set("%s.disable_preemption=%t", leaf, d.oneIn(12))
	f.Set("%s.user-settings.u0.weight=%g", leaf, oneOf(d, 1, 1, 1, 0.5))
}

// addCapacityJobs gives the usual jobs their users and priorities. A stream has the lowest priority,
// since a higher one may starve others by design.
func (s *site) addCapacityJobs(d dice, leaves []string) {
	s.addJobs(d, leaves)
	users := oneOf(d, 1, 2, 4)
	for i := range s.jobs {
		j := &s.jobs[i]
		j.user = fmt.Sprint("u", d.IntN(users))
		if !j.endless && d.oneIn(6) {
			j.priority = 1
		}
		// A gang does not borrow.
		j.gang = j.gang && s.label == ""
		for k := range j.stages {
			if s.settings.MemoryOnly {
				j.stages[k].size[resource.VCores] = 1
			}
		}
	}
}
