package cluster

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// RequirePublished compares what readers are told with the writer's own state.
func (c *Cluster) RequirePublished(t *testing.T) {
	t.Helper()
	c.requireTotalsPublished(t)
	nodes := []model.Node{}
	for _, id := range slices.Sorted(maps.Keys(c.nodes.byID)) {
		nodes = append(nodes, c.nodes.byID[id].report(c.sched))
	}
	require.Equal(t, nodes, c.view.Nodes())
	require.Len(t, c.view.AppSummaries("", model.Filter{}), len(c.apps.byID))
	for _, a := range c.apps.byID {
		require.Equal(t, c.publisher.record(a), c.publisher.published.Apps.Get(a.id))
		if a.live != nil {
			c.requireLivePublished(t, a)
		}
	}
}

func (c *Cluster) requireTotalsPublished(t *testing.T) {
	t.Helper()
	root, _ := c.counts.Of("root")
	require.Equal(t, model.Metrics{
		ClusterView: c.sched.Cluster(), Counts: root, NodesIn: c.nodes.inState, Utilized: c.nodes.utilized,
		ContainersPerSecond: new(c.counts.AllocationRate()).LastSecond(c.opts.Now()),
	}, c.view.Metrics())
	require.Equal(t, !c.recovery.paused(), c.view.Ready())
	require.Equal(t, c.sched.MaxAllocation(""), c.view.MaxAllocation())
	require.Equal(t, c.sched.Queues(), c.view.Queues())
	counts := c.view.QueueCounts()
	for _, name := range []string{"root", "root.a", "root.b", "root.c", "root.c.d"} {
		want, counted := c.counts.Of(name)
		require.Equal(t, want, counts[name], name)
		require.Equal(t, counted, slices.Contains(slices.Collect(maps.Keys(counts)), name), name)
		_, exists := c.sched.Queue(name)
		_, published := c.view.Queue(name)
		require.Equal(t, exists, published, name)
		for _, user := range []string{"bob", "carol"} {
			submit, administer := c.sched.QueueAccess(name, user, nil)
			maySubmit, mayAdminister := c.view.QueueAccess(user, name)
			require.Equal(t, []bool{submit, administer}, []bool{maySubmit, mayAdminister}, "%s in %s", user, name)
		}
	}
}

func (c *Cluster) requireLivePublished(t *testing.T, a *app) {
	t.Helper()
	var scheduled fairsched.AppView
	if !a.state.Ended() {
		scheduled, _ = c.sched.App(a.id)
		require.Equal(t, c.sched.Blacklist(a.id), a.published.Blacklist.Load())
	}
	require.Equal(t, view.Figures{Progress: a.progress, Meter: a.meter, Usage: scheduled.Usage}, a.published.Figures.Load())
	var containers []model.Container
	for ct := range a.containers.all() {
		containers = append(containers, ct.report())
	}
	listed, err := c.view.Containers(a.user, a.current().ID)
	require.NoError(t, err)
	require.ElementsMatch(t, containers, listed)
}
