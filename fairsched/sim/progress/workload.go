package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// never is how long a task of a steady workload lasts.
const never = 10000 * time.Hour

type jobSpec struct {
	user, queue string
	submit      time.Duration
	// am is zero for an unmanaged AM. startUp is from its start to its first ask.
	am       resource.Vector
	startUp  time.Duration
	stages   []stage
	priority int32
	// gang makes the first stage a soft gang.
	gang bool
	// An endless job is submitted again whenever it ends.
	endless bool
}

type stage struct {
	tasks int
	size  resource.Vector
	lasts time.Duration
	// host is preferred, if it is set.
	host string
}

// addJobs makes a few jobs of any size, and often a crowd of small ones. With no declared
// leaves each job has its user's queue, as by default.
func (s *site) addJobs(d dice, leaves []string) {
	users := oneOf(d, 2, 4, 100)
	queue := func() string {
		if len(leaves) == 0 {
			return fmt.Sprint("root.u", d.IntN(users))
		}
		return oneOf(d, leaves...)
	}
	for range 2 + d.IntN(5) {
		s.add(s.anyJob(d, queue()))
	}
	if s.demand != stream && !d.oneIn(2) {
		return
	}
	crowd, home, together := s.smallJob(d), queue(), d.oneIn(2)
	crowd.endless, crowd.gang = s.demand == stream, s.demand == stream && d.oneIn(6)
	if !crowd.endless {
		crowd.submit = oneOf(d, 0, time.Minute)
	}
	gap := oneOf(d, 0, time.Second, 3*time.Second)
	for range 4 + d.IntN(int(min(s.capacity()[resource.Memory]/gigabyte/2, 30))) {
		if crowd.queue = home; !together || len(leaves) == 0 {
			crowd.queue = queue()
		}
		s.add(crowd)
		crowd.submit += gap
	}
}

// addRivals fills half the cluster with one leaf's small tasks, and then has the other ask
// for a task that is larger than what the first has on one node.
func (s *site) addRivals(d dice, first, second string) {
	small, large := resource.Of(gigabyte, 1), resource.Of(s.nodes[0].Capacity[resource.Memory]*5/8, 1)
	tasks := int(s.capacity()[resource.Memory] / 2 / gigabyte)
	s.add(jobSpec{queue: first, am: small, stages: []stage{{tasks: tasks, size: small, lasts: s.lasts(d, 130, 400)}}})
	s.add(jobSpec{queue: second, submit: time.Second, am: small, stages: []stage{{tasks: 1, size: large, lasts: s.lasts(d, 45)}}})
}

func (s *site) add(j jobSpec) {
	if s.couldRunAlone(&j) {
		s.jobs = append(s.jobs, j)
	}
}

func (s *site) lasts(d dice, choices ...int) time.Duration {
	if s.demand == steady {
		return never
	}
	return time.Duration(oneOf(d, choices...)) * time.Second
}

func (s *site) smallJob(d dice) jobSpec {
	size := resource.Of(oneOf[int64](d, 1, 1, 2)*gigabyte, 1)
	return jobSpec{
		am: resource.Of(oneOf[int64](d, 1, 2, 2)*gigabyte, 1), startUp: oneOf(d, 0, 2*time.Second),
		stages: []stage{{tasks: 1 + d.IntN(4), size: size, lasts: s.lasts(d, 11, 23, 60)}},
	}
}

func (s *site) anyJob(d dice, queue string) jobSpec {
	j := jobSpec{
		queue: queue, submit: time.Duration(d.IntN(90)) * time.Second, startUp: oneOf(d, 0, 2*time.Second),
		am: resource.Of(oneOf[int64](d, 1, 1, 1, 2, 2, 4)*gigabyte, 1), gang: d.oneIn(8),
	}
	if d.oneIn(12) {
		j.am = resource.Vector{}
	}
	for range oneOf(d, 1, 1, 2) {
		n := oneOf(d, s.nodes...)
		st := stage{size: resource.Of(oneOf[int64](d, 1, 1, 2, 2, 3, 4, 6, 8, 16)*gigabyte, oneOf[int64](d, 1, 1, 1, 2, 4)), lasts: s.lasts(d, 7, 20, 45, 130, 400)}
		if d.oneIn(8) {
			st.size[resource.Memory] = n.Capacity[resource.Memory] / oneOf[int64](d, 1, 2)
		}
		if n.Capacity[gpu] > 0 && d.oneIn(2) {
			st.size[gpu] = oneOf[int64](d, 1, 1, 4)
		}
		if d.oneIn(4) {
			st.host = n.Host
		}
		// From one task to somewhat more than the cluster holds.
		st.tasks = 1 + d.IntN(int(min(s.capacity()[resource.Memory]*3/2/st.size[resource.Memory], 40))+1)
		if j.gang {
			st.tasks = 1 + st.tasks/2
		}
		j.stages = append(j.stages, st)
	}
	return j
}

// couldRunAlone reports whether the job would finish on the empty cluster, on whichever
// node its AM starts.
func (s *site) couldRunAlone(j *jobSpec) bool {
	path := s.pathTo(j.queue)
	for _, st := range j.stages {
		if !st.size.FitsIn(s.settings.MaxAllocation) {
			return false
		}
		whole := st.size
		if j.gang {
			whole = whole.Times(st.tasks)
		}
		if s.label != "" && s.demand == stream {
			// A loan gets only what the label's own asks leave, and those are the AMs of the stream.
			whole = whole.Plus(resource.Of(2*gigabyte, 1))
		}
		for _, q := range path {
			if _, most := s.limitsOf(q); !whole.Plus(j.am).FitsIn(most) || s.bounds == nil && path[0].MaxAMShare == 0.5 && !j.am.Times(2).FitsIn(most) {
				return false
			}
		}
		for _, home := range s.nodes {
			if !slices.ContainsFunc(s.nodes, func(n fairsched.NodeSpec) bool {
				return st.size.FitsIn(n.Capacity) && (n != home || st.size.Plus(j.am).FitsIn(n.Capacity))
			}) {
				return false
			}
		}
	}
	return true
}
