package load

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// node is a played NodeManager.
type node struct {
	g       *Generator
	id      *yarnpb.NodeId
	tracker yarn.TrackerClient
	// request is used again for every heartbeat.
	request *yarnpb.NodeHeartbeatRequest

	mu sync.Mutex
	// The next heartbeat reports the started as running, and the running as complete.
	started, running []*task
}

// task is a container's status with all that it points to, in one allocation.
type task struct {
	status      yarnpb.ContainerStatus
	state       yarnpb.ContainerState
	execution   yarnpb.ExecutionType
	exit        int32
	diagnostics string
}

func slots(count int) *yarnpb.Resource {
	return yarnconv.ResourcePB(resource.Standard(), resource.Of(int64(count)*slotMB, int64(count)))
}

// newNode names the ith node by a loopback address, which needs no look-up.
func (g *Generator) newNode(i int) *node {
	const perSubnet = 250
	subnet := 1 + i/perSubnet
	id := yarnconv.NodePB(fmt.Sprintf("127.%d.%d.%d", subnet/256, subnet%256, 1+i%perSubnet), 8041)
	use := &yarnpb.ResourceUtilization{Pmem: new(int32(slotMB)), Vmem: new(int32(slotMB)), Cpu: new(float32(0.5))}
	return &node{
		g: g, id: id, tracker: yarn.TrackerClient{Client: rpc.NewClient(g.addresses.Tracker, rpc.ClientOptions{User: user})},
		request: &yarnpb.NodeHeartbeatRequest{NodeStatus: &yarnpb.NodeStatus{
			NodeId: id, ResponseId: new(int32(0)), NodeUtilization: use, ContainersUtilization: use,
			NodeHealthStatus: &yarnpb.NodeHealthStatus{IsNodeHealthy: new(true), HealthReport: new(""), LastHealthReportTime: new(time.Now().UnixMilli())},
		}},
	}
}

func (n *node) register(ctx context.Context) error {
	response, err := n.tracker.RegisterNodeManager(ctx, &yarnpb.RegisterNodeManagerRequest{
		NodeId: n.id, HttpPort: new(int32(8042)), NmVersion: new("3.5.0"), Resource: slots(n.g.workload.Slots), NodeStatus: n.request.NodeStatus,
	})
	if err != nil {
		return err
	}
	n.keepKeys(response.ContainerTokenMasterKey, response.NmTokenMasterKey)
	return order(response.GetNodeAction(), response.GetDiagnosticsMessage())
}

func (n *node) keepKeys(container, nm *yarnpb.MasterKey) {
	r := n.request
	r.LastKnownContainerTokenMasterKey = cmp.Or(container, r.LastKnownContainerTokenMasterKey)
	r.LastKnownNmTokenMasterKey = cmp.Or(nm, r.LastKnownNmTokenMasterKey)
}

func order(action yarnpb.NodeAction, reason string) error {
	if action == yarnpb.NodeAction_NORMAL {
		return nil
	}
	return fmt.Errorf("told to %s: %s", action, reason)
}

func (n *node) run(turns *rhythm) {
	for n.g.racing.Load() || turns.wait(n.g.ctx) {
		if err := n.heartbeat(); err != nil {
			n.g.note(fmt.Errorf("node %s: %w", n.id.GetHost(), err))
			return
		}
	}
}

func (n *node) heartbeat() error {
	status := n.request.NodeStatus
	status.ContainersStatuses = n.advance(status.ContainersStatuses[:0])
	start := time.Now()
	// Close ends the call. A context that all players shared would be one lock for them all.
	response, err := n.tracker.NodeHeartbeat(context.Background(), n.request)
	if err != nil {
		return err
	}
	n.g.meter.heartbeat(time.Since(start))
	clear(status.ContainersStatuses)
	status.ResponseId, n.request.TokenSequenceNo = response.ResponseId, response.TokenSequenceNo
	n.keepKeys(response.ContainerTokenMasterKey, response.NmTokenMasterKey)
	return order(response.GetNodeAction(), response.GetDiagnosticsMessage())
}

// advance moves every task on by one heartbeat, and appends their statuses. A
// slot is free from here on, which is before the ResourceManager can know; so
// one whose accounting is right is never taken to overcommit.
func (n *node) advance(statuses []*yarnpb.ContainerStatus) []*yarnpb.ContainerStatus {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, t := range n.running {
		t.state, t.exit = yarnpb.ContainerState_C_COMPLETE, 0
		statuses = append(statuses, &t.status)
	}
	for _, t := range n.started {
		statuses = append(statuses, &t.status)
	}
	clear(n.running)
	n.started, n.running = n.running[:0], n.started
	return statuses
}

func (n *node) start(c *yarnpb.Container) error {
	t := &task{state: yarnpb.ContainerState_C_RUNNING, execution: yarnpb.ExecutionType_GUARANTEED, exit: yarn.ExitInvalid}
	s := &t.status
	s.ContainerId, s.Capability = c.Id, c.Resource
	s.State, s.ExecutionType, s.ExitStatus, s.Diagnostics = &t.state, &t.execution, &t.exit, &t.diagnostics
	n.mu.Lock()
	defer n.mu.Unlock()
	n.started = append(n.started, t)
	if held := len(n.started) + len(n.running); held > n.g.workload.Slots {
		return fmt.Errorf("node %s is overcommitted: %d containers in %d slots", n.id.GetHost(), held, n.g.workload.Slots)
	}
	return nil
}
