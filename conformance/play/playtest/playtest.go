// Package playtest puts a stage in front of a test cluster's ResourceManager,
// with shorthands that fail the test where the stage would return an error.
package playtest

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Scene is a stage that belongs to one test. The test fails if a player has
// seen the ResourceManager do wrong.
type Scene struct {
	*play.Stage
	Cluster *cluster.Cluster
	t       testing.TB
}

// Start starts a cluster and returns a scene on it.
func Start(t testing.TB, options cluster.Options) *Scene {
	t.Helper()
	return On(t, cluster.Start(t, options))
}

// On returns a scene on a running cluster. The types are those that the cluster
// has besides memory and vcores.
func On(t testing.TB, c *cluster.Cluster, types ...resource.Type) *Scene {
	stage := play.New(play.Options{
		Client: c.RM.ClientAddress, Scheduler: c.RM.SchedulerAddress, Tracker: c.RM.TrackerAddress, Admin: c.RM.AdminAddress,
		Types: append(resource.Standard(), types...),
	})
	t.Cleanup(func() {
		assert.NoError(t, stage.Err())
		stage.Close()
	})
	return &Scene{stage, c, t}
}

// GB is a container of that many gigabytes and one vcore.
func GB(n int) resource.Vector { return resource.Of(int64(n)*1024, 1) }

// Context returns a context for one step of the test.
func (s *Scene) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), proc.Patience)
	s.t.Cleanup(cancel)
	return ctx
}

// Nodes adds nodes of that many gigabytes, with vcores to spare.
func (s *Scene) Nodes(count, gigabytes int) []*play.Node {
	s.t.Helper()
	nodes := make([]*play.Node, count)
	for i := range nodes {
		nodes[i] = s.Node(play.NodeSpec{Capacity: resource.Of(int64(gigabytes)*1024, 100)})
	}
	return nodes
}

// Node adds a node. Hadoop's scheduler hears of it a moment later.
func (s *Scene) Node(spec play.NodeSpec) *play.Node {
	s.t.Helper()
	node, err := s.AddNode(s.Context(), spec)
	require.NoError(s.t, err)
	return node
}

// App starts an application and makes its first asks.
func (s *Scene) App(spec play.AppSpec, asks ...play.Ask) *play.App {
	s.t.Helper()
	app, err := s.Start(s.Context(), spec)
	require.NoError(s.t, err)
	for _, ask := range asks {
		app.Ask(ask)
	}
	return app
}

// Await polls until done returns true.
func (s *Scene) Await(what string, done func() bool) {
	s.t.Helper()
	s.Cluster.Await(s.t, what, func() bool {
		require.NoError(s.t, s.Err(), "waiting for %s", what)
		return done()
	})
}

// AwaitRunning waits until an application has exactly that many containers, and
// returns them.
func (s *Scene) AwaitRunning(app *play.App, count int) []play.Container {
	s.t.Helper()
	var state play.State
	s.Await(fmt.Sprintf("%s to run %d containers", app.ID, count), func() bool {
		state = app.State()
		require.NoError(s.t, state.Refusal)
		return len(state.Running) == count
	})
	return state.Running
}
