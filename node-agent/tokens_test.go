package nodeagent_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

var otherAppAttempt = yarnid.Attempt{App: yarnid.App{Cluster: app.Cluster, Seq: 2}, Number: 1}

func TestABadContainerTokenStartsNothing(t *testing.T) {
	n := startNode(t, nil)
	type grant = yarnpb.ContainerTokenIdentifier
	for name, c := range map[string]struct {
		spoil func(*grant)
		class rpc.Class
		says  string
	}{
		"expired":       {func(g *grant) { g.ExpiryTimeStamp = new(time.Now().UnixMilli() - 1) }, rpc.InvalidToken, "expired"},
		"another node":  {func(g *grant) { g.NmHostAddr = new("elsewhere:1") }, rpc.InvalidToken, "is for node elsewhere:1"},
		"a previous RM": {func(g *grant) { g.RmIdentifier = new(int64(-5)) }, yarn.InvalidContainer, "previous RM"},
		"another app": {func(g *grant) {
			g.ContainerId = yarnconv.ContainerPB(yarnid.Container{Attempt: otherAppAttempt, ID: 1})
		}, rpc.YarnException, "another application"},
		"a path for user": {func(g *grant) { g.AppSubmitter = new("../bob") }, rpc.YarnException, `user name "../bob"`},
	} {
		g := n.grant()
		c.spoil(g)
		err := n.send(n.am(), n.sign(g), n.script(`true`))
		assert.ErrorIs(t, err, c.class, name)
		assert.ErrorContains(t, err, c.says, name)
	}
	forged := n.sign(n.grant())
	forged.Password[0]++
	assert.ErrorIs(t, n.send(n.am(), forged, n.script(`true`)), rpc.InvalidToken)
	assert.ErrorIs(t, n.send(n.am(), nil, n.script(`true`)), rpc.InvalidToken)

	_, listed := n.get("/ws/v1/node/containers")
	assert.JSONEq(t, `{"containers": {}}`, listed)
}

func TestOnlyANodeTokenForThisNodeOpensThePort(t *testing.T) {
	n := startNode(t, nil)
	id := n.run(`await never`)
	forged := n.nmToken(attempt)
	forged.Password[0]++
	elsewhere := n.rm.state().nmKeys.SignNM(&yarnpb.NMTokenIdentifier{AppAttemptId: yarnconv.AttemptPB(attempt), NodeId: yarnconv.NodePB("elsewhere", 1)})

	assert.ErrorIs(t, n.stop(n.client(nil), id), rpc.AccessControl)
	assert.Error(t, n.stop(n.client(forged), id))
	assert.ErrorContains(t, n.stop(n.client(elsewhere), id), "the NMToken is for node elsewhere:1")
	assert.True(t, alive(n.pid(id.String())))
}

func TestAContainerAnswersOnlyToItsOwnApplication(t *testing.T) {
	n := startNode(t, nil)
	id := n.run(`await never`)
	other, nextAttempt := n.client(n.nmToken(otherAppAttempt)), n.client(n.nmToken(yarnid.Attempt{App: app, Number: 2}))
	ask := &yarnpb.GetContainerStatusesRequest{ContainerId: ids(id)}

	assert.ErrorContains(t, n.stop(other, id), "belongs to another application")
	reply, err := other.GetContainerStatuses(t.Context(), ask)
	assert.ErrorContains(t, firstFailure(reply.GetFailedRequests(), err), "belongs to another application")
	_, err = other.SignalToContainer(t.Context(), &yarnpb.SignalContainerRequest{ContainerId: ids(id)[0], Command: yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN.Enum()})
	assert.ErrorContains(t, err, "belongs to another application")

	reply, err = nextAttempt.GetContainerStatuses(t.Context(), ask)
	require.NoError(t, err)
	assert.Equal(t, yarnpb.ContainerState_C_RUNNING, reply.GetStatus()[0].GetState())
	assert.ErrorContains(t, n.stop(nextAttempt, yarnid.Container{Attempt: attempt, ID: 99}), "is not handled by this NodeManager")
}

