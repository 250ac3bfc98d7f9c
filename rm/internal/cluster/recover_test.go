package cluster_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// rejoin has nodes do what they do when told to resync.
func rejoin(t *testing.T, nodes ...*rig.Node) {
	for _, node := range nodes {
		require.Equal(t, cluster.Resync, node.Beat().Action)
		require.NoError(t, node.Register())
		node.Silent = false
		node.Beat()
	}
}

func TestRunningApplicationCarriesOnThroughARestart(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start(rig.InQueue("a"))
	tasks := app.Run(3)
	r.Pass(9 * time.Second)
	before := app.View()
	node.End(tasks[0].ID, 3, "while nobody listened")

	r.Restart(rig.Options{})
	_, err := app.Try(cluster.AllocateCall{})
	require.ErrorIs(t, err, model.ErrNotRegistered)
	rejoin(t, node)
	app.Register()
	assert.Empty(t, app.Registration.FromPreviousAttempts, "the AM knows its own containers")

	after := app.View()
	assert.Equal(t, before.Attempt.ID, after.Attempt.ID)
	assert.Equal(t, before.Attempt.LogURL, after.Attempt.LogURL)
	assert.Equal(t, []time.Time{before.Started, before.Launched}, []time.Time{after.Started, after.Launched})
	assert.Equal(t, model.AppRunning, after.State)
	assert.Equal(t, "root.a", after.Queue)
	assert.Equal(t, rig.GB(3), after.Usage.Allocated)
	assert.Equal(t, rig.GB(1), after.Usage.AM)
	assert.Equal(t, rig.GB(30), after.Seconds)
	assert.Empty(t, node.Heard.Stop)

	reply := app.Call(rig.Ask(1))
	assert.Equal(t, []cluster.Completion{{ID: tasks[0].ID, Exit: 3, Diagnostics: "while nobody listened"}}, reply.Completed)
	assert.Equal(t, "container_e01_1700000000000_0001_01_000001", reply.Granted[0].ID.String())
	app.Succeed()
	app.Exit(0, "")
	requireEmpty(t, r)
}

func TestSchedulingWaitsForTheKnownNodesAndNoLonger(t *testing.T) {
	restarted := func(t *testing.T, stale bool) (*rig.Rig, *rig.App, *rig.Node) {
		r := rig.New(t, rig.Options{})
		first, second := r.AddNode("n1", 4), r.AddNode("n2", 4)
		r.UnregisterNode(r.AddNode("left", 4).ID())
		app := r.Start(rig.Unmanaged)
		r.Store.Stale = stale
		r.Restart(rig.Options{})
		rejoin(t, first)
		app.Register()
		require.Empty(t, app.Call(rig.Ask(1)).Granted)
		return r, app, second
	}
	t.Run("all are back", func(t *testing.T) {
		r, app, second := restarted(t, false)
		assert.False(t, r.Ready())
		assert.Contains(t, rig.Must(r.Why(rig.Owner, app.ID))[0].Message, "restarted, and waits at most 10s more")
		rejoin(t, second)
		assert.True(t, r.Ready())
		assert.Len(t, app.Poll().Granted, 1)
	})
	t.Run("one stays away", func(t *testing.T) {
		r, app, second := restarted(t, false)
		second.Silent = true
		r.Pass(9 * time.Second)
		assert.Empty(t, app.Poll().Granted)
		r.Pass(time.Second)
		assert.Len(t, app.Poll().Granted, 1)
		assert.Equal(t, []string{"n1:1"}, r.Store.Names(store.KindNode))
	})
	t.Run("the list is stale", func(t *testing.T) {
		r, app, second := restarted(t, true)
		rejoin(t, second)
		assert.Empty(t, app.Poll().Granted)
		r.Pass(10 * time.Second)
		assert.Len(t, app.Poll().Granted, 1)
	})
}

// YARN-2249.
func TestReleaseSentBeforeTheNodeIsBackIsNotForgotten(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start(rig.Unmanaged)
	released := app.Run(2)[0].ID
	r.Restart(rig.Options{})
	app.Register()
	completed := app.Call(cluster.AllocateCall{Release: []yarnid.Container{released}}).Completed
	rejoin(t, node)
	r.Pass(2 * time.Second)

	completed = append(completed, app.Poll().Completed...)
	require.Len(t, completed, 1)
	assert.Equal(t, released, completed[0].ID)
	assert.Equal(t, []yarnid.Container{released}, node.Heard.Stop)
	assert.Equal(t, rig.GB(1), app.View().Usage.Allocated)
}

