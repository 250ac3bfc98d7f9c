package tracker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The tests of package nodeagent cover the calls, against a ResourceManager.

func newTracker(t *testing.T, dir string) *Tracker {
	log := hclog.NewNullLogger()
	store, err := state.Open(dir, []string{"/local"}, log)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return New(Config{
		Link: Link{Addresses: []string{"127.0.0.1:1", "127.0.0.1:2"}, MaxPause: 30 * time.Second, Patience: 15 * time.Minute},
		Keys: token.NewNodeKeys(), Store: store, Log: log,
	})
}

func TestAnAbsentResourceManagerIsTriedEverySecondUntilPatienceEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker, began, tries := newTracker(t, t.TempDir()), time.Now(), map[string]int{}
		err := tracker.persist(t.Context(), func(context.Context) error {
			tries[tracker.address()]++
			return errors.New("connection refused")
		})
		assert.ErrorContains(t, err, "no ResourceManager has answered for 15m0s")
		assert.InDelta(t, 900, time.Since(began).Seconds(), 1)
		assert.InDelta(t, 450, tries["127.0.0.1:1"], 5)
		assert.InDelta(t, 450, tries["127.0.0.1:2"], 5)
	})
}

func TestARefusalOfAccessIsNotRetried(t *testing.T) {
	err := newTracker(t, t.TempDir()).persist(t.Context(), func(context.Context) error { return rpc.AccessControl.Errorf("SIMPLE is not enabled") })
	assert.ErrorContains(t, err, "refuses the node: SIMPLE is not enabled")
}

func TestAnUnregisteredNodeIsNotYetReady(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newTracker(t, t.TempDir()).Registration(ctx)
	assert.ErrorIs(t, err, yarn.NMNotYetReady)
}

func TestTheLastTwoKeysSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	before := newTracker(t, dir)
	for id := range int32(3) {
		before.takeKeys(&yarnpb.MasterKey{KeyId: new(-id)}, &yarnpb.MasterKey{KeyId: new(id), Bytes: []byte{byte(id)}})
	}
	before.Store.Close()

	keys := newTracker(t, dir).Keys
	previous, _ := keys.Previous()
	_, newest := keys.Newest()
	assert.EqualValues(t, -1, previous.GetKeyId())
	assert.Equal(t, []byte{2}, newest.GetBytes())
}