func TestATokenStartsItsContainerOnceEvenAcrossARestart(t *testing.T) {
	n := startNode(t, nil)
	grant := n.grant()
	id := n.startAs(grant, n.script(`true`))
	n.rm.outcome(id)
	n.rm.order(&yarnpb.NodeHeartbeatResponse{ContainersToBeRemovedFromNm: ids(id)})
	require.NoError(t, n.agent.Close())
	n.startAgent()

	assert.Empty(t, n.registration().GetContainerStatuses())
	assert.ErrorContains(t, n.send(n.am(), n.sign(grant), n.script(`true`)), "attempt to relaunch")
	assert.NoError(t, n.stop(n.am(), id), "stopping one that ended recently")
}

func TestAnAMCanStopItsContainersAfterTheKeysHaveRolledTwice(t *testing.T) {
	n := startNode(t, nil)
	old, unused := n.nmToken(attempt), n.nmToken(otherAppAttempt)
	id := n.run(`await never`)
	for range 2 {
		n.rm.with(func(s *rmState) {
			s.containerKeys, s.nmKeys = token.NewKeyring(time.Hour, time.Minute, time.Now()), token.NewKeyring(time.Hour, time.Minute, time.Now())
		})
		n.rm.order(nil)
	}

	assert.ErrorIs(t, n.stop(n.client(unused), id), rpc.InvalidToken)
	assert.NoError(t, n.stop(n.client(old), id))
	assert.Zero(t, n.rm.outcome(n.start(n.script(`true`))).GetExitStatus(), "the new keys work")
}

func TestABadLaunchContextIsRefusedWithTheCause(t *testing.T) {
	n := startNode(t, nil)
	data := n.write("data", "x")
	untyped := file(t, "data", data)
	untyped.Value.Type = nil
	for says, spec := range map[string]*yarnpb.ContainerLaunchContext{
		`resource name "../x" points outside`:         n.script(`true`, file(t, "../x", data)),
		`local resource "data": it has no type`:       n.script(`true`, untyped),
		"The auxService:spark_shuffle does not exist": {ServiceData: []*yarnpb.StringBytesMap{{Key: new("spark_shuffle")}}},
		"the launch context's tokens":                 {Tokens: []byte("junk")},
		"has no launch context":                       nil,
	} {
		assert.ErrorContains(t, n.send(n.am(), n.sign(n.grant()), spec), says)
	}
	_, err := n.am().RestartContainer(t.Context(), n.grant().GetContainerId())
	assert.ErrorIs(t, err, rpc.YarnException)
	assert.ErrorContains(t, err, "does not support restartContainer")
}

func TestAnIncreaseIsConfirmedOnceAndADecreaseComesByHeartbeat(t *testing.T) {
	n := startNode(t, nil)
	grant := n.grant()
	id := n.startAs(grant, n.script(`await never`))
	update := func() error {
		reply, err := n.am().UpdateContainer(t.Context(), &yarnpb.ContainerUpdateRequest{UpdateContainerToken: []*yarnpb.Token{n.sign(grant)}})
		return firstFailure(reply.GetFailedRequests(), err)
	}

	grant.Version, grant.Resource = new(int32(1)), memory(2048)
	require.NoError(t, update())
	assert.ErrorContains(t, update(), "has update version [1] >= requested version [1]")
	n.rm.await("the increase", func(s *rmState) bool { return len(s.increased) > 0 })

	grant.Version, grant.Resource = new(int32(2)), memory(512)
	n.rm.order(&yarnpb.NodeHeartbeatResponse{ContainersToUpdate: []*yarnpb.Container{{ContainerToken: n.sign(grant)}}})
	n.rm.with(func(s *rmState) {
		assert.EqualValues(t, 512, s.statuses[id].GetCapability().GetMemory())
		assert.Len(t, s.increased, 1)
		assert.EqualValues(t, 2048, s.increased[0].GetResource().GetMemory())
	})
}