func TestContainerThatWasReportedLostIsNotAdoptedAgain(t *testing.T) {
	options := rig.Options{Site: site{"yarn.nm.liveness-monitor.expiry-interval-ms": "5000"}}
	r, node := oneNode(t, options)
	app := r.Start(rig.Unmanaged)
	task := app.Run(1)[0]
	r.Restart(options)
	rejoin(t, node)
	app.Register()
	r.Jump(5 * time.Second)
	require.Len(t, app.Poll().Completed, 1)
	rejoin(t, node)
	assert.Contains(t, node.Heard.Stop, task.ID)
	requireEmpty(t, r)
}

func TestWhatBecameOfTheAMDuringTheRestart(t *testing.T) {
	once := func(s *submission) { s.MaxAppAttempts = new(int32(1)) }
	t.Run("it failed, and earlier failures still count", func(t *testing.T) {
		r, node := oneNode(t, rig.Options{})
		app := r.Start()
		app.Exit(1, "")
		app.Launch()
		node.End(app.AM.ID, 42, "")
		r.Restart(rig.Options{})
		rejoin(t, node)
		assert.Regexp(t, `(?s)failed 2 times.*exitCode: 42`, app.View().Diagnostics)
		requireEmpty(t, r)
	})
	t.Run("it was never started, so even a single attempt is made up for", func(t *testing.T) {
		r, node := oneNode(t, rig.Options{})
		app := r.Accept(once)
		r.Restart(rig.Options{})
		rejoin(t, node)
		app.Launch()
		assert.EqualValues(t, 2, app.Attempt.Number)
	})
	t.Run("it vanished from its node, and is not run twice", func(t *testing.T) {
		r, node := oneNode(t, rig.Options{})
		app := r.Start(once)
		clear(node.Running)
		r.Restart(rig.Options{})
		rejoin(t, node)
		assert.Equal(t, model.AppFailed, app.View().State)
	})
	t.Run("it had finished, and asks again", func(t *testing.T) {
		r, node := oneNode(t, rig.Options{})
		app := r.Start()
		app.Succeed()
		r.Restart(rig.Options{})
		assert.True(t, r.Alive(app.Attempt))
		app.Succeed()
		rejoin(t, node)
		assert.Contains(t, node.Heard.EndedApps, app.ID)
		requireEmpty(t, r)
	})
}

func TestKeptContainerThatTurnsUpLateIsHandedOver(t *testing.T) {
	r := rig.New(t, rig.Options{})
	first := r.AddNode("n1", 1)
	app := r.Start(keepContainers)
	second := r.AddNode("n2", 1)
	task := app.Run(1)[0]
	// After a quick failure the next AM would not go to the same node.
	r.Pass(2 * time.Minute)
	app.Exit(1, "")
	app.Launch()

	r.Restart(rig.Options{})
	rejoin(t, first)
	app.Register()
	rejoin(t, second)
	reply := app.Poll()
	require.Len(t, reply.FromPreviousAttempts, 1)
	assert.Equal(t, task.ID, reply.FromPreviousAttempts[0].ID)
	assert.Equal(t, []string{"n2:1"}, reply.TokenNodes)
}

func TestCommandsAndHistoryOutliveARestart(t *testing.T) {
	options := rig.Options{Queues: `<queue name="b"/>`, Site: site{"yarn.node-labels.enabled": "true", "yarn.cluster.max-application-priority": "10"}}
	r, _ := oneNode(t, options)
	require.NoError(t, r.AddLabels("yarn", rig.Exclusive("gpu")))
	require.NoError(t, r.AssignLabels("yarn", map[string][]string{"n9:0": {"gpu"}}, false))
	changed, killed, done := r.Start(), r.Start(), r.Start(rig.Unmanaged, rig.Tagged("nightly"))
	done.Run(1)
	r.Pass(5 * time.Second)
	done.Succeed()
	r.Pass(time.Second)
	require.NoError(t, r.Move(rig.Owner, changed.ID, "b"))
	require.NoError(t, rig.Err(r.SetPriority(rig.Owner, changed.ID, 7)))
	require.NoError(t, rig.Err(r.SetExpiry(rig.Owner, changed.ID, r.Now().Add(time.Minute))))
	require.NoError(t, r.Kill("bob", killed.ID, ""))
	before := []model.App{killed.View(), done.View()}

	r.Restart(options)
	for i, app := range []*rig.App{killed, done} {
		before[i].Attempt.Host, before[i].Attempt.RPCPort = "N/A", -1
		assert.Equal(t, before[i], app.View())
	}
	assert.Equal(t, map[string]string{"n9:0": "gpu"}, r.NodeLabels())
	assert.Equal(t, "root.b", changed.View().Queue)
	assert.EqualValues(t, 7, changed.View().Priority)
	r.Jump(59 * time.Second)
	assert.Equal(t, model.AppKilled, changed.View().State)

	options.Site["yarn.resourcemanager.max-completed-applications"] = "1"
	r.Restart(options)
	assert.Equal(t, []string{changed.ID.String()}, r.Store.Names(store.KindApp), "the last to end is kept")
	assert.Len(t, r.Store.Names(store.KindAttempt), 1)
}

