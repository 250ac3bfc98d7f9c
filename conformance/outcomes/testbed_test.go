package outcomes

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// testbed is a fresh ResourceManager with a workload's files and nodes.
type testbed struct {
	*playtest.Scene
	workload *workload
	nodes    map[string]*play.Node // by id
	racks    map[string]string     // by host
}

func newTestbed(t testing.TB, w *workload, c contender) *testbed {
	scene := playtest.On(t, cluster.Start(t, w.options(c)), resource.Type{Name: gpu})
	bed := &testbed{Scene: scene, workload: w, nodes: map[string]*play.Node{}, racks: w.racks()}
	var nodes []*play.Node
	for i := range w.nodes {
		node := scene.Node(play.NodeSpec{Host: hostOf(i), Capacity: w.nodeSize})
		nodes, bed.nodes[node.ID] = append(nodes, node), node
		time.Sleep(heartbeat / time.Duration(w.nodes)) // Real nodes do not beat in step.
	}
	// A JVM loads its classes during its first job, which is no part of scheduling.
	warmUp := jobIn("warm-up", 0, 1, stage{size: gb(1), tasks: make([]task, 4)})
	require.Equal(t, succeeded, bed.playJobs(t.Context(), proc.Patience, []job{warmUp})[0].endState)
	bed.checkRacks(t)
	for _, node := range nodes[:w.broken] {
		node.Break()
	}
	return bed
}

// checkRacks guards the figure of locality against a table that was not read.
func (bed *testbed) checkRacks(t testing.TB) {
	reply, err := bed.Client.GetClusterNodes(t.Context(), &yarnpb.GetClusterNodesRequest{})
	require.NoError(t, err)
	racks := map[string]string{}
	for _, node := range reply.GetNodeReports() {
		racks[node.GetNodeId().GetHost()] = node.GetRackName()
	}
	require.Equal(t, bed.racks, racks)
}

// play plays the workload until its jobs have ended or its bound has passed.
func (bed *testbed) play(ctx context.Context) outcome {
	return outcome{bound: bed.workload.bound, jobs: bed.playJobs(ctx, bed.workload.bound, bed.workload.jobs)}
}

func (bed *testbed) playJobs(ctx context.Context, bound time.Duration, jobs []job) []record {
	ctx, cancel := context.WithTimeout(ctx, bound)
	defer cancel()
	start, records := time.Now(), make([]record, len(jobs))
	var players sync.WaitGroup
	for i, j := range jobs {
		players.Go(func() { records[i] = newPlayer(bed, j, start).play(ctx) })
	}
	players.Wait()
	return records
}

// pause reports whether ctx is still live afterwards.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
