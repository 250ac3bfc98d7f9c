package outcomes

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func workloads(seed uint64) (all []workload) {
	for _, build := range []func(dice) workload{halfNodeTasks, starvedQueue, manyUsers, largeAsks, cappedParent, gpuJobs, dataLocality, brokenNode} {
		all = append(all, build(newDice(seed)))
	}
	return all
}

const (
	twoQueues = `<queue name="a"/><queue name="b"/>`
	// preemptAfter stands for 30 seconds.
	preemptAfter = `<defaultFairSharePreemptionTimeout>3</defaultFairSharePreemptionTimeout>
		<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>`
)

func preemption() cluster.Site { return cluster.Site{"yarn.scheduler.fair.preemption": "true"} }

func gb(n int) resource.Vector { return playtest.GB(n) }

// nodeOf has vcores to spare, so that memory alone decides.
func nodeOf(gigabytes int64) resource.Vector { return resource.Of(gigabytes*1024, 64) }

func jobIn(queue string, submit time.Duration, amGB int, stages ...stage) job {
	return job{submit: submit, user: "user", queue: queue, am: gb(amGB), stages: stages}
}

// halfNodeTasks tempts a scheduler to kill an AM, which alone keeps a second task off its node.
func halfNodeTasks(d dice) workload {
	return workload{
		name: "half-node-tasks", nodes: 4, nodeSize: nodeOf(32), bound: time.Minute,
		site: preemption(), allocations: preemptAfter + `<queue name="a"/><queue name="b"><weight>3</weight></queue>`,
		jobs: []job{
			jobIn("a", 0, 1, large(d.stage(5, gb(16), 14, 15))),
			jobIn("b", time.Second, 1, large(d.stage(8, gb(16), 14, 15))),
		},
	}
}

// starvedQueue has so many jobs in b that the share of each is less than its AM.
func starvedQueue(d dice) workload {
	w := workload{
		name: "starved-queue", nodes: 5, nodeSize: nodeOf(32), bound: 75 * time.Second,
		site: preemption(), allocations: preemptAfter + twoQueues,
		jobs: []job{jobIn("a", 0, 1, d.stage(240, gb(1), 16, 18))},
	}
	for range 50 {
		w.jobs = append(w.jobs, jobIn("b", d.between(4, 4.5), 2, d.stage(4, gb(2), 1, 2)))
	}
	return w
}

// manyUsers has a queue for each user, half of whose share is less than an AM.
func manyUsers(d dice) workload {
	w := workload{name: "many-users", nodes: 5, nodeSize: nodeOf(32), bound: 30 * time.Second}
	for i := range 120 {
		j := jobIn("default", d.between(0, 0.5), 2, d.stage(4, gb(1), 1, 2))
		j.user = fmt.Sprint("user", i)
		w.jobs = append(w.jobs, j)
	}
	return w
}

// largeAsks needs room to be gathered on a node, without preemption. Two nodes look
// promising and are not: a service leaves them memory, but no vcore.
func largeAsks(d dice) workload {
	w := workload{name: "large-asks", nodes: 10, nodeSize: nodeOf(32), bound: 45 * time.Second, allocations: twoQueues + `<queue name="c"/>`}
	w.jobs = []job{jobIn("c", 0, 1, d.stage(2, resource.Of(24*1024, 64), 20, 21))}
	for range 4 {
		w.jobs = append(w.jobs, jobIn("a", d.between(1, 2), 1, d.stage(170, gb(2), 2, 4), d.stage(10, gb(4), 1, 2)))
	}
	for i := range 6 {
		w.jobs = append(w.jobs, jobIn("b", seconds(5+2*float64(i)), 1, large(d.stage(1, gb(16), 1, 2))))
	}
	return w
}

// cappedParent needs room under p's maximum, whose containers lie on all the nodes.
func cappedParent(d dice) workload {
	w := workload{
		name: "capped-parent", nodes: 16, nodeSize: nodeOf(16), bound: time.Minute, site: preemption(),
		allocations: preemptAfter + `<queue name="x"/><queue name="p"><maxResources>32768 mb, 1000 vcores</maxResources><queue name="a"/>
			<queue name="b"><minResources>16384 mb, 1 vcores</minResources><minSharePreemptionTimeout>1</minSharePreemptionTimeout></queue></queue>`,
		jobs: []job{jobIn("p.a", 0, 2, d.stage(30, gb(2), 10, 14)), jobIn("x", time.Second, 2, d.stage(111, gb(2), 24, 26))},
	}
	for i := range 3 {
		w.jobs = append(w.jobs, jobIn("p.b", seconds(4+6*float64(i)), 1, large(d.stage(1, gb(8), 1, 2))))
	}
	return w
}

// gpuJobs keeps nearly half of the GPUs busy one by one, while some jobs want a whole node's.
func gpuJobs(d dice) workload {
	withGPUs := func(gigabytes, vcores, gpus int64) resource.Vector {
		return resource.Vector{gigabytes * 1024, vcores, gpus}
	}
	w := workload{
		name: "gpu-jobs", nodes: 8, nodeSize: withGPUs(256, 64, 8), bound: time.Minute, site: preemption(),
		allocations: preemptAfter + `<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>` + twoQueues,
	}
	for range 72 {
		w.jobs = append(w.jobs, jobIn("a", d.between(0, 18), 1, d.stage(1, withGPUs(16, 4, 1), 2, 12)))
	}
	for range 6 {
		w.jobs = append(w.jobs, jobIn("b", d.between(5, 18), 1, large(d.stage(1, withGPUs(64, 16, 8), 2, 4))))
	}
	return w
}

// dataLocality keeps the cluster full of maps.
func dataLocality(d dice) workload {
	w := workload{
		name: "data-locality", nodes: 4 * nodesPerRack, nodeSize: nodeOf(6), bound: time.Minute, allocations: `<queue name="a"/>`,
		site: cluster.Site{"yarn.scheduler.fair.locality.threshold.node": "0.5", "yarn.scheduler.fair.locality.threshold.rack": "0.5"},
	}
	for i := range 30 {
		maps := d.stage(20+d.IntN(41), gb(1), 2, 4)
		for m := range maps.tasks {
			maps.tasks[m].replicas = d.replicas(w.nodes)
		}
		// Ten come at once, and the others about as fast as jobs end.
		w.jobs = append(w.jobs, jobIn("a", seconds(0.65*float64(max(i-9, 0))), 1, maps, d.stage(2, gb(1), 0.5, 1)))
	}
	return w
}

// brokenNode fails a job whenever its one AM lands there.
func brokenNode(d dice) workload {
	w := workload{name: "broken-node", nodes: 6, broken: 1, nodeSize: nodeOf(32), bound: 30 * time.Second, allocations: `<queue name="a"/>`}
	for range 30 {
		j := jobIn("a", d.between(0, 10), 1, d.stage(4, gb(2), 2, 4))
		j.attempts = 1
		w.jobs = append(w.jobs, j)
	}
	return w
}
