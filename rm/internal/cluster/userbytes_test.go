package cluster_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

func withCommand(words ...string) rig.Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.AmContainerSpec.Command = words }
}

func TestASubmissionHasOnlySoManyBytes(t *testing.T) {
	r := rig.New(t, rig.Options{})
	const refusal = "fairisle.limits.submission-bytes allows 8388608"
	assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(withCommand(strings.Repeat("x", 8<<20)))), refusal)
	assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(withCommand(make([]string, 100_000)...))), refusal, "empty entries take memory too")
	assert.Empty(t, r.Store.Names(store.KindApp))
	r.Accept(withCommand(strings.Repeat("x", 7<<20)))
}

func TestAUsersSubmissionsHaveOnlySoManyBytes(t *testing.T) {
	options := rig.Options{Site: site{keys.StoredBytesPerUser.Name(): "250000", "yarn.resourcemanager.max-completed-applications": "1"}}
	r := rig.New(t, options)
	text := strings.Repeat("x", 100_000)
	large := withCommand(text)
	refused := func(why string) {
		t.Helper()
		assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(large)), "fairisle.limits.stored-bytes-per-user allows 250000", why)
	}
	first := r.Accept(large)
	second := r.Accept(func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.AmContainerSpec.ApplicationAcls = []*yarnpb.ApplicationACLMap{{Acl: &text}}
	})
	refused("two are kept")
	assert.NoError(t, r.Submit("bob", r.Submission(large)))
	r.Restart(options)
	refused("both are recovered")

	require.NoError(t, r.Kill(rig.Owner, second.ID, ""))
	refused("history keeps an ACL")
	require.NoError(t, r.Kill(rig.Owner, first.ID, ""))
	r.Accept(large)
	r.Accept(large)
	refused("both ended ones have given their bytes back, and no more")
}

func TestAUsersAsksHaveOnlySoManyBytes(t *testing.T) {
	r := rig.New(t, rig.Options{Site: site{keys.StoredBytesPerUser.Name(): "250000"}})
	longNames := func(count int) (call cluster.AllocateCall) {
		for i := range count {
			call.Blacklist = append(call.Blacklist, strings.Repeat("h", 900)+strconv.Itoa(i))
		}
		return call
	}
	first, second, steady := r.Start(rig.Unmanaged), r.Start(rig.Unmanaged), r.Start(rig.Unmanaged)
	r.Accept(withCommand(strings.Repeat("x", 240_000)))
	for count := range 5000 {
		steady.Call(rig.Ask(count + 1))
	}
	first.Call(longNames(200))
	_, err := second.Try(longNames(100))
	require.ErrorIs(t, err, model.ErrInvalidAsk)
	assert.ErrorContains(t, err, "the asks of user alice take")
	assert.ErrorContains(t, err, keys.StoredBytesPerUser.Name())

	require.NoError(t, r.Kill(rig.Owner, first.ID, ""))
	second.Call(longNames(100))
}
