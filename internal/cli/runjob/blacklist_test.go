package runjob

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func nodeReport(host string, state yarnpb.NodeState, memory int64, labels ...string) *yarnpb.NodeReport {
	return &yarnpb.NodeReport{
		NodeId: yarnconv.NodePB(host, 1), NodeState: &state, NodeLabels: labels,
		Capability: &yarnpb.Resource{Memory: &memory, VirtualCores: new(int32(4))},
	}
}

// amAmong returns the AM of two copies of 2 GB, on a cluster with the host "bad" and one more node.
func amAmong(t *testing.T, other *yarnpb.NodeReport) (*am, *scriptedCluster) {
	cluster := &scriptedCluster{nodes: []*yarnpb.NodeReport{nodeReport("bad", yarnpb.NodeState_NS_RUNNING, 4096), other}}
	job := Job{Copies: 2, MemoryMB: 2048, VCores: 1}
	return newAM(cluster.serve(t), job, yarnid.App{}, "", newConsole(io.Discard, io.Discard, func(error) {})), cluster
}

func TestAHostIsAvoidedOnlyIfAnotherCouldTakeTheCopy(t *testing.T) {
	const running = yarnpb.NodeState_NS_RUNNING
	for name, c := range map[string]struct {
		other *yarnpb.NodeReport
		want  []string
	}{
		"a like node":      {nodeReport("good", running, 2048), []string{"bad"}},
		"on the same host": {nodeReport("bad", running, 4096), nil},
		"too small":        {nodeReport("small", running, 1024), nil},
		"labelled":         {nodeReport("gpu", running, 4096, "gpu"), nil},
		"unhealthy":        {nodeReport("ill", yarnpb.NodeState_NS_UNHEALTHY, 4096), nil},
	} {
		m, _ := amAmong(t, c.other)
		assert.Equal(t, c.want != nil, m.avoid(t.Context(), "bad"), name)
		assert.Equal(t, c.want, m.next.GetBlacklistRequest().GetBlacklistAdditions(), name)
	}
}

func TestTheBlacklistIsLiftedWhenTheLastOtherHostGoes(t *testing.T) {
	m, cluster := amAmong(t, nodeReport("good", yarnpb.NodeState_NS_RUNNING, 4096))
	m.avoid(t.Context(), "bad")
	cluster.mu.Lock()
	cluster.nodes = cluster.nodes[:1]
	cluster.mu.Unlock()
	m.blacklist.reviewDue = time.Time{}
	m.keepBlacklistUsable(t.Context())
	assert.Equal(t, []string{"bad"}, m.next.GetBlacklistRequest().GetBlacklistRemovals())
	assert.Empty(t, m.next.GetBlacklistRequest().GetBlacklistAdditions())
}

func TestAGrantThatCrossedTheBlacklistGoesBack(t *testing.T) {
	m, _ := amAmong(t, nodeReport("good", yarnpb.NodeState_NS_RUNNING, 4096))
	m.avoid(t.Context(), "bad")
	m.start(t.Context(), &yarnpb.Container{Id: yarnconv.ContainerPB(yarnid.Container{ID: 1}), NodeId: yarnconv.NodePB("bad", 1)})
	assert.Len(t, m.next.GetRelease(), 1)
	assert.EqualValues(t, 2, m.next.GetAsk()[0].GetNumContainers())
}
