package play

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func (n *Node) register(ctx context.Context) error {
	request := &yarnpb.RegisterNodeManagerRequest{
		NodeId: n.id, HttpPort: new(int32(8042)), NmVersion: new("3.4.2"),
		Resource: yarnconv.ResourcePB(n.stage.options.Types, n.spec.Capacity),
	}
	if n.spec.Label != "" {
		request.NodeLabels = &yarnpb.NodeLabels{NodeLabels: []*yarnpb.NodeLabel{{Name: &n.spec.Label}}}
	}
	n.mu.Lock()
	request.NodeStatus = n.status()
	for _, p := range n.containers {
		request.ContainerStatuses = append(request.ContainerStatuses, p.registration())
	}
	for app := range n.apps {
		request.RunningApplications = append(request.RunningApplications, yarnconv.AppPB(app))
	}
	n.issuer = -1 // A container that started now would be missing from the list.
	n.mu.Unlock()
	response, err := n.tracker.RegisterNodeManager(ctx, request)
	if err != nil {
		return err
	}
	if response.GetNodeAction() == yarnpb.NodeAction_SHUTDOWN {
		return n.obeyShutdown(response.GetDiagnosticsMessage())
	}
	n.keys.Update(response.ContainerTokenMasterKey, response.NmTokenMasterKey)
	n.responseID, n.interval = 0, n.stage.options.AMInterval
	n.mu.Lock()
	defer n.mu.Unlock()
	n.issuer = response.GetRmIdentifier()
	return nil
}

func (n *Node) heartbeat(ctx context.Context) error {
	request := &yarnpb.NodeHeartbeatRequest{}
	request.LastKnownContainerTokenMasterKey, request.LastKnownNmTokenMasterKey = n.keys.Newest()
	n.mu.Lock()
	request.NodeStatus = n.status()
	n.mu.Unlock()
	response, err := n.tracker.NodeHeartbeat(ctx, request)
	switch {
	case err != nil:
		return err
	case response.GetNodeAction() == yarnpb.NodeAction_RESYNC:
		return n.register(ctx)
	case response.GetNodeAction() == yarnpb.NodeAction_SHUTDOWN:
		return n.obeyShutdown(response.GetDiagnosticsMessage())
	}
	n.keys.Update(response.ContainerTokenMasterKey, response.NmTokenMasterKey)
	n.responseID, n.interval = response.GetResponseId(), time.Second
	if ms := response.GetNextHeartBeatInterval(); ms > 0 {
		n.interval = time.Duration(ms) * time.Millisecond
	}
	n.obey(request.NodeStatus, response)
	return nil
}

// status needs the lock.
func (n *Node) status() *yarnpb.NodeStatus {
	status := &yarnpb.NodeStatus{NodeId: n.id, ResponseId: new(n.responseID), NodeHealthStatus: &yarnpb.NodeHealthStatus{
		IsNodeHealthy: new(n.illness == ""), HealthReport: new(n.illness), LastHealthReportTime: new(time.Now().UnixMilli()),
	}}
	status.NodeUtilization, status.ContainersUtilization = n.spec.Utilization, n.spec.Utilization
	for _, p := range n.containers {
		if !p.reported {
			status.ContainersStatuses = append(status.ContainersStatuses, p.status())
		}
	}
	return status
}

func (n *Node) obey(sent *yarnpb.NodeStatus, response *yarnpb.NodeHeartbeatResponse) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.heartbeats++
	for _, status := range sent.ContainersStatuses {
		n.containers[yarnconv.Container(status.ContainerId)].reported = status.GetState() == yarnpb.ContainerState_C_COMPLETE
	}
	for _, pb := range response.ContainersToBeRemovedFromNm {
		if id := yarnconv.Container(pb); n.containers[id] != nil && n.containers[id].ended {
			delete(n.containers, id)
		}
	}
	for _, id := range response.ContainersToCleanup {
		n.kill(yarnconv.Container(id), yarn.ExitKilledByResourceManager)
	}
	for _, app := range response.ApplicationsToCleanup {
		n.keys.Forget(app)
		delete(n.apps, yarnconv.App(app))
		for id := range n.containers {
			if id.Attempt.App == yarnconv.App(app) {
				n.kill(id, yarn.ExitKilledAfterAppCompletion)
			}
		}
	}
	maps.DeleteFunc(n.containers, func(id yarnid.Container, p *process) bool { return p.reported && !n.apps[id.Attempt.App] })
}

func (n *Node) obeyShutdown(reason string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.shutDown = true
	return fmt.Errorf("%w: %s", ErrShutdown, reason)
}
