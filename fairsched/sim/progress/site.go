package progress

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	gigabyte = 1024
	gpu      = resource.VCores + 1
)

// demand is the kind of a workload. Each kind shows another guarantee.
type demand string

const (
	// finite jobs must all end.
	finite demand = "finite"
	// steady jobs have tasks that never end, and the kills must stop.
	steady demand = "steady"
	// Beside an endless stream of small jobs, the other jobs must end.
	stream demand = "stream"
)

// site is all that a seed decides.
type site struct {
	demand      demand
	settings    fairsched.Settings
	nodes       []fairsched.NodeSpec
	allocations string
	config      policy.Config
	// bounds is set under the capacity policy. With a label, every node has that non-exclusive one.
	bounds map[string]policy.Party
	label  string
	jobs   []jobSpec
}

// dice makes a seed's choices.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func newSite(seed uint64) site {
	d := dice{rand.New(rand.NewPCG(seed, 14))}
	s := site{demand: oneOf(d, finite, finite, steady, stream), settings: fairsched.DefaultSettings()}
	s.addNodes(d)
	// Nodes never fail here, so none has to send heartbeats.
	s.settings.SkipNodeMultiplier = 1e9
	s.settings.Preemption = s.demand == steady || d.oneIn(3)
	if d.oneIn(4) {
		s.varySettings(d)
	}
	if seed >= CapacitySeeds {
		rivals := seed%10 == 5 && len(s.nodes) > 2
		s.settings.Preemption = s.settings.Preemption || rivals
		leaves := s.addCapacityQueues(d, rivals, seed%10 == 9)
		if rivals {
			s.addRivals(d, leaves[0], leaves[1])
		}
		s.addCapacityJobs(d, leaves)
		return s
	}
	var leaves []string
	// Chance alone seldom has a large task wait for small ones under a parent's maximum.
	rivals := seed%10 == 0 && len(s.nodes) > 2
	if rivals {
		s.settings.Preemption, s.settings.UtilizationThreshold, leaves = true, 0, []string{"root.q.x", "root.q.y"}
		s.allocations = fmt.Sprintf(`<queue name="q"><maxResources>%d mb, 1000 vcores</maxResources><queue name="x"/><queue name="y"/></queue>`, s.capacity()[resource.Memory]/2)
	} else if !d.oneIn(3) {
		leaves = s.addQueues(d)
	}
	if s.settings.Preemption {
		// A maximum can starve a queue on a cluster that is far from full.
		if strings.Contains(s.allocations, "maxResources") && d.oneIn(2) {
			s.settings.UtilizationThreshold = 0
		}
		s.allocations += fmt.Sprintf("<defaultFairSharePreemptionTimeout>%d</defaultFairSharePreemptionTimeout>", oneOf(d, 5, 30)) +
			oneOf(d, "", "<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>")
	}
	parsed := allocfile.Parse([]byte("<allocations>"+s.allocations+"</allocations>"), allocfile.Options{Types: s.settings.Types})
	if s.config = parsed.Config; parsed.Config == nil {
		panic(parsed.Err(s.allocations))
	}
	if rivals {
		s.addRivals(d, leaves[0], leaves[1])
	}
	s.addJobs(d, leaves)
	return s
}

func (s *site) addNodes(d dice) {
	size := func() resource.Vector {
		return resource.Of(oneOf[int64](d, 8, 8, 16, 32)*gigabyte, oneOf[int64](d, 8, 8, 16, 32))
	}
	usual, mixed, gpus := size(), d.oneIn(5), d.oneIn(8)
	if gpus {
		s.settings.Types = append(s.settings.Types, resource.Type{Name: "yarn.io/gpu"})
	}
	for i := range oneOf(d, 1, 2, 3, 4, 4, 6) {
		host := fmt.Sprint("n", i)
		n := fairsched.NodeSpec{ID: host, Host: host, Rack: fmt.Sprint("/r", i%2), Capacity: usual}
		if mixed {
			n.Capacity = size()
		}
		if gpus && (i == 0 || d.oneIn(2)) {
			n.Capacity[gpu] = 4
		}
		s.nodes = append(s.nodes, n)
	}
	if d.oneIn(2) {
		s.settings.MaxAllocation[resource.Memory], s.settings.MaxAllocation[resource.VCores] = 32*gigabyte, 32
	}
}

func (s *site) varySettings(d dice) {
	c := &s.settings
	c.Pack, c.SizeBasedWeight, c.PreemptAMs = d.oneIn(3), d.oneIn(6), !d.oneIn(6)
	c.UtilizationThreshold, c.ReservableNodes = oneOf(d, 0, 0.8), oneOf(d, 0.05, 1)
	c.GracePeriod = oneOf(d, 0, 5*time.Second, c.GracePeriod)
	if d.oneIn(3) {
		c.NodeLocalityThreshold, c.RackLocalityThreshold = 0.5, 0.5
	}
}

