//go:build conformance

package restart

import (
	"context"
	"errors"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnconv"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// master always wants more. Like a stock one, it registers again when the
// ResourceManager has forgotten it, and takes any other failure for passing.
type master struct {
	book       *book
	scheduler  yarn.MasterClient
	nodeTokens map[string]*yarnpb.Token
	responseID int32
}

// beat makes one call, and reports whether the application lives on.
func (m *master) beat(ctx context.Context) bool {
	reply, err := m.scheduler.Allocate(ctx, &yarnpb.AllocateRequest{ResponseId: &m.responseID, Ask: []*yarnpb.ResourceRequest{
		{ResourceName: new(yarn.AnyHost), NumContainers: new(int32(3)), Capability: yarnconv.ResourcePB(resource.Standard(), resource.Of(1024, 1))},
	}})
	switch {
	case errors.Is(err, yarn.ApplicationMasterNotRegistered):
		m.responseID = 0
		_, _ = m.scheduler.RegisterApplicationMaster(ctx, &yarnpb.RegisterApplicationMasterRequest{}) // The next call shows how it went.
	case errors.Is(err, yarn.ApplicationAttemptNotFound), errors.Is(err, rpc.InvalidToken):
		return false
	case err == nil:
		m.take(ctx, reply)
	}
	return true
}

func (m *master) take(ctx context.Context, reply *yarnpb.AllocateResponse) {
	m.responseID = reply.GetResponseId()
	for _, t := range reply.GetNmTokens() {
		m.nodeTokens[yarnconv.Node(t.GetNodeId())] = t.GetToken()
	}
	for _, status := range reply.GetCompletedContainerStatuses() {
		if status.GetExitStatus() == yarn.ExitPreempted {
			m.book.preemptions.Add(1)
		}
	}
	for _, container := range reply.GetAllocatedContainers() {
		m.book.granted(yarnconv.Container(container.GetId()))
		address := yarnconv.Node(container.GetNodeId())
		node := yarn.ContainersClient{Client: rpc.NewClient(address, rpc.ClientOptions{Token: m.nodeTokens[address]})}
		// A node may refuse the grant of a ResourceManager that has gone.
		_, _ = node.StartContainers(ctx, &yarnpb.StartContainersRequest{StartContainerRequest: []*yarnpb.StartContainerRequest{
			{ContainerToken: container.GetContainerToken(), ContainerLaunchContext: &yarnpb.ContainerLaunchContext{}},
		}})
		node.Close()
	}
}
