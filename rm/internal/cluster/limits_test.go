package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestAUserHasOnlySoManyApplications(t *testing.T) {
	options := rig.Options{Site: map[string]string{"fairisle.limits.applications-per-user": "2"}}
	r := rig.New(t, options)
	first, second := r.Accept(), r.Submission(rig.InQueue("other"))
	require.NoError(t, r.Submit(rig.Owner, second))
	r.Restart(options)
	require.EqualError(t, r.Submit(rig.Owner, r.Submission()),
		"user alice has 2 applications that have not ended, which is all that fairisle.limits.applications-per-user allows")
	assert.NoError(t, r.Submit(rig.Owner, second), "a repeated call is no further application")
	assert.NoError(t, r.Submit("bob", r.Submission()))

	require.NoError(t, r.Kill(rig.Owner, first.ID, ""))
	assert.NoError(t, r.Submit(rig.Owner, r.Submission()))
}

func TestAnApplicationHasOnlySoManyAsks(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{"fairisle.limits.asks-per-application": "10"}})
	app := r.Start(rig.Unmanaged)
	send := func(call cluster.AllocateCall) error { return rig.Err(app.Try(call)) }
	asks := func(from, to, count int) (call cluster.AllocateCall) {
		for id := from; id < to; id++ {
			call.Asks = append(call.Asks, fairsched.Ask{Key: fairsched.AskKey{RequestID: int64(id)}, Location: fairsched.Anywhere, Size: rig.GB(1), Count: count})
		}
		return call
	}
	for count := range 20 {
		require.NoError(t, send(asks(0, 5, count+1)), "changing a row does not use up the limit")
	}
	require.NoError(t, send(asks(5, 10, 1)))
	err := send(asks(10, 11, 1))
	require.ErrorIs(t, err, cluster.ErrInvalidAsk)
	assert.ErrorContains(t, err, "has 10 asks and sends 1 more, and fairisle.limits.asks-per-application allows 10")
	assert.ErrorIs(t, send(cluster.AllocateCall{Blacklist: []string{"host"}}), cluster.ErrInvalidAsk)

	require.NoError(t, send(asks(0, 3, 0)))
	require.NoError(t, send(asks(10, 11, 1)))

	// Preferences are kept even if their total never comes.
	err = nil
	for id := 20; id < 30 && err == nil; id++ {
		call := asks(id, id+1, 1)
		call.Asks[0].Location = "host"
		err = send(call)
	}
	assert.ErrorIs(t, err, cluster.ErrInvalidAsk)
}