func TestApplicationIsRecoveredWhateverTheRulesNowSay(t *testing.T) {
	r, node := oneNode(t, rig.Options{Queues: `<queue name="a"><maxRunningApps>1</maxRunningApps></queue>`})
	running, held := r.Start(rig.InQueue("a"), rig.Tagged("x", "y")), r.Accept(rig.InQueue("a"))
	r.Restart(rig.Options{
		Queues: `<queue name="root"><aclSubmitApps> </aclSubmitApps><aclAdministerApps> </aclAdministerApps><queue name="a"><queue name="b"/></queue></queue>`,
		Site:   site{"yarn.resourcemanager.application.max-tags": "1"},
	})
	rejoin(t, node)
	assert.Equal(t, "root.recovery", running.View().Queue)
	running.Register()
	held.Launch()
}

func TestGangKeepsItsDeadlineAndItsUnusedMembers(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	gang := r.Start(rig.Unmanaged, rig.Tagged("gang:w=5x1g", "gang-timeout:20s"))
	gang.Run(1)
	require.NoError(t, rig.Err(r.WithdrawGang(rig.Owner, gang.ID, "w", 1)))
	other := r.Start(rig.Unmanaged)
	r.Pass(10 * time.Second)

	r.Restart(rig.Options{})
	other.Register()
	other.Call(rig.Ask(8))
	rejoin(t, node)
	assert.Equal(t, rig.GB(3), gang.View().Usage.Placeholders)
	assert.Len(t, other.Poll().Granted, 4)
	r.Pass(8 * time.Second)
	assert.Equal(t, rig.GB(3), gang.View().Usage.Placeholders)
	r.Pass(time.Second)
	assert.Zero(t, gang.View().Usage.Placeholders)
}

func TestAMsTokenOutlivesARestartAndAKeyThatCouldNotBeStored(t *testing.T) {
	r := rig.New(t, rig.Options{})
	r.Store.Err = errors.New("no space left on device")
	r.Jump(24 * time.Hour)
	r.Jump(time.Hour)
	ticket := r.Issuer.AMRM(yarnid.Attempt{Number: 1})
	r.Store.Err = nil
	r.Restart(rig.Options{})
	password, _, err := r.Issuer.AMRMKeys.VerifyAMRM(ticket.GetIdentifier())
	require.NoError(t, err)
	assert.Equal(t, ticket.GetPassword(), password)
}

func TestTheStoreKeepsFewerEndedApplicationsIfTheSiteSaysSo(t *testing.T) {
	options := rig.Options{Site: site{"yarn.resourcemanager.state-store.max-completed-applications": "1", "yarn.resourcemanager.max-completed-applications": "3"}}
	r := rig.New(t, options)
	running := r.Start(rig.Unmanaged)
	var last *rig.App
	for range 4 {
		last = r.Start(rig.Unmanaged)
		last.Succeed()
	}
	assert.Len(t, r.Apps(rig.Owner, model.Filter{}), 4)
	assert.Equal(t, []string{running.ID.String(), last.ID.String()}, r.Store.Names(store.KindApp))
	assert.Len(t, r.Store.Names(store.KindAttempt), 2)

	options.Site["yarn.resourcemanager.state-store.max-completed-applications"] = "0"
	r.Restart(options)
	assert.Equal(t, []string{running.ID.String()}, r.Store.Names(store.KindApp))
}
