// Package adminrpc serves ResourceManagerAdministrationProtocol, which
// yarn rmadmin speaks.
package adminrpc

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
)

// Active returns the cluster, or the error for the caller while the
// ResourceManager is not active.
type Active func() (*cluster.Cluster, error)

// admin is a caller who has been found to be an administrator of the cluster.
type admin struct {
	*cluster.Cluster
	user string
}

type service struct {
	server *rpc.Server
	active Active
	site   *reload.Site
}

// NewServer returns a server of the protocol.
func NewServer(options rpc.ServerOptions, active Active, site *reload.Site) *rpc.Server {
	s := &service{rpc.NewServer(options), active, site}
	refresh(s, yarn.AdminRefreshQueues, site.RefreshQueues)
	refresh(s, yarn.AdminRefreshAdminAcls, site.RefreshAdmins)
	refresh(s, yarn.AdminRefreshClusterMaxPriority, site.RefreshMaxPriority)
	refresh(s, yarn.AdminRefreshNodesResources, site.RefreshNodeSizes)
	refresh(s, yarn.AdminRefreshUserToGroupsMappings, func(*cluster.Cluster) error { return site.RefreshGroups() })
	refresh(s, yarn.AdminRefreshSuperUserGroupsConfiguration, func(*cluster.Cluster) error { return site.RefreshProxyUsers() })
	refresh(s, yarn.AdminRefreshServiceAcls, func(*cluster.Cluster) error { return site.Services.Refresh() })
	command(s, yarn.AdminRefreshNodes, s.refreshNodes)
	command(s, yarn.AdminUpdateNodeResource, admin.resizeNodes)
	command(s, yarn.AdminAddToClusterNodeLabels, admin.addLabels)
	command(s, yarn.AdminRemoveFromClusterNodeLabels, admin.removeLabels)
	command(s, yarn.AdminReplaceLabelsOnNodes, admin.assignLabels)
	rpc.Handle(s.server, yarn.AdminCheckForDecommissioningNodes, s.decommissioning)
	rpc.Handle(s.server, yarn.AdminGetGroupsForUser, s.groups)

	records.Refuse(s.server, yarn.AdminProtocol, rpc.YarnException, "Fairisle has no node attributes", "mapAttributesToNodes")
	records.Refuse(s.server, yarn.AdminProtocol, rpc.YarnException, "Fairisle does not take part in a federation",
		"deregisterSubCluster", "saveFederationQueuePolicy", "batchSaveFederationQueuePolicies", "listFederationQueuePolicies",
		"deleteFederationApplication", "getFederationSubClusters", "deleteFederationPoliciesByQueues")
	return s.server
}

func (s *service) admit(caller *rpc.Caller) (admin, error) {
	c, err := s.active()
	if err != nil {
		return admin{}, err
	}
	return admin{c, caller.User}, c.View().MayAdminister(caller.User)
}

// command serves a call that only administrators may make, and whose reply is
// empty.
func command[Request, Response proto.Message](s *service, method rpc.Method[Request, Response], run func(admin, Request) error) {
	rpc.Handle(s.server, method, func(_ context.Context, caller *rpc.Caller, req Request) (reply Response, err error) {
		a, err := s.admit(caller)
		if err == nil {
			err = run(a, req)
		}
		if err != nil {
			return reply, err
		}
		return reply.ProtoReflect().New().Interface().(Response), nil
	})
}

// refresh is command for a call that has no arguments.
func refresh[Request, Response proto.Message](s *service, method rpc.Method[Request, Response], run func(*cluster.Cluster) error) {
	command(s, method, func(a admin, _ Request) error { return run(a.Cluster) })
}

func (s *service) refreshNodes(a admin, req *yarnpb.RefreshNodesRequest) error {
	if req.GetDecommissionType() == yarnpb.RefreshNodesRequest_FORCEFUL {
		a.Admin().ForceDecommission()
		return nil
	}
	var timeout *time.Duration
	if req.DecommissionTimeout != nil {
		timeout = new(time.Duration(req.GetDecommissionTimeout()) * time.Second)
	}
	return s.site.RefreshNodes(a.Cluster, req.GetDecommissionType() == yarnpb.RefreshNodesRequest_GRACEFUL, timeout)
}

func (s *service) decommissioning(_ context.Context, caller *rpc.Caller, _ *yarnpb.CheckForDecommissioningNodesRequest) (*yarnpb.CheckForDecommissioningNodesResponse, error) {
	a, err := s.admit(caller)
	if err != nil {
		return nil, err
	}
	reply := &yarnpb.CheckForDecommissioningNodesResponse{}
	for _, node := range a.View().Nodes(model.NodeDecommissioning) {
		reply.DecommissioningNodes = append(reply.DecommissioningNodes, records.NodeID(node.ID))
	}
	return reply, nil
}

func (s *service) groups(_ context.Context, _ *rpc.Caller, req *yarnpb.GetGroupsForUserRequest) (*yarnpb.GetGroupsForUserResponse, error) {
	return &yarnpb.GetGroupsForUserResponse{Groups: s.site.Groups(req.GetUser())}, nil
}

func (a admin) resizeNodes(req *yarnpb.UpdateNodeResourceRequest) error {
	var sizes []cluster.NodeSize
	for _, entry := range req.GetNodeResourceMap() {
		id, option := yarnconv.Node(entry.GetNodeId()), entry.GetResourceOption()
		if option.GetResource() == nil {
			return fmt.Errorf("no capacity is given for %s", id)
		}
		capacity, err := yarnconv.Resource(a.View().Info().Types, option.GetResource())
		if err != nil {
			return fmt.Errorf("the capacity of %s: %w", id, err)
		}
		size := cluster.NodeSize{ID: id, Capacity: capacity, Overcommit: -1}
		if option.OverCommitTimeout != nil {
			size.Overcommit = time.Duration(option.GetOverCommitTimeout()) * time.Millisecond
		}
		sizes = append(sizes, size)
	}
	return a.Admin().ResizeNodes(sizes...)
}

func (a admin) addLabels(req *yarnpb.AddToClusterNodeLabelsRequest) error {
	var labels []model.LabelSpec
	for _, label := range req.GetNodeLabels() {
		labels = append(labels, model.LabelSpec{Name: label.GetName(), Exclusive: label.GetIsExclusive()})
	}
	// Hadoop's client repeats the names in the older list, which cannot say that one is non-exclusive.
	if len(labels) == 0 {
		for _, name := range req.GetDeprecatedNodeLabels() {
			labels = append(labels, model.LabelSpec{Name: name, Exclusive: true})
		}
	}
	return a.Admin().AddLabels(a.user, labels)
}

func (a admin) removeLabels(req *yarnpb.RemoveFromClusterNodeLabelsRequest) error {
	return a.Admin().RemoveLabels(a.user, req.GetNodeLabels())
}

func (a admin) assignLabels(req *yarnpb.ReplaceLabelsOnNodeRequest) error {
	labelsOf := map[string][]string{}
	for _, entry := range req.GetNodeToLabels() {
		labelsOf[yarnconv.Node(entry.GetNodeId())] = entry.GetNodeLabels()
	}
	return a.Admin().AssignLabels(a.user, labelsOf, req.GetFailOnUnknownNodes())
}
