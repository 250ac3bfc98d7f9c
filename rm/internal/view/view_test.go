package view_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Each read would deadlock if it took the writer's lock, which UpdatePolicy holds.
func TestPublishedRecordsAreReadWhileTheWriterIsBusy(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{"yarn.acl.enable": "true"}})
	r.AddNode("n1", 8)
	running, killed := r.Start(), r.Start()
	require.NoError(t, r.Kill(rig.Owner, killed.ID, ""))

	r.UpdatePolicy(func(*cluster.Policy) {
		assert.Equal(t, model.AppKilled, rig.Must(r.App(rig.Owner, killed.ID)).State)
		assert.Len(t, r.Apps(rig.Owner, model.Filter{States: []model.AppState{model.AppKilled}}), 1)
		assert.Len(t, r.AppSummaries(rig.Owner, model.Filter{States: []model.AppState{model.AppKilled}}), 1)
		assert.Len(t, rig.Must(r.Endings(rig.Owner, killed.ID)), 1)
		assert.Empty(t, r.Preemptions(rig.Owner, nil, 10))
		assert.Equal(t, model.AttemptRunning, rig.Must(r.Attempt(rig.Owner, running.Attempt)).State)
		assert.Equal(t, rig.Owner, r.Owner(running.ID))
		assert.NoError(t, r.MayView(rig.Owner, running.ID))
		assert.NoError(t, r.MayAdminister("yarn"))
	})
}

func TestAClientReadsItsOwnWrite(t *testing.T) {
	r := rig.New(t, rig.Options{Queues: `<queue name="a"/><queue name="b"/>`})
	listed := func(f model.Filter) int { return len(r.Apps(rig.Owner, f)) }
	id := r.Accept(rig.InQueue("a")).ID
	assert.Equal(t, 1, listed(model.Filter{Queues: []string{"a"}}))
	require.NoError(t, r.Move(rig.Owner, id, "b"))
	assert.Equal(t, 1, listed(model.Filter{Queues: []string{"b"}}))
	require.NoError(t, r.Kill(rig.Owner, id, ""))
	assert.Equal(t, 1, listed(model.Filter{States: []model.AppState{model.AppKilled}}))
}

func TestOnABusyClusterOnlyTheEffectsOnOthersLag(t *testing.T) {
	r := rig.New(t, rig.Options{Unaudited: true})
	node, app := r.AddNode("n1", 8), r.Start(rig.Unmanaged)
	for range 3000 {
		node.Beat()
	}
	r.Jump(time.Second)

	call := rig.Ask(10)
	call.Progress = 0.5
	app.Call(call)
	assert.InDelta(t, 0.5, app.View().Progress, 0)
	assert.Equal(t, 8, app.View().Usage.Containers)
	assert.Len(t, rig.Must(r.Containers(rig.Owner, app.Attempt)), 8)
	assert.Equal(t, 2, r.Asks(rig.Owner, app.ID)[0].Count)
	assert.Zero(t, r.Metrics().Containers)
	assert.Equal(t, r.Now().Add(100*time.Millisecond), r.Tick())

	r.Jump(100 * time.Millisecond)
	assert.Equal(t, 8, r.Metrics().Containers)
	assert.Equal(t, 8, rig.Must(r.Node(node.ID())).Containers)

	require.NoError(t, r.Kill(rig.Owner, app.ID, ""))
	assert.Equal(t, model.AppKilled, app.View().State)
	assert.Equal(t, 1, r.Metrics().Killed)
}

func TestAReasonForWaitingFollowsTheClusterWithinASecond(t *testing.T) {
	r := rig.New(t, rig.Options{})
	app := r.Accept(func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.Resource.Memory = new(int64(4096)) })
	withoutNodes := app.View().Diagnostics
	assert.Contains(t, withoutNodes, rig.Must(r.Why(rig.Owner, app.ID))[0].Message)
	r.AddNode("n1", 2)
	r.Pass(time.Second)
	assert.NotEqual(t, withoutNodes, app.View().Diagnostics)
	assert.Contains(t, app.View().Diagnostics, rig.Must(r.Why(rig.Owner, app.ID))[0].Message)
}

// It has its force under the race detector.
func TestReadersRunBesideTheWriter(t *testing.T) {
	r := rig.New(t, rig.Options{Unaudited: true})
	r.AddNode("n1", 8)
	var reader sync.WaitGroup
	var done atomic.Bool
	reader.Go(func() {
		for !done.Load() {
			root, below := r.Queues(), 0
			for _, q := range root.Children {
				below += q.Containers
			}
			assert.Equal(t, root.Containers, below, "the tree is of one moment")
			r.Apps(rig.Owner, model.Filter{})
			r.NodeContainers(rig.Owner, "n1:1")
			r.QueueCounts()
			r.Nodes()
		}
	})
	defer reader.Wait()
	defer done.Store(true)
	for i := range 100 {
		app := r.Start(rig.InQueue(fmt.Sprint("q", i%7)))
		app.Run(3)
		require.NoError(t, r.Kill(rig.Owner, app.ID, ""))
		r.Pass(2 * time.Second)
	}
}
