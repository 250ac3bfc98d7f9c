package cluster_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestRepeatedAllocateGetsTheSameReply(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	app := r.Start()
	call := rig.Ask(2)
	call.Attempt = app.Attempt
	first, err := r.Allocate(&call)
	require.NoError(t, err)
	require.Len(t, first.Granted, 2)
	assert.Equal(t, 1, first.NodeCount)
	assert.Equal(t, rig.GB(5), first.Headroom)

	again, err := r.Allocate(&call)
	require.NoError(t, err)
	assert.Equal(t, first, again)
	assert.Equal(t, rig.GB(3), r.Metrics().Allocated)

	call.ResponseID = 5
	_, err = r.Allocate(&call)
	assert.ErrorIs(t, err, model.ErrOutOfTurn)
	assert.ErrorContains(t, err, " expect responseId to be 1 but get 5")
}

func TestRefusedAllocateChangesNothing(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	app, other := r.Start(), r.Start()
	task := app.Run(1)[0]
	for kind, spoil := range map[error]func(*cluster.AllocateCall){
		model.ErrInvalidAsk: func(c *cluster.AllocateCall) { c.Asks[0].Size = rig.GB(9) },
		model.ErrBlacklist:  func(c *cluster.AllocateCall) { c.Blacklist = []string{"*"} },
		model.ErrRelease:    func(c *cluster.AllocateCall) { c.Release = append(c.Release, other.AM.ID) },
	} {
		call := rig.Ask(1)
		call.Release = []yarnid.Container{task.ID}
		spoil(&call)
		_, err := app.Try(call)
		assert.ErrorIs(t, err, kind)
	}
	reply := app.Poll()
	assert.Empty(t, reply.Granted)
	assert.Empty(t, reply.Completed)
}

func TestNodeTokenIsSentOnceUntilItGoesStale(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start(rig.Unmanaged)
	tokens := func(key int32) []string {
		call := rig.Ask(1)
		call.NodeKey = key
		return app.Call(call).TokenNodes
	}
	assert.Equal(t, []string{"n1:1"}, tokens(1))
	assert.Empty(t, tokens(1))
	assert.Len(t, tokens(2), 1, "the key has rolled")
	require.NoError(t, node.Register())
	node.Beat()
	assert.Len(t, tokens(2), 1, "the node has registered again")
}

func TestNodeRemembersACompletionUntilTheAMHasIt(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start()
	task := app.Run(1)[0]
	for range 2 {
		node.End(task.ID, 3, "oops")
		assert.Empty(t, node.Beat().Forget)
	}
	assert.Equal(t, rig.GB(1), r.Metrics().Allocated)
	assert.Equal(t, []cluster.Completion{{ID: task.ID, Exit: 3, Diagnostics: "oops"}}, app.Poll().Completed)
	assert.Empty(t, node.Beat().Forget)
	assert.Empty(t, app.Poll().Completed)
	assert.Equal(t, []yarnid.Container{task.ID}, node.Beat().Forget)
}

func TestReleasedSpaceIsFreeWhenTheNodeSaysSo(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start(rig.Unmanaged)
	running := app.Run(1)[0]
	unused := app.Call(rig.Ask(1)).Granted[0]

	reply := app.Call(cluster.AllocateCall{Release: []yarnid.Container{running.ID, unused.ID, unused.ID}})
	require.Len(t, reply.Completed, 2)
	assert.EqualValues(t, yarn.ExitAborted, reply.Completed[0].Exit)
	assert.Equal(t, rig.GB(1), r.Metrics().Allocated)
	assert.Equal(t, []yarnid.Container{running.ID, unused.ID}, node.Beat().Stop)
	requireEmpty(t, r)
	assert.Empty(t, app.Poll().Completed, "an end is told once")
}

