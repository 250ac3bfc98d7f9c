//go:build conformance

package play_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// On Hadoop's ResourceManager this also judges our RPC client, our RPC server
// (to which it launches AMs), and our reading of its tokens and credentials.
func TestPlayersOnBothResourceManagers(t *testing.T) {
	for _, kind := range []cluster.Kind{cluster.Hadoop, cluster.Fairisle} {
		t.Run(string(kind), func(t *testing.T) {
			c := cluster.Start(t, cluster.Options{RM: kind})
			t.Run("managed", func(t *testing.T) { managedAM(t, playtest.On(t, c)) })
			t.Run("unmanaged", func(t *testing.T) { unmanagedAM(t, playtest.On(t, c)) })
		})
	}
}

func managedAM(t *testing.T, s *playtest.Scene) {
	node := s.Nodes(1, 4)[0]
	app := s.App(play.AppSpec{AM: playtest.GB(1)})
	require.True(t, node.Exit(app.Launch().Container, 1))
	require.NoError(t, app.Register(s.Context()))
	assert.EqualValues(t, 2, app.Launch().Container.Attempt.Number)

	app.Ask(play.Ask{Size: playtest.GB(1), Count: 2})
	running := s.AwaitRunning(app, 2)
	assert.Equal(t, []yarnid.Container{app.Launch().Container, running[0].ID, running[1].ID}, node.Running())

	node.Exit(running[0].ID, 7)
	s.AwaitRunning(app, 1)
	assert.EqualValues(t, 7, app.State().Completed[0].Exit)

	require.NoError(t, app.Finish(s.Context()))
	s.Await("the end", func() bool {
		report, err := app.Report(s.Context())
		require.NoError(t, err)
		return report.GetYarnApplicationState() == yarnpb.YarnApplicationState_FINISHED && len(node.Running()) == 0
	})
	require.NoError(t, node.Leave(s.Context()))
}

func unmanagedAM(t *testing.T, s *playtest.Scene) {
	nodes := s.Nodes(2, 4)
	app := s.App(play.AppSpec{})
	app.Blacklist(nodes[0].Host)
	app.Ask(play.Ask{Priority: 3, RequestID: 9, Size: playtest.GB(2), Count: 2})
	running := s.AwaitRunning(app, 2)
	assert.Len(t, nodes[1].Running(), 2)

	nodes[1].HoldKills(true)
	app.Release(running[0].ID)
	s.Await("the order to kill", func() bool { return len(nodes[1].Stopping()) == 1 })
	nodes[1].HoldKills(false)
	assert.Equal(t, []yarnid.Container{running[1].ID}, nodes[1].Running())
	s.AwaitRunning(app, 1)

	// Only the lost container is asked for again.
	require.NoError(t, nodes[1].Leave(s.Context()))
	s.AwaitRunning(app, 0)
	assert.EqualValues(t, yarn.ExitAborted, app.State().Completed[1].Exit)
	assert.Equal(t, 1, app.State().Pending)
	spare := s.Nodes(1, 4)[0]
	assert.Equal(t, spare.ID, s.AwaitRunning(app, 1)[0].Node)

	require.NoError(t, app.Kill(s.Context()))
	s.Await("the clean-up", func() bool { return len(spare.Running()) == 0 })
}

func TestPlayersOutliveARestartOfHadoop(t *testing.T) {
	cluster.SkipUnlessFull(t)
	s := playtest.Start(t, cluster.Options{RM: cluster.Hadoop, Yarn: cluster.Site{
		"yarn.resourcemanager.recovery.enabled":                            "true",
		"yarn.resourcemanager.fs.state-store.uri":                          "file://@DIR@/store",
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "2000",
	}})
	nodes := s.Nodes(2, 4)
	app := s.App(play.AppSpec{})
	app.Blacklist(nodes[0].Host)
	app.Ask(play.Ask{Size: playtest.GB(1), Count: 6})
	before := s.AwaitRunning(app, 4)

	s.Cluster.RM.Kill()
	nodes[1].Exit(before[0].ID, 7)
	s.Cluster.RM.Start(t)
	s.Await("the exit to be reported, and its room used", func() bool {
		state := app.State()
		return len(state.Completed) == 1 && len(state.Running) == 4
	})
	assert.EqualValues(t, 7, app.State().Completed[0].Exit)
	assert.Equal(t, before[1:], app.State().Running[:3])
	assert.Empty(t, nodes[0].Running())
	assert.NoError(t, app.Finish(s.Context()))
}
