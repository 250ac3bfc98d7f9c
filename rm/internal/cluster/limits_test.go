package cluster_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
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
	require.ErrorIs(t, err, model.ErrInvalidAsk)
	assert.ErrorContains(t, err, "has 10 asks and sends 1 more, and fairisle.limits.asks-per-application allows 10")
	assert.ErrorIs(t, send(cluster.AllocateCall{Blacklist: []string{"host"}}), model.ErrInvalidAsk)

	require.NoError(t, send(asks(0, 3, 0)))
	require.NoError(t, send(asks(10, 11, 1)))

	// Preferences are kept even if their total never comes.
	err = nil
	for id := 20; id < 30 && err == nil; id++ {
		call := asks(id, id+1, 1)
		call.Asks[0].Location = "host"
		err = send(call)
	}
	assert.ErrorIs(t, err, model.ErrInvalidAsk)
}

// ZooKeeper would fail the whole batch, with other users' submissions in it.
func TestASubmissionTooLargeForZooKeeperNeverReachesTheStore(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{
		"yarn.resourcemanager.store.class": settings.ZooKeeperStore, "hadoop.zk.address": "127.0.0.1:1",
	}})
	sized := func(bytes int) rig.Edit {
		return func(ctx *yarnpb.ApplicationSubmissionContext) {
			ctx.AmContainerSpec.Command = []string{strings.Repeat("x", bytes)}
		}
	}
	require.ErrorContains(t, r.Submit(rig.Owner, r.Submission(sized(1<<20))), "zk-max-znode-size.bytes")
	assert.Empty(t, r.Store.Names(store.KindApp))
	r.Accept(sized(1000 << 10))
}

func TestAnAMsOwnAskCountsAgainstTheLimit(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{"fairisle.limits.asks-per-application": "2"}})
	near := func(places ...string) *yarnpb.ApplicationSubmissionContext {
		ctx := r.Submission()
		for _, place := range append(places, fairsched.Anywhere) {
			ctx.AmContainerResourceRequest = append(ctx.AmContainerResourceRequest, &yarnpb.ResourceRequest{ResourceName: &place, Capability: ctx.Resource})
		}
		return ctx
	}
	assert.NoError(t, r.Submit(rig.Owner, near("a")))
	assert.ErrorContains(t, r.Submit(rig.Owner, near("a", "b")), "asks-per-application allows 2")
	assert.ErrorContains(t, r.Submit(rig.Owner, near(strings.Repeat("h", 1025))), "1024 are allowed")
}

func TestTextsThatAreKeptHaveABound(t *testing.T) {
	r := rig.New(t, rig.Options{})
	host, text := strings.Repeat("h", 1025), strings.Repeat("t", 64<<10+1)
	named := r.Submission()
	named.ApplicationName = &text
	assert.EqualError(t, r.Submit(rig.Owner, named), "the application's name has 65537 bytes, and 65536 are allowed")

	app := r.Accept(rig.Unmanaged)
	assert.ErrorContains(t, rig.Err(r.RegisterAM(app.Attempt, cluster.AMAddress{Host: host}, 0)), "1024 are allowed")
	assert.ErrorContains(t, rig.Err(r.RegisterAM(app.Attempt, cluster.AMAddress{TrackingURL: text}, 0)), "65536 are allowed")
	app.Register()
	assert.ErrorContains(t, rig.Err(app.Try(cluster.AllocateCall{Blacklist: []string{host}})), "1024 are allowed")
	assert.ErrorContains(t, rig.Err(app.Try(cluster.AllocateCall{TrackingURL: text})), "65536 are allowed")
	assert.ErrorContains(t, r.FinishAM(app.Attempt, cluster.FinishRequest{TrackingURL: text}), "65536 are allowed")
	app.Call(cluster.AllocateCall{Blacklist: []string{host[1:]}, TrackingURL: text[1:]})
}
