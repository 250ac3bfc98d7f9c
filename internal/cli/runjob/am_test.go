package runjob

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// refuse stands for a container that its node will not start.
const refuse = -2

// scriptedCluster is a ResourceManager and a node on one port. It grants one
// container too many for each ask, and ends started ones with scripted statuses.
type scriptedCluster struct {
	mu        sync.Mutex
	node      *yarnpb.NodeId
	nodes     []*yarnpb.NodeReport
	statuses  []int32
	completed []*yarnpb.ContainerStatus
	granted   int64
	released  int
	killed    bool
	outcome   yarnpb.FinalApplicationStatus
}

func (s *scriptedCluster) allocate(request *yarnpb.AllocateRequest) *yarnpb.AllocateResponse {
	reply := &yarnpb.AllocateResponse{CompletedContainerStatuses: s.completed, NmTokens: []*yarnpb.NMToken{{NodeId: s.node}}}
	s.completed, s.released = nil, s.released+len(request.GetRelease())
	for _, ask := range request.GetAsk() {
		for range ask.GetNumContainers() + 1 {
			s.granted++
			reply.AllocatedContainers = append(reply.AllocatedContainers, &yarnpb.Container{
				Id: yarnconv.ContainerPB(yarnid.Container{ID: s.granted}), NodeId: s.node, NodeHttpAddress: new(yarnconv.Node(s.node)),
			})
		}
	}
	return reply
}

func (s *scriptedCluster) start(*yarnpb.StartContainersRequest) *yarnpb.StartContainersResponse {
	id, status := yarnconv.ContainerPB(yarnid.Container{ID: s.granted - 1}), s.statuses[0]
	s.statuses = s.statuses[1:]
	if status == refuse {
		return &yarnpb.StartContainersResponse{FailedRequests: []*yarnpb.ContainerExceptionMap{
			{ContainerId: id, Exception: yarn.SerializeError(errors.New("no room on the disk"))},
		}}
	}
	s.completed = append(s.completed, &yarnpb.ContainerStatus{ContainerId: id, ExitStatus: &status, Diagnostics: new("as scripted")})
	return &yarnpb.StartContainersResponse{}
}

func (s *scriptedCluster) finish(request *yarnpb.FinishApplicationMasterRequest) *yarnpb.FinishApplicationMasterResponse {
	s.outcome = request.GetFinalApplicationStatus()
	return &yarnpb.FinishApplicationMasterResponse{IsUnregistered: new(true)}
}

func (s *scriptedCluster) kill(*yarnpb.KillApplicationRequest) *yarnpb.KillApplicationResponse {
	s.killed = true
	return &yarnpb.KillApplicationResponse{IsKillCompleted: new(true)}
}

func (s *scriptedCluster) listNodes(*yarnpb.GetClusterNodesRequest) *yarnpb.GetClusterNodesResponse {
	return &yarnpb.GetClusterNodesResponse{NodeReports: s.nodes}
}

func locked[In, Out any](s *scriptedCluster, handle func(In) Out) func(context.Context, *rpc.Caller, In) (Out, error) {
	return func(_ context.Context, _ *rpc.Caller, request In) (Out, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return handle(request), nil
	}
}

func always[In, Out any](reply Out) func(context.Context, *rpc.Caller, In) (Out, error) {
	return func(context.Context, *rpc.Caller, In) (Out, error) { return reply, nil }
}

