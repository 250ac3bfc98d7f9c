package clientrpc

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
)

func (s *service) metrics(context.Context, *rpc.Caller, *yarnpb.GetClusterMetricsRequest) (*yarnpb.GetClusterMetricsResponse, error) {
	nodesIn := s.view.Metrics().NodesIn
	count := func(states ...model.NodeState) *int32 {
		var n int32
		for _, state := range states {
			n += int32(nodesIn[state])
		}
		return &n
	}
	return &yarnpb.GetClusterMetricsResponse{ClusterMetrics: &yarnpb.YarnClusterMetrics{
		NumNodeManagers:       count(model.NodeRunning, model.NodeUnhealthy, model.NodeDecommissioning),
		NumActiveNms:          count(model.NodeRunning),
		NumUnhealthyNms:       count(model.NodeUnhealthy),
		NumDecommissioningNms: count(model.NodeDecommissioning),
		NumDecommissionedNms:  count(model.NodeDecommissioned),
		NumLostNms:            count(model.NodeLost),
		NumRebootedNms:        count(model.NodeRebooted),
		NumShutdownNms:        count(model.NodeShutdown),
	}}, nil
}

func (s *service) nodes(_ context.Context, _ *rpc.Caller, req *yarnpb.GetClusterNodesRequest) (*yarnpb.GetClusterNodesResponse, error) {
	var states []model.NodeState
	for _, state := range req.GetNodeStates() {
		states = append(states, model.NodeState(strings.TrimPrefix(state.String(), "NS_")))
	}
	nodes := s.view.Nodes(states...)
	reports := make([]*yarnpb.NodeReport, len(nodes))
	for i := range nodes {
		reports[i] = records.NodeReport(s.types, &nodes[i])
	}
	return &yarnpb.GetClusterNodesResponse{NodeReports: reports}, nil
}

func (s *service) resourceTypes(context.Context, *rpc.Caller, *yarnpb.GetAllResourceTypeInfoRequest) (*yarnpb.GetAllResourceTypeInfoResponse, error) {
	return &yarnpb.GetAllResourceTypeInfoResponse{ResourceTypeInfo: yarnconv.ResourceTypesPB(s.types)}, nil
}

func (s *service) labels(context.Context, *rpc.Caller, *yarnpb.GetClusterNodeLabelsRequest) (*yarnpb.GetClusterNodeLabelsResponse, error) {
	reply := &yarnpb.GetClusterNodeLabelsResponse{}
	for _, label := range s.view.Labels() {
		reply.DeprecatedNodeLabels = append(reply.DeprecatedNodeLabels, label.Name)
		reply.NodeLabels = append(reply.NodeLabels, &yarnpb.NodeLabel{Name: &label.Name, IsExclusive: &label.Exclusive})
	}
	return reply, nil
}

func (s *service) labelsByNode(context.Context, *rpc.Caller, *yarnpb.GetNodesToLabelsRequest) (*yarnpb.GetNodesToLabelsResponse, error) {
	reply, labelOf := &yarnpb.GetNodesToLabelsResponse{}, s.view.NodeLabels()
	for _, node := range slices.Sorted(maps.Keys(labelOf)) {
		reply.NodeToLabels = append(reply.NodeToLabels, &yarnpb.NodeIdToLabels{NodeId: records.NodeID(node), NodeLabels: []string{labelOf[node]}})
	}
	return reply, nil
}

func (s *service) nodesByLabel(_ context.Context, _ *rpc.Caller, req *yarnpb.GetLabelsToNodesRequest) (*yarnpb.GetLabelsToNodesResponse, error) {
	reply, wanted := &yarnpb.GetLabelsToNodesResponse{}, req.GetNodeLabels()
	for _, label := range s.view.Labels() {
		if len(label.Nodes) == 0 || len(wanted) > 0 && !slices.Contains(wanted, label.Name) {
			continue
		}
		entry := &yarnpb.LabelsToNodeIds{NodeLabels: &label.Name}
		for _, node := range label.Nodes {
			entry.NodeId = append(entry.NodeId, records.NodeID(node))
		}
		reply.LabelsToNodes = append(reply.LabelsToNodes, entry)
	}
	return reply, nil
}