func TestContainerThatIsNeverStartedExpires(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Site: site{"yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "3000"}})
	app := r.Start(rig.Unmanaged)
	app.Run(1)
	unused := app.Call(rig.Ask(1)).Granted[0]
	r.Pass(3 * time.Second)
	assert.Equal(t, []cluster.Completion{{ID: unused.ID, Exit: yarn.ExitAborted, Diagnostics: "Container expired since it was unused"}}, app.Poll().Completed)
	assert.Equal(t, rig.GB(1), r.Metrics().Allocated)
}

func TestProgressStaysInRange(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	app := r.Start()
	for _, c := range [][2]float32{{0.5, 0.5}, {7, 1}, {-1, 0}, {float32(math.NaN()), 0}} {
		app.Call(cluster.AllocateCall{Progress: c[0]})
		assert.Equal(t, c[1], app.View().Progress)
	}
}

func TestResize(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start(rig.Unmanaged)
	id := app.Run(1)[0].ID
	resize := func(wishes ...cluster.Resize) *cluster.Allocation {
		return app.Call(cluster.AllocateCall{Resizes: wishes})
	}

	grown := resize(cluster.Resize{ID: id, Size: rig.GB(3), Grow: true}).Resized
	require.Len(t, grown, 1)
	assert.True(t, grown[0].Grown)
	assert.Equal(t, rig.GB(3), grown[0].Size)
	assert.Empty(t, node.Beat().Resized, "the AM tells the node of a growth")

	reply := resize(
		cluster.Resize{ID: yarnid.Container{Attempt: app.Attempt, ID: 99}},
		cluster.Resize{ID: id, Size: rig.GB(2)},
		cluster.Resize{ID: id, Version: 1, Size: rig.GB(4)},
		cluster.Resize{ID: id, Version: 1, Size: rig.GB(99), Grow: true},
		cluster.Resize{ID: id, Version: 1, Size: rig.GB(2)},
		cluster.Resize{ID: id, Version: 1, Size: rig.GB(1)},
	)
	assert.Equal(t, []cluster.ResizeRefusal{
		{Index: 0, Reason: "INVALID_CONTAINER_ID", Version: -1},
		{Index: 1, Reason: "INCORRECT_CONTAINER_VERSION_ERROR", Version: 1},
		{Index: 2, Reason: "RESOURCE_OUTSIDE_ALLOWED_RANGE", Version: 1},
		{Index: 3, Reason: "RESOURCE_OUTSIDE_ALLOWED_RANGE", Version: 1},
		{Index: 5, Reason: "UPDATE_OUTSTANDING_ERROR", Version: 1},
	}, reply.ResizeRefusals)
	require.Len(t, reply.Resized, 1)
	assert.EqualValues(t, 2, reply.Resized[0].Version)
	assert.Equal(t, rig.GB(2), node.Beat().Resized[0].Size)
	assert.Equal(t, rig.GB(2), r.Metrics().Allocated)
}

var preempting = rig.Options{
	Site:   site{"yarn.scheduler.fair.preemption": "true", "yarn.scheduler.fair.waitTimeBeforeKill": "5000"},
	Queues: `<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout><queue name="a"/><queue name="b"/>`,
}

func TestPreemptionWarnsAndThenKills(t *testing.T) {
	r, node := oneNode(t, preempting)
	hog := r.Start(rig.InQueue("a"))
	hog.Run(7)
	starved := r.Start(rig.InQueue("b"), rig.Unmanaged)
	starved.Call(rig.Ask(2))

	r.Pass(3 * time.Second)
	warned := hog.Poll().Warned
	require.Len(t, warned, 2)
	assert.Empty(t, node.Heard.Stop)

	r.Pass(7 * time.Second)
	assert.ElementsMatch(t, warned, node.Heard.Stop)
	reply := hog.Poll()
	assert.Empty(t, reply.Warned)
	require.Len(t, reply.Completed, 2)
	assert.EqualValues(t, yarn.ExitPreempted, reply.Completed[0].Exit)
	assert.Contains(t, reply.Completed[0].Diagnostics, "root.b")
	assert.Len(t, starved.Poll().Granted, 2)
	assert.Equal(t, 2, hog.View().PreemptedTasks)
	assert.Equal(t, rig.GB(2), r.QueueCounts()["root.a"].Preempted)
	assert.Empty(t, r.Reservations())
}

func TestPreemptedAMIsNotCountedAsAFailure(t *testing.T) {
	r := rig.New(t, preempting)
	r.AddNode("n1", 4)
	var victims []*rig.App
	for range 4 {
		victims = append(victims, r.Start(rig.InQueue("a")))
	}
	r.Start(rig.InQueue("b"), rig.Unmanaged).Call(rig.Ask(1))
	r.Pass(10 * time.Second)

	var preempted []model.App
	for _, victim := range victims {
		if view := victim.View(); view.PreemptedAMs > 0 {
			preempted = append(preempted, view)
		}
	}
	require.Len(t, preempted, 1)
	assert.Equal(t, model.AppAccepted, preempted[0].State)
	assert.Empty(t, preempted[0].Attempt.Avoided)
}

func TestHardGangFailsForGood(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	r.Start(rig.Unmanaged).Run(5)
	gang := r.Accept(rig.Tagged("gang:w=4x1g", "gang-timeout:10s", "gang-style:hard"))
	assert.Contains(t, gang.View().Diagnostics, "gang")
	r.Pass(11 * time.Second)
	view := gang.View()
	assert.Equal(t, model.AppFailed, view.State)
	assert.EqualValues(t, 1, view.Attempt.ID.Number)
	assert.Contains(t, view.Diagnostics, "gang")
	assert.Empty(t, r.Reservations())
}

func TestWithdrawingMembersLetsAGangStart(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	r.Start(rig.Unmanaged).Run(5)
	gang := r.Accept(rig.Tagged("gang:w=4x1g"))
	_, err := r.WithdrawGang(rig.Owner, gang.ID, "other", 1)
	assert.ErrorIs(t, err, model.ErrNotFound)
	withdrawn, err := r.WithdrawGang(rig.Owner, gang.ID, "w", 2)
	require.NoError(t, err)
	assert.Equal(t, 2, withdrawn)
	gang.Launch()
}
