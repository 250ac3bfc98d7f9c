//go:build conformance

package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// queue is the part of /ws/v1/cluster/scheduler that is compared.
type queue struct {
	QueueName, Type, SchedulingPolicy  string
	MaxApps                            int
	Preemptable                        bool
	NumActiveApps, NumPendingApps      int
	MinResources, MaxResources         resources
	MaxContainerAllocation             resources
	SteadyFairResources, FairResources resources
	ClusterResources                   resources
	ChildQueues                        struct{ Queue []queue }
}

type resources struct {
	ResourceInformations struct {
		ResourceInformation []struct {
			Name  string
			Value int64
		}
	}
}

// of returns the amount of a type, or -1 if it is not listed.
func (r resources) of(name string) int64 {
	for _, info := range r.ResourceInformations.ResourceInformation {
		if info.Name == name {
			return info.Value
		}
	}
	return -1
}

func (s *side) tree(t *testing.T) queue {
	t.Helper()
	type reply struct {
		Scheduler struct{ SchedulerInfo struct{ RootQueue queue } }
	}
	return cluster.Get[reply](t, s.Cluster, "/ws/v1/cluster/scheduler").Scheduler.SchedulerInfo.RootQueue
}

func (q queue) byName() map[string]queue {
	all := map[string]queue{q.QueueName: q}
	for _, child := range q.ChildQueues.Queue {
		maps.Copy(all, child.byName())
	}
	return all
}

func (q queue) applications() int {
	n := q.NumActiveApps + q.NumPendingApps
	for _, child := range q.ChildQueues.Queue {
		n += child.applications()
	}
	return n
}

func (q queue) leaves() []string {
	all := q.byName()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].Type == "" })
}

// compare fails the test unless both sides show the same queues. Hadoop updates
// its shares on a timer, so they must agree on two looks with updates between.
func (tw twins) compare(t *testing.T) {
	t.Helper()
	const patience = 15 * time.Second
	var found []string
	for agreed, start := 0, time.Now(); agreed < 2; {
		time.Sleep(2 * updateInterval)
		late := time.Since(start) > patience
		if found = differences(tw.hadoop.tree(t), tw.ours.tree(t)); len(found) == 0 {
			agreed++
		} else if agreed = 0; late {
			t.Fatalf("Fairisle differs from Hadoop:\n%s", strings.Join(found, "\n"))
		}
	}
}

func differences(hadoop, fairisle queue) []string {
	var found []string
	theirs, ours := hadoop.byName(), fairisle.byName()
	names := slices.Sorted(maps.Keys(theirs))
	if ourNames := slices.Sorted(maps.Keys(ours)); !slices.Equal(names, ourNames) {
		return []string{fmt.Sprintf("Hadoop has the queues %q, Fairisle %q", names, ourNames)}
	}
	for _, name := range names {
		a, b := theirs[name], ours[name]
		if a.facts() != b.facts() {
			found = append(found, fmt.Sprintf("%s: Hadoop %s, Fairisle %s", name, a.facts(), b.facts()))
		}
		check := func(figure string, a, b resources, roundsOff bool) {
			for kind, rounding := range map[string]int64{resource.MemoryName: 2, resource.VCoresName: 1, gpu: 1} {
				if gap := max(a.of(kind)-b.of(kind), b.of(kind)-a.of(kind)); gap > rounding || gap > 0 && !roundsOff || a.of(kind) < 0 {
					found = append(found, fmt.Sprintf("%s: %s %s: Hadoop %d, Fairisle %d", name, figure, kind, a.of(kind), b.of(kind)))
				}
			}
		}
		check("minimum", a.MinResources, b.MinResources, false)
		check("container maximum", a.MaxContainerAllocation, b.MaxContainerAllocation, false)
		check("maximum", a.MaxResources, b.MaxResources, true)
		check("steady share", a.SteadyFairResources, b.SteadyFairResources, true)
		check("instantaneous share", a.FairResources, b.FairResources, true)
	}
	return found
}

func (q queue) facts() string {
	return fmt.Sprintf("{leaf %t, policy %s, maxApps %d, preemptable %t, applications %d}",
		q.Type != "", q.SchedulingPolicy, q.MaxApps, q.Preemptable, q.applications())
}

// testComparisonCanFail gives the two sides weights that differ by a thousandth.
func testComparisonCanFail(t *testing.T, tw twins) {
	tw.load(t, file(queueWith("weight", "1")), file(queueWith("weight", "1.001")))
	tw.submit(t, []submission{{"ann", "a"}, {"ann", "b"}})
	tw.hadoop.Cluster.Await(t, "both shares of both queues to differ", func() bool {
		found := strings.Join(differences(tw.hadoop.tree(t), tw.ours.tree(t)), "\n")
		return strings.Count(found, "steady share memory-mb: Hadoop 49152,") == 2 &&
			strings.Count(found, "instantaneous share memory-mb: Hadoop 49152,") == 2
	})
}
