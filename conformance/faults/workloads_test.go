//go:build conformance

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// workload is a cluster that one application fills, and others that then starve.
type workload struct {
	name          string
	nodes, nodeGB int
	holder        []play.Ask
	// starved has an ask for each further queue. All of it is within that queue's share.
	starved []play.Ask
	// yields makes the holder release warned containers by itself, one at a time.
	yields bool
	// cancels makes the starved withdraw once victims have been warned.
	cancels bool
}

func workloads() []workload {
	asks := func(list ...play.Ask) []play.Ask { return list }
	return []workload{
		{name: "1 GB asks, 1 GB victims", nodes: 4, nodeGB: 8, holder: asks(ask(32, 1)), starved: asks(ask(16, 1))},
		{name: "4 GB asks, 1 GB victims", nodes: 2, nodeGB: 8, holder: asks(ask(16, 1)), starved: asks(ask(2, 4))},
		{name: "the same, victims yield", nodes: 2, nodeGB: 8, holder: asks(ask(16, 1)), starved: asks(ask(2, 4)), yields: true},
		{name: "1 GB asks, 4 GB victims", nodes: 4, nodeGB: 8, holder: asks(ask(8, 4)), starved: asks(ask(4, 1))},
		{name: "3 GB asks, 2 GB victims", nodes: 4, nodeGB: 12, holder: asks(ask(24, 2)), starved: asks(ask(6, 3))},
		{name: "4 GB ask, mixed victims", nodes: 1, nodeGB: 16, holder: asks(ask(3, 4), ask(4, 1)), starved: asks(ask(1, 4))},
		{name: "two starved queues", nodes: 6, nodeGB: 8, holder: asks(ask(48, 1)), starved: asks(ask(8, 2), ask(4, 4))},
		{name: "ask withdrawn in time", nodes: 1, nodeGB: 8, holder: asks(ask(8, 1)), starved: asks(ask(4, 1)), cancels: true},
	}
}

const (
	benchHeartbeat = 500 * time.Millisecond
	benchGrace     = 2 * time.Second
	yieldInterval  = 150 * time.Millisecond
	// A play ends this long after the share is reached, which is time for one
	// more of Hadoop's rounds, or else after giveUp.
	afterglow = 8 * time.Second
	giveUp    = 30 * time.Second
)

// outcome is what the AMs saw, added up over the plays of one workload.
type outcome struct {
	killedMB, deliveredMB int64
	inVain, plays         int
	// reached counts the plays in which the share was reached, and toShare adds up their times.
	reached int
	toShare time.Duration
}

func underFairPolicy(workload) cluster.Options {
	options := setting(benchGrace, abc())
	options.Yarn = cluster.Merge(options.Yarn, cluster.Site{
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": fmt.Sprint(benchHeartbeat.Milliseconds()),
		"yarn.scheduler.fair.reservable-nodes":                    cluster.Unset,
		// These let Hadoop place and look again as fast as it can.
		"yarn.scheduler.fair.assignmultiple":                    "true",
		"yarn.scheduler.fair.dynamic.max.assign":                "false",
		"yarn.scheduler.fair.waitTimeBeforeNextStarvationCheck": "500",
	})
	return options
}

// underCapacityPolicy guarantees each queue of the workload what is its share under the fair policy.
func underCapacityPolicy(w workload) cluster.Options {
	const preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	queues := []string{"a", "b", "c"}[:1+len(w.starved)]
	site := cluster.Site{"root.queues": strings.Join(queues, ","), "user-limit-factor": "-1", "maximum-am-resource-percent": "1"}
	for _, name := range queues {
		site["root."+name+".capacity"] = "1w"
	}
	return cluster.Options{Capacity: site, Yarn: cluster.Site{
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": fmt.Sprint(benchHeartbeat.Milliseconds()),
		"yarn.scheduler.minimum-allocation-mb":                    cluster.Unset,
		"yarn.resourcemanager.scheduler.monitor.enable":           "true",
		preemption + "monitoring_interval":                        fmt.Sprint(starvation.Milliseconds()),
		preemption + "max_wait_before_kill":                       fmt.Sprint(benchGrace.Milliseconds()),
		// These let Hadoop take all that is owed in one round, and where a large request has reserved.
		preemption + "total_preemption_per_round":          "1",
		preemption + "natural_termination_factor":          "1",
		preemption + "max_ignored_over_capacity":           "0",
		preemption + "select_based_on_reserved_containers": "true",
	}}
}

