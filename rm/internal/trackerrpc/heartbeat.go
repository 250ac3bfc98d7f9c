package trackerrpc

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/yarnconv"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// actions is only read: replies point into it.
var actions = [...]yarnpb.NodeAction{
	cluster.CarryOn:  yarnpb.NodeAction_NORMAL,
	cluster.Resync:   yarnpb.NodeAction_RESYNC,
	cluster.ShutDown: yarnpb.NodeAction_SHUTDOWN,
}

func (s *service) heartbeat(_ context.Context, _ *rpc.Caller, req *yarnpb.NodeHeartbeatRequest) (*yarnpb.NodeHeartbeatResponse, error) {
	status := req.GetNodeStatus()
	report := cluster.Report{Running: make([]yarnid.Container, 0, len(status.GetContainersStatuses()))}
	readStatus(&report, status, req.GetNodeLabels(), req.GetLogAggregationReportsForApps())
	for _, ct := range status.GetContainersStatuses() {
		addContainer(&report, ct.GetContainerId(), ct.GetState(), ct.GetExitStatus(), ct.GetDiagnostics())
	}
	orders := s.Cluster.Heartbeat(yarnconv.Node(status.GetNodeId()), status.GetResponseId(), &report)

	reply := &yarnpb.NodeHeartbeatResponse{
		ResponseId:            new(orders.ResponseID),
		NodeAction:            &actions[orders.Action],
		NextHeartBeatInterval: &s.interval,
		DiagnosticsMessage:    diagnostics(orders.Diagnostics, req.GetNodeAttributes()),
	}
	if orders.Action != cluster.CarryOn {
		return reply, nil
	}
	reply.ContainerTokenMasterKey = newerKey(s.Issuer.ContainerKeys, req.GetLastKnownContainerTokenMasterKey())
	reply.NmTokenMasterKey = newerKey(s.Issuer.NodeKeys, req.GetLastKnownNmTokenMasterKey())
	if report.HasLabels {
		reply.AreNodeLabelsAcceptedByRm = new(orders.Diagnostics == "")
	}
	return reply, s.writeOrders(reply, &orders)
}

func (s *service) writeOrders(reply *yarnpb.NodeHeartbeatResponse, orders *cluster.Orders) (err error) {
	reply.ContainersToCleanup = containerIDs(orders.Stop)
	reply.ContainersToBeRemovedFromNm = containerIDs(orders.Forget)
	for _, id := range orders.EndedApps {
		reply.ApplicationsToCleanup = append(reply.ApplicationsToCleanup, yarnconv.AppPB(id))
	}
	for _, signal := range orders.Signals {
		reply.ContainersToSignal = append(reply.ContainersToSignal, &yarnpb.SignalContainerRequest{
			ContainerId: yarnconv.ContainerPB(signal.Container), Command: new(yarnpb.SignalContainerCommand(signal.Command)),
		})
	}
	if orders.Capacity != nil {
		reply.Resource = yarnconv.ResourcePB(s.info.Types, *orders.Capacity)
	}
	reply.ContainersToUpdate, err = s.Issuer.Containers(orders.Resized)
	return err
}

func containerIDs(ids []yarnid.Container) []*yarnpb.ContainerId {
	list := make([]*yarnpb.ContainerId, len(ids))
	for i, id := range ids {
		list[i] = yarnconv.ContainerPB(id)
	}
	return list
}

// readStatus reads all but the containers, which a registration lists in
// another form. A node that says nothing of its health is healthy.
func readStatus(r *cluster.Report, status *yarnpb.NodeStatus, labels *yarnpb.NodeLabels, logs []*yarnpb.LogAggregationReport) {
	if health := status.GetNodeHealthStatus(); health != nil {
		r.Unhealthy, r.HealthReport = !health.GetIsNodeHealthy(), health.GetHealthReport()
		if at := health.GetLastHealthReportTime(); at > 0 {
			r.HealthUpdated = time.UnixMilli(at)
		}
	}
	r.NodeUtilization = readUtilization(status.GetNodeUtilization())
	r.ContainersUtilization = readUtilization(status.GetContainersUtilization())
	r.HasLabels = labels != nil
	for _, label := range labels.GetNodeLabels() {
		r.Labels = append(r.Labels, label.GetName())
	}
	for _, log := range logs {
		r.Logs = append(r.Logs, cluster.LogReport{
			App:    yarnconv.App(log.GetApplicationId()),
			Status: cluster.LogStatus(strings.TrimPrefix(log.GetLogAggregationStatus().String(), "LOG_")),
		})
	}
}

func readUtilization(u *yarnpb.ResourceUtilization) cluster.Utilization {
	cpu := float64(u.GetCpu())
	if math.IsNaN(cpu) || math.IsInf(cpu, 0) {
		// One such figure would spoil the cluster's total for good.
		cpu = 0
	}
	return cluster.Utilization{PhysicalMB: int64(u.GetPmem()), VirtualMB: int64(u.GetVmem()), CPU: cpu}
}

func addContainer(r *cluster.Report, id *yarnpb.ContainerId, state yarnpb.ContainerState, exit int32, diagnostics string) {
	if state == yarnpb.ContainerState_C_COMPLETE {
		r.Completed = append(r.Completed, cluster.Completion{ID: yarnconv.Container(id), Exit: exit, Diagnostics: diagnostics})
	} else {
		r.Running = append(r.Running, yarnconv.Container(id))
	}
}
