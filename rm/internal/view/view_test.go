package view_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
