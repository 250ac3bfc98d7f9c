package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func withID(id yarnid.App) rig.Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.ApplicationId = yarnconv.AppPB(id) }
}

// An AM's token names only its attempt, so it would work for whoever had the id next.
func TestAnIDIsNotUsedAgainOnceItsApplicationIsForgotten(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{"yarn.resourcemanager.max-completed-applications": "1"}})
	ahead := r.NewApp()
	ahead.Seq += 10
	require.NoError(t, r.Submit("bob", r.Submission(withID(ahead))))
	require.NoError(t, r.Kill("bob", ahead, ""))
	require.NoError(t, r.Kill(rig.Owner, r.Accept().ID, ""))

	require.ErrorContains(t, r.Submit(rig.Owner, r.Submission(withID(ahead))), "has been used")
	var given []int32
	for range 20 {
		given = append(given, r.NewApp().Seq)
	}
	assert.NotContains(t, given, ahead.Seq)
	assert.Subset(t, given, []int32{ahead.Seq - 1, ahead.Seq + 1})
}

func TestAnIDMayBeOfAnEarlierResourceManagerButNotOfALaterOne(t *testing.T) {
	r := rig.New(t, rig.Options{})
	earlier := r.Submission()
	r.Jump(time.Minute)
	r.Restart(rig.Options{})
	require.NoError(t, r.Submit(rig.Owner, earlier))

	later := yarnid.App{Cluster: r.Now().Add(time.Hour).UnixMilli(), Seq: 1}
	assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(withID(later))), "is from the future")
}