// addQueues writes a tree of queues, and returns its leaves.
func (s *site) addQueues(d dice) (leaves []string) {
	if d.oneIn(3) {
		s.allocations += "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>"
	}
	whole := int(s.capacity()[resource.Memory] / gigabyte)
	var write func(path string, depth int)
	write = func(path string, depth int) {
		s.allocations += fmt.Sprintf(`<queue name="%s">`, path[strings.LastIndexByte(path, '.')+1:])
		parent := depth < 2 && d.oneIn(3+3*depth)
		sometimes := func(n int, format string, value int) {
			if d.oneIn(n) {
				s.allocations += fmt.Sprintf(format, value)
			}
		}
		sometimes(3, "<weight>%d</weight>", 2+d.IntN(3))
		if parent {
			sometimes(2, "<maxResources>%d mb, 1000 vcores</maxResources>", max(whole/oneOf(d, 2, 3, 4), 4)*gigabyte)
			write(path+".x", depth+1)
			write(path+".y", depth+1)
		} else {
			sometimes(6, "<maxResources>%d mb, 1000 vcores</maxResources>", max(whole/oneOf(d, 2, 3, 4), 4)*gigabyte)
			sometimes(6, "<minResources>%d mb, 0 vcores</minResources><minSharePreemptionTimeout>10</minSharePreemptionTimeout>", (1+d.IntN(whole/4))*gigabyte)
			sometimes(12, "<maxRunningApps>%d</maxRunningApps>", 1+d.IntN(4))
			sometimes(12, "<maxAMShare>%d</maxAMShare>", oneOf(d, -1, 1))
			if d.oneIn(8) {
				s.allocations += "<schedulingPolicy>fifo</schedulingPolicy>"
			}
			if d.oneIn(20) {
				s.allocations += "<allowPreemptionFrom>false</allowPreemptionFrom>"
			}
			leaves = append(leaves, path)
		}
		s.allocations += "</queue>"
	}
	for i := range oneOf(d, 1, 2, 2, 3, 4) {
		write(fmt.Sprint("root.q", i), 0)
	}
	return leaves
}

func (s *site) capacity() (total resource.Vector) {
	for _, n := range s.nodes {
		total = total.Plus(n.Capacity)
	}
	return total
}

func contains(queue, other string) bool {
	return strings.HasPrefix(other, queue) && (len(other) == len(queue) || other[len(queue)] == '.')
}

func (s site) String() string {
	c, show := &s.settings, s.settings.Types.Format
	lines := []string{
		fmt.Sprintf("%s demand; preemption %t above %g with grace %s, of AMs %t; reservable %g; pack %t; by size %t; locality %g",
			s.demand, c.Preemption, c.UtilizationThreshold, c.GracePeriod, c.PreemptAMs, c.ReservableNodes, c.Pack, c.SizeBasedWeight, c.NodeLocalityThreshold),
		"<allocations>" + s.allocations + "</allocations>",
	}
	for _, n := range s.nodes {
		lines = append(lines, fmt.Sprintf("node %s: %s", n.ID, show(n.Capacity)))
	}
	for _, j := range s.jobs {
		line := fmt.Sprintf("job at %s of %s in %s: AM <%s> asks after %s, gang %t, endless %t", j.submit, j.user, j.queue, show(j.am), j.startUp, j.gang, j.endless)
		for _, st := range j.stages {
			line += fmt.Sprintf("; %d x <%s> for %s %s", st.tasks, show(st.size), st.lasts, st.host)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// pathTo returns the settings of the leaf and of each queue above it.
func (s *site) pathTo(leaf string) []*policy.Queue {
	path := []*policy.Queue{s.config.RootQueue()}
	for q := path[0]; q.Name != leaf; path = append(path, q) {
		children := q.Rules.Declared()
		if i := slices.IndexFunc(children, func(child *policy.Queue) bool { return contains(child.Name, leaf) }); i >= 0 {
			q = children[i]
		} else {
			q = s.config.Dynamic(q, leaf, false)
		}
	}
	slices.Reverse(path)
	return path
}

// limitsOf works out the fair policy's limits itself. Under the capacity policy they are those of
// the declared tree, in which a dynamic queue has no guarantee.
func (s *site) limitsOf(settings *policy.Queue) (least, most resource.Vector) {
	if q, isFair := settings.Rules.(*fair.Queue); isFair {
		return q.Min.In(s.capacity()), q.Max.In(s.capacity()).Max(q.Min.In(s.capacity()))
	}
	if bounds, declared := s.bounds[settings.Name]; declared {
		return bounds.Min, bounds.Max
	}
	return least, resource.All(resource.Unbounded)
}