func (w workload) play(b *testing.B, options cluster.Options, kind cluster.Kind, o *outcome) {
	options.RM = kind
	s := playtest.Start(b, options)
	// A benchmark cleans up only after its last play.
	defer s.Cluster.RM.Kill()
	defer s.Close()
	for range w.nodes {
		s.Nodes(1, w.nodeGB)
		time.Sleep(benchHeartbeat / time.Duration(w.nodes)) // Real nodes do not beat in step.
	}
	holder, count := s.App(play.AppSpec{Queue: "a"}), 0
	for _, ask := range w.holder {
		holder.Ask(ask)
		count += ask.Count
		s.AwaitRunning(holder, count)
	}
	var starved []*play.App
	for i := range w.starved {
		starved = append(starved, s.App(play.AppSpec{Queue: string("bc"[i])}))
	}
	start := time.Now()
	for i, app := range starved {
		app.Ask(w.starved[i])
	}
	reached := w.watch(holder, starved)

	if kind == cluster.Fairisle {
		s.Cluster.Audit(b)
	}
	var delivered []play.Container
	for _, app := range starved {
		require.NoError(b, app.State().Refusal)
		delivered = append(delivered, app.State().Running...)
	}
	// The holder's containers end for no reason but preemption.
	killed := holder.State().Completed
	o.plays++
	o.killedMB += memoryOf(killed)
	o.deliveredMB += memoryOf(delivered)
	o.inVain += inVain(killed, delivered)
	if reached && !w.cancels {
		o.reached++
		o.toShare += slices.MaxFunc(delivered, func(x, y play.Container) int { return x.Granted.Compare(y.Granted) }).Granted.Sub(start)
	}
}

// watch plays the AMs' parts to the end, and reports whether the starved
// came to want nothing more.
func (w workload) watch(holder *play.App, starved []*play.App) (satisfied bool) {
	ticker := time.NewTicker(yieldInterval)
	defer ticker.Stop()
	for end := time.Now().Add(giveUp); time.Now().Before(end); <-ticker.C {
		state := holder.State()
		next := slices.IndexFunc(state.Running, func(c play.Container) bool { return !c.Released && c.Warned })
		if w.yields && next >= 0 {
			// It wants the container back, as if it had been killed.
			holder.Release(state.Running[next].ID)
			again := w.holder[0]
			again.Count = state.Pending + 1
			holder.Ask(again)
		}
		if w.cancels && next >= 0 {
			withdrawn := w.starved[0]
			withdrawn.Count = 0
			starved[0].Ask(withdrawn)
		}
		if !satisfied && !slices.ContainsFunc(starved, func(app *play.App) bool { return app.State().Pending > 0 }) {
			satisfied, end = true, time.Now().Add(afterglow)
		}
	}
	return satisfied
}

func memoryOf(containers []play.Container) int64 { return play.Total(containers)[resource.Memory] }

// inVain counts the killed containers that could have been spared: on each node,
// as many as fit into what was killed beyond what the starved got there. The nodes
// were full, so all that they got came from kills.
func inVain(killed, delivered []play.Container) (count int) {
	spare := map[string]int64{}
	for _, c := range killed {
		spare[c.Node] += c.Size[resource.Memory]
	}
	for _, c := range delivered {
		spare[c.Node] -= c.Size[resource.Memory]
	}
	smallestFirst := func(x, y play.Container) int { return int(x.Size[resource.Memory] - y.Size[resource.Memory]) }
	for _, c := range slices.SortedFunc(slices.Values(killed), smallestFirst) {
		if size := c.Size[resource.Memory]; size <= spare[c.Node] {
			spare[c.Node] -= size
			count++
		}
	}
	return count
}

func TestKillsInVainAreCountedPerNode(t *testing.T) {
	on := func(node string, sizes ...int) (list []play.Container) {
		for _, size := range sizes {
			list = append(list, play.Container{Node: node, Size: playtest.GB(size)})
		}
		return list
	}
	require.Zero(t, inVain(on("n", 2, 2), on("n", 3)), "neither victim could be spared")
	require.Equal(t, 2, inVain(on("n", 4, 1, 1), on("n", 4)))
	require.Equal(t, 1, inVain(on("n", 1), on("other", 1)))
}