func (s *scriptedCluster) serve(t *testing.T) *rmclient.Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	s.node, err = yarnconv.ParseNode(address)
	require.NoError(t, err)

	token := &yarnpb.Token{Identifier: []byte{1}, Password: []byte{1}, Kind: new(""), Service: new("")}
	report := &yarnpb.GetApplicationReportResponse{ApplicationReport: &yarnpb.ApplicationReport{AmRmToken: token}}
	server := rpc.NewServer(rpc.ServerOptions{Logger: hclog.NewNullLogger()})
	rpc.Handle(server, yarn.ClientGetNewApplication, always[*yarnpb.GetNewApplicationRequest](&yarnpb.GetNewApplicationResponse{}))
	rpc.Handle(server, yarn.ClientSubmitApplication, always[*yarnpb.SubmitApplicationRequest](&yarnpb.SubmitApplicationResponse{}))
	rpc.Handle(server, yarn.ClientGetApplicationReport, always[*yarnpb.GetApplicationReportRequest](report))
	rpc.Handle(server, yarn.AMRegisterApplicationMaster, always[*yarnpb.RegisterApplicationMasterRequest](&yarnpb.RegisterApplicationMasterResponse{}))
	rpc.Handle(server, yarn.ClientForceKillApplication, locked(s, s.kill))
	rpc.Handle(server, yarn.ClientGetClusterNodes, locked(s, s.listNodes))
	rpc.Handle(server, yarn.AMAllocate, locked(s, s.allocate))
	rpc.Handle(server, yarn.AMFinishApplicationMaster, locked(s, s.finish))
	rpc.Handle(server, yarn.ContainersStartContainers, locked(s, s.start))
	go server.Serve(listener) //nolint:errcheck // It ends with Close.
	t.Cleanup(server.Close)

	client, err := rmclient.New(siteconf.FromMap(map[string]string{
		"yarn.resourcemanager.address": address, "yarn.resourcemanager.scheduler.address": address, "yarn.resourcemanager.webapp.address": address,
	}))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestWhichEndingsAreTriedAgain(t *testing.T) {
	const preempted, lost = yarn.ExitPreempted, yarn.ExitAborted
	for name, c := range map[string]struct {
		statuses []int32
		released int
		succeeds bool
		news     string
	}{
		"preemption, however often": {[]int32{preempted, preempted, preempted, preempted, preempted, 0}, 6, true, "was preempted, and will run again: as scripted"},
		"a few losses":              {[]int32{lost, refuse, yarn.ExitDisksFailed, 0}, 5, true, "no room on the disk"},
		"not too many losses":       {[]int32{lost, lost, lost, lost}, 4, false, "for the last of 4 tries"},
		"not a failure":             {[]int32{3}, 1, false, "exited with status 3: as scripted"},
		"a failure before launch":   {[]int32{yarn.ExitInvalid, 0}, 2, true, "will run again: status -1000: as scripted"},
		"not what may have run":     {[]int32{exitLaunchException}, 1, false, "status -1: as scripted"},
		"an end that nobody saw":    {[]int32{154, 0}, 2, true, "and will run again: as scripted"},
		"not too much memory":       {[]int32{yarn.ExitExceededPhysicalMemory}, 1, false, "status -104: as scripted"},
		"unreadable output is told": {[]int32{0}, 1, true, "the stdout of copy 0 could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := &scriptedCluster{statuses: c.statuses}
			var news strings.Builder
			err := Run(t.Context(), cluster.serve(t), Job{Command: []string{"true"}, Copies: 1}, io.Discard, &news)

			cluster.mu.Lock()
			defer cluster.mu.Unlock()
			assert.Equal(t, c.succeeds, err == nil, "%v", err)
			assert.Equal(t, c.succeeds, cluster.outcome == yarnpb.FinalApplicationStatus_APP_SUCCEEDED)
			assert.Empty(t, cluster.statuses)
			assert.Equal(t, c.released, cluster.released, "every surplus or unstarted container goes back")
			assert.Contains(t, news.String(), c.news)
		})
	}
}

func TestAnInterruptKillsTheJobEvenIfNobodyReadsItsNews(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	pager, news := io.Pipe()
	defer pager.Close()
	go func() {
		_, _ = pager.Read(make([]byte, 1)) // The rest of the first line stays unread.
		interrupt()
	}()
	cluster := &scriptedCluster{}
	assert.ErrorContains(t, Run(ctx, cluster.serve(t), Job{Command: []string{"true"}, Copies: 1}, io.Discard, news), "killed application_")
	cluster.mu.Lock()
	defer cluster.mu.Unlock()
	assert.True(t, cluster.killed)
}
