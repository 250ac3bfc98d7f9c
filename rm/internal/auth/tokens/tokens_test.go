package tokens_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestANodeAcceptsAContainerTokenUntilItExpires(t *testing.T) {
	r := rig.New(t, rig.Options{})
	r.AddNode("n1", 8)
	r.Accept(func(s *yarnpb.ApplicationSubmissionContext) {
		s.LogAggregationContext = &yarnpb.LogAggregationContext{IncludePattern: new("stderr")}
	})
	signed := rig.Must(r.Issuer.Container(&r.Launches[0])).GetContainerToken()
	keys := token.NewNodeKeys()
	keys.Update(r.Issuer.ContainerKeys.Signing(), r.Issuer.NodeKeys.Signing())

	id := rig.Must(keys.VerifyContainer(signed, r.Now().Add(9*time.Minute)))
	assert.Equal(t, []string{"n1:1", "alice", "stderr"}, []string{id.GetNmHostAddr(), id.GetAppSubmitter(), id.GetLogAggregationContext().GetIncludePattern()})
	assert.Equal(t, yarnpb.ContainerType_APPLICATION_MASTER, id.GetContainerType())
	assert.Equal(t, r.Info().Started.UnixMilli(), id.GetRmIdentifier())
	assert.Error(t, rig.Err(keys.VerifyContainer(signed, r.Now().Add(11*time.Minute))))
}

func TestNewKeyIsUsedOnlyOnceEveryLiveNodeHasIt(t *testing.T) {
	r := rig.New(t, rig.Options{})
	keys := r.Issuer.ContainerKeys
	old := keys.Signing()
	r.Jump(24 * time.Hour)
	next := keys.Newest()
	require.NotSame(t, old, next)
	r.Jump(14 * time.Minute)
	assert.Same(t, old, keys.Signing())
	r.Jump(time.Minute)
	assert.Same(t, next, keys.Signing())
}
