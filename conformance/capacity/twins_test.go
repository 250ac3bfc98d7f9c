//go:build conformance

package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	gb = 1024
	// exclusive is the label that every pair of twins has.
	exclusive = "x"
	// The indices of the sides.
	hadoop, ours = 0, 1
)

// mode is what Hadoop reads only at start-up, so each takes a JVM.
type mode struct{ dominant, legacy bool }

// partitions are not round, so that most guarantees are rounded and few queues tie.
func (m mode) partitions() map[string]resource.Vector {
	sizes := map[string]resource.Vector{"": resource.Of(61*gb, 97), exclusive: resource.Of(29*gb, 43)}
	if m.dominant {
		// Hadoop finds the dominant resource of a guarantee by the whole cluster, and Fairisle by the partition.
		sizes[exclusive] = sizes[""]
	}
	return sizes
}

// twins are the two ResourceManagers, which one test uses for many cases.
type twins struct {
	mode
	sides [2]*side
	// base holds the keys that are in every file.
	base cluster.Site
	jobs []*job
}

func startTwins(t *testing.T, m mode) *twins {
	tw := &twins{mode: m, base: cluster.Site{
		"legacy-queue-mode.enabled": fmt.Sprint(m.legacy),
		// Hadoop then places all that it can at one heartbeat, and at no other time.
		"schedule-asynchronously.enable":                   "false",
		"per-node-heartbeat.maximum-offswitch-assignments": "1000",
		"per-node-heartbeat.maximum-container-assignments": "-1",
	}}
	if m.dominant {
		tw.base["resource-calculator"] = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
	}
	first := cluster.Merge(tw.base, below("first", ""))
	for i, kind := range []cluster.Kind{cluster.Hadoop, cluster.Fairisle} {
		c := cluster.Start(t, cluster.Options{
			RM: kind, Capacity: first,
			Core: cluster.Site{"hadoop.user.group.static.mapping.overrides": "ann=dev;bob=ops,dev;cy=ops;dee=dev;player=;dr.who="},
			Yarn: cluster.Site{
				"yarn.scheduler.minimum-allocation-mb": cluster.Unset, "yarn.cluster.max-application-priority": "10",
				"yarn.node-labels.enabled": "true", "yarn.node-labels.configuration-type": "distributed",
			},
			// Hadoop's beans are as old as this period.
			Files: map[string]string{"hadoop-metrics2.properties": "*.period=1\n"},
		})
		tw.sides[i] = &side{Scene: playtest.On(t, c), nodes: map[string]*play.Node{}}
		// Hadoop opens its ports before it is active.
		c.Await(t, "the admin service", func() bool { return tw.sides[i].refresh(t, first) == nil })
		for _, label := range slices.Sorted(maps.Keys(m.partitions())) {
			tw.sides[i].addPartition(t, label, true, m.partitions()[label])
		}
	}
	return tw
}

// load replaces all queues until the end of the test. A refresh keeps some of a queue's state, so
// each case needs names of its own.
func (tw *twins) load(t *testing.T, site cluster.Site) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the file:\n" + listing(site))
		}
		tw.endJobs(t)
	})
	for _, s := range tw.sides {
		stopped := cluster.Site{}
		for _, q := range s.tree(t).all()[1:] {
			stopped[q.QueuePath+".state"] = "STOPPED"
		}
		require.NoError(t, s.refresh(t, cluster.Merge(tw.base, stopped, site)), s.Cluster.RM.Kind)
	}
}

// updateHadoop makes Hadoop work out its limits again. Otherwise the AM limit of a queue is as
// of the last time that the queue was offered a node.
func (tw *twins) updateHadoop(t *testing.T) {
	s := tw.sides[hadoop]
	_, err := s.Admin.RefreshQueues(s.Context(), &yarnpb.RefreshQueuesRequest{})
	require.NoError(t, err)
}

func (tw *twins) endJobs(t *testing.T) {
	for len(tw.jobs) > 0 {
		tw.kill(t, tw.jobs...)
	}
	for _, s := range tw.sides {
		s.Cluster.Await(t, "empty queues", func() bool {
			s.settle(t)
			return s.Cluster.Metrics(t).AllocatedMB == 0 &&
				!slices.ContainsFunc(s.tree(t).all(), func(q queue) bool { return q.NumApplications > 0 })
		})
	}
	tw.sides[ours].Cluster.Audit(t)
}

// kill returns once both schedulers have let go of the jobs.
func (tw *twins) kill(t *testing.T, jobs ...*job) {
	var killing sync.WaitGroup
	for _, j := range jobs {
		for i, app := range j.apps {
			if ctx := tw.sides[i].Context(); app != nil {
				killing.Go(func() { assert.NoError(t, app.Kill(ctx)) })
			}
		}
	}
	killing.Wait()
	tw.jobs = slices.DeleteFunc(slices.Clone(tw.jobs), func(j *job) bool { return slices.Contains(jobs, j) })
	for _, s := range tw.sides {
		s.settle(t)
	}
}

// agree looks until there is no difference. Some figures are up to a second old on either side.
func agree(t *testing.T, what string, look func() (differences []string)) {
	t.Helper()
	const patience, leastLooks = 3 * time.Second, 4
	for looks, start := 1, time.Now(); ; looks++ {
		late := looks >= leastLooks && time.Since(start) > patience
		found := look()
		if len(found) == 0 {
			return
		}
		if late {
			t.Fatalf("%s:\n%s", what, strings.Join(found, "\n"))
		}
		time.Sleep(time.Duration(looks) * 100 * time.Millisecond)
	}
}

func requireRefusal(t *testing.T, err error) {
	t.Helper()
	require.ErrorAs(t, err, new(*rpc.Error), "a refusal is an answer")
}

func listing(site cluster.Site) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(site)) {
		text.WriteString(key + "=" + site[key] + "\n")
	}
	return text.String()
}
