package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// census counts the queues of a subtree.
type census struct{ dynamic, belowShare int }

// queue writes the declared queues of a subtree. One that a submission created
// has no series, since anyone can make more; it counts in those above it.
func (s *scrape) queue(q *fairsched.QueueView, counts map[string]model.Counts) (c census) {
	for _, child := range q.Children {
		below := s.queue(child, counts)
		c.dynamic, c.belowShare = c.dynamic+below.dynamic, c.belowShare+below.belowShare
	}
	if !q.Parent && isBelowShare(q) {
		c.belowShare++
	}
	if q.Dynamic {
		c.dynamic++
		return c
	}
	name := q.Settings.Name
	s.gauge("queue_dynamic_queues", "Queues below this one that are not declared.", float64(c.dynamic), "queue", name)
	s.gauge("queue_leaves_below_share", "Leaves, here or below, that wait for containers which would fit in their fair share.", float64(c.belowShare), "queue", name)
	s.usage(q, "queue", name)
	s.history(counts[name], "queue", name)
	return c
}

// isBelowShare reports whether an average one of a leaf's pending containers
// would fit in its share. Only DRF shares out more than memory.
func isBelowShare(q *fairsched.QueueView) bool {
	if q.PendingContainers == 0 {
		return false
	}
	used := q.Used()
	for i, share := range q.Share {
		if (i == resource.Memory || share > 0) && used[i]+q.Pending[i]/int64(q.PendingContainers) > share {
			return false
		}
	}
	return true
}

func (s *scrape) usage(q *fairsched.QueueView, labels ...string) {
	s.resources("queue_used", "Containers and gang placeholders.", q.Used(), labels...)
	s.resources("queue_pending", "What is asked for and not granted.", q.Pending, labels...)
	s.resources("queue_preempting", "Containers that have been warned or told to stop.", q.Preempting, labels...)
	s.resources("queue_fair_share", "The share among active queues.", q.Share, labels...)
	s.resources("queue_steady_share", "The share if all queues were active.", q.SteadyShare, labels...)
	s.resources("queue_min", "minResources.", q.Min, labels...)
	s.resources("queue_max", "maxResources, clipped to the cluster.", q.Max, labels...)
	s.gauge("queue_containers", "Containers that hold space.", float64(q.Containers), labels...)
	s.gauge("queue_pending_containers", "Containers that are asked for and not granted.", float64(q.PendingContainers), labels...)
}

func (s *scrape) history(n model.Counts, labels ...string) {
	s.gauge("queue_pending_apps", "Applications that have not had a container yet.", float64(n.Pending), labels...)
	s.gauge("queue_running_apps", "Applications that have, and have not ended.", float64(n.Running), labels...)
	for state, ended := range map[string]int{"finished": n.Completed, "failed": n.Failed, "killed": n.Killed} {
		s.counter("queue_apps_ended_total", "Applications that have ended.", float64(ended), append([]string{"state", state}, labels...)...)
	}
	s.counter("queue_containers_granted_total", "Containers handed to applications.", float64(n.ContainersAllocated), labels...)
	s.counter("queue_containers_preempted_total", "Containers killed by preemption.", float64(n.ContainersPreempted), labels...)
	s.amounts(prometheus.CounterValue, "queue_work_lost_total", "Size times age, in seconds, of the containers killed by preemption.", n.PreemptedSeconds, labels...)
}
