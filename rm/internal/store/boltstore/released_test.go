package boltstore_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/store/boltstore"
)

// The files in testdata were written by a released binary, and must never change.

// recoverReleased requires that no record is set aside.
func recoverReleased(t *testing.T, name string) *store.State {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata/93e913f", name))))
	s, err := boltstore.Open(dir)
	require.NoError(t, err)
	defer s.Close()
	before, err := s.Load()
	require.NoError(t, err)
	require.EqualValues(t, 1, before.Epoch)
	state, err := store.Recover(s, resource.Standard(), hclog.NewNullLogger())
	require.NoError(t, err)
	after, err := s.Load()
	require.NoError(t, err)
	require.Equal(t, before.Records, after.Records)
	return state
}

func TestAReleasedStoreOpensWhole(t *testing.T) {
	state := recoverReleased(t, "simple")
	type summary struct {
		name, user, queue, outcome, attemptOutcome, node string
		priority                                         int32
		gang                                             *store.Gang
	}
	var apps []summary
	for _, a := range state.Apps {
		require.Len(t, a.Attempts, 1)
		apps = append(apps, summary{a.Submission.GetApplicationName(), a.User, a.Queue, a.Outcome, a.Attempts[0].Outcome, a.Attempts[0].Node, a.Priority, a.Gang})
	}
	assert.Equal(t, []summary{
		{"done", "alice", "root.default", "FINISHED", "FINISHED", "", 0, nil},
		{"killed", "bob", "root.default", "KILLED", "KILLED", "", 0, nil},
		{"running", "alice", "root.default", "", "", "127.0.1.1:40629", 3, nil},
		{"gang", "bob", "root.default", "", "", "", 0, &store.Gang{
			Deadline: time.Date(2026, 12, 31, 2, 41, 33, 781275642, time.UTC), Complete: true, Unused: map[string]int{"w": 3},
		}},
		{"used-gang", "bob", "root.default", "", "", "", 0, &store.Gang{Complete: true, Over: true, Unused: map[string]int{}}},
	}, apps)
	assert.Equal(t, map[string]store.Node{
		"127.0.1.1:40629": {},
		"127.0.1.2:33125": {DrainStarted: time.Date(2026, 12, 31, 1, 41, 33, 815050801, time.UTC), DrainTimeout: 876000 * time.Hour, ByHand: true},
	}, state.Nodes)
	assert.Equal(t, store.Labels{Known: []string{"gpu", "ssd"}, Assigned: map[string]string{"gpu1.example.org:0": "gpu"}}, state.Labels)
	assert.Empty(t, state.Labels.NonExclusive, "that release had only exclusive labels")
	require.NotNil(t, state.AMRMKeys)
	assert.NotEmpty(t, state.AMRMKeys.Current.GetBytes())
}

func TestReleasedDelegationTokensOpenWhole(t *testing.T) {
	stored := recoverReleased(t, "kerberos").Delegation
	require.Len(t, stored.Keys, 1)
	require.Len(t, stored.Tokens, 1)
	assert.Equal(t, "alice@FAIRISLE.TEST", stored.Tokens[0].ID.GetOwner())
	assert.Equal(t, stored.Keys[0].ID, stored.Tokens[0].ID.GetMasterKeyId())
	assert.EqualValues(t, 1, stored.Sequence)
}

func TestNamesThatNoFixtureHoldsStayTheSame(t *testing.T) {
	records, err := (&store.Batch{Nodes: map[string]*store.Node{"a": {}}}).Encode(nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"version": 1, "value": {}}`, string(records[0].Value))

	alive, err := (&store.Batch{Alive: time.Unix(0, 0).UTC()}).Encode(nil)
	require.NoError(t, err)
	assert.Equal(t, `alive/ {"version":1,"value":"1970-01-01T00:00:00Z"}`, alive[0].String()+" "+string(alive[0].Value))

	labels, err := (&store.Batch{Labels: &store.Labels{Known: []string{"CORE", "gpu"}, NonExclusive: []string{"CORE"}}}).Encode(nil)
	require.NoError(t, err)
	assert.JSONEq(t, `{"version": 1, "value": {"known": ["CORE", "gpu"], "nonExclusive": ["CORE"], "assigned": null}}`, string(labels[0].Value))

	dir := t.TempDir()
	session(t, dir, write(records...))
	session(t, dir, func(s *boltstore.Store) error { return s.SetAside(records[0].Key) })
	db, err := bbolt.Open(filepath.Join(dir, "resourcemanager.db"), 0o600, nil)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.View(func(tx *bbolt.Tx) error {
		require.NotNil(t, tx.Bucket([]byte("set-aside")))
		assert.NotEmpty(t, tx.Bucket([]byte("set-aside")).Get([]byte("node/a")))
		return nil
	}))
}

func TestTheSchedulersRecordsStayTheSame(t *testing.T) {
	released := recoverReleased(t, "simple")
	assert.Nil(t, released.SchedulerConf)
	assert.True(t, released.Continued && released.Policy == "", "that release ran the fair policy")

	conf := store.SchedulerConf{Version: 3, Properties: map[string]string{"k": " "}}
	records := []store.Record{store.PolicyRecord("CapacityScheduler"), conf.Record()}
	assert.Equal(t, `policy/ {"version":1,"value":"CapacityScheduler"}`, records[0].String()+" "+string(records[0].Value))
	assert.Equal(t, `scheduler-conf/ {"version":1,"value":{"configVersion":3,"properties":{"k":" "}}}`, records[1].String()+" "+string(records[1].Value))

	s, err := boltstore.Open(t.TempDir())
	require.NoError(t, err)
	defer s.Close()
	_, err = s.Load()
	require.NoError(t, err)
	require.NoError(t, s.Write(records))
	state, err := store.Recover(s, resource.Standard(), hclog.NewNullLogger())
	require.NoError(t, err)
	assert.Equal(t, &conf, state.SchedulerConf)
	assert.Equal(t, "CapacityScheduler", state.Policy)
}
