package cluster_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnconv"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

var errRefused = errors.New("the store will not take it")

func TestARecordThatCannotBeWrittenHoldsUpNoOther(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	stuck, sound := r.Start(), r.Start()
	r.Store.Refused = store.Unwritten{store.AppKey(stuck.ID): errRefused}
	// Both failures are in one heartbeat, and so in one batch.
	node.End(stuck.AM.ID, 1, "")
	sound.Exit(1, "")
	sound.Launch()
	assert.Empty(t, r.Launches, "no AM starts before its attempt is stored")
	r.Start().Succeed()
	require.NoError(t, r.Kill(rig.Owner, sound.ID, ""))
	err := rig.Err(r.SetPriority(rig.Owner, stuck.ID, 0))
	assert.ErrorIs(t, err, model.ErrNotDurable)
	assert.ErrorIs(t, err, errRefused)
	r.Pass(25 * time.Second)
	assert.Equal(t, model.StoreHealth{Failures: 3, HeldBack: 1}, r.StoreHealth())

	r.Store.Refused = nil
	r.Pass(5 * time.Second)
	assert.Zero(t, r.StoreHealth().HeldBack)
	stuck.Launch()
	r.Restart(rig.Options{})
	assert.EqualValues(t, 2, stuck.View().Attempt.ID.Number)
	assert.Equal(t, model.AppKilled, sound.View().State)
}

func TestASubmissionThatCannotBeWrittenIsRefusedAlone(t *testing.T) {
	r := rig.New(t, rig.Options{})
	refused := r.Submission()
	r.Store.Refused = store.Unwritten{store.AppKey(yarnconv.App(refused.GetApplicationId())): errRefused}
	require.ErrorIs(t, r.Submit(rig.Owner, refused), errRefused)
	accepted := r.Accept()

	r.Store.Refused = nil
	r.Pass(10 * time.Second)
	assert.Zero(t, r.StoreHealth().HeldBack)
	assert.Equal(t, []string{accepted.ID.String()}, r.Store.Names(store.KindApp))
}

func TestARetryWritesTheLatestValue(t *testing.T) {
	r := rig.New(t, rig.Options{})
	first, second := store.SequenceRecord(1), store.SequenceRecord(2)
	r.Store.Refused = store.Unwritten{first.Key: errRefused}
	r.Keep(first)
	require.ErrorIs(t, r.Flush(), errRefused)
	r.Store.Refused = nil
	r.Keep(second)
	require.ErrorIs(t, r.Flush(), errRefused)
	r.Jump(10 * time.Second)
	assert.Equal(t, second.Value, r.Store.Records[second.Key])
}
