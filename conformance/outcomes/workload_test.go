package outcomes

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// workload is a cluster, its files and its jobs. Its times are as played: see speedUp.
type workload struct {
	name     string
	nodes    int
	nodeSize resource.Vector
	// broken is how many of the nodes fail every container.
	broken int
	// allocations is the content of the allocation file's root element.
	allocations string
	site        cluster.Site
	jobs        []job
	// bound is how long the jobs are given.
	bound time.Duration
}

// job is an application with a managed AM.
type job struct {
	submit      time.Duration
	user, queue string
	am          resource.Vector
	// attempts is zero for Hadoop's default of two.
	attempts int32
	// stages run one after the other.
	stages []stage
}

// stage is tasks of one size that may all run at once.
type stage struct {
	size  resource.Vector
	tasks []task
	// large says that their waits are measured.
	large bool
}

type task struct {
	duration time.Duration
	// replicas are the hosts that have its data, if it has any.
	replicas []string
}

const nodesPerRack = 8

// hostOf names a node. Each has a loopback address of its own.
func hostOf(node int) string { return fmt.Sprintf("127.0.1.%d", node+1) }

// racks maps each host to its rack.
func (w *workload) racks() map[string]string {
	racks := map[string]string{}
	for node := range w.nodes {
		racks[hostOf(node)] = fmt.Sprintf("/rack%d", node/nodesPerRack)
	}
	return racks
}

// dice make a workload from a seed.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// between returns a time from low to high seconds.
func (d dice) between(low, high float64) time.Duration { return seconds(low + d.Float64()*(high-low)) }

// stage returns tasks that each take from low to high seconds.
func (d dice) stage(count int, size resource.Vector, low, high float64) stage {
	s := stage{size: size}
	for range count {
		s.tasks = append(s.tasks, task{duration: d.between(low, high)})
	}
	return s
}

// replicas follows HDFS: one on any node, and two on nodes of one other rack.
func (d dice) replicas(nodes int) []string {
	racks, first := nodes/nodesPerRack, d.IntN(nodes)
	other, within := (first/nodesPerRack+1+d.IntN(racks-1))%racks*nodesPerRack, d.Perm(nodesPerRack)
	return []string{hostOf(first), hostOf(other + within[0]), hostOf(other + within[1])}
}

func large(s stage) stage {
	s.large = true
	return s
}
