// Package clientrpc serves ApplicationClientProtocol, which job clients and the
// yarn command speak.
package clientrpc

import (
	"context"
	"errors"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/tokens"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
	"github.com/fairisle/fairisle/rm/internal/rpc/requests"
	"github.com/fairisle/fairisle/rm/internal/view"
)

type service struct {
	clients *cluster.ClientService
	view    *view.Reader
	issuer  *tokens.Issuer
	types   resource.Types
}

// NewServer returns a server of the protocol.
func NewServer(options rpc.ServerOptions, c *cluster.Cluster, issuer *tokens.Issuer) *rpc.Server {
	s := &service{c.Clients(), c.View(), issuer, c.View().Info().Types}
	if options.Budget != nil {
		// No call is larger than a submission, so such a one need not even be decoded.
		options.Budget.LimitCalls(c.View().Info().LargestSubmission+inflight.Free, keys.SubmissionBytes.Name())
	}
	server := rpc.NewServer(options)
	rpc.Handle(server, yarn.ClientGetNewApplication, s.newApplication)
	rpc.Handle(server, yarn.ClientSubmitApplication, s.submit)
	rpc.Handle(server, yarn.ClientForceKillApplication, s.kill)
	rpc.Handle(server, yarn.ClientFailApplicationAttempt, s.failAttempt)
	rpc.Handle(server, yarn.ClientMoveApplicationAcrossQueues, s.move)
	rpc.Handle(server, yarn.ClientUpdateApplicationPriority, s.setPriority)
	rpc.Handle(server, yarn.ClientUpdateApplicationTimeouts, s.setTimeouts)
	rpc.Handle(server, yarn.ClientSignalToContainer, s.signal)

	rpc.Handle(server, yarn.ClientGetApplicationReport, s.application)
	rpc.Handle(server, yarn.ClientGetApplications, s.applications)
	rpc.Handle(server, yarn.ClientGetApplicationAttemptReport, s.attempt)
	rpc.Handle(server, yarn.ClientGetApplicationAttempts, s.attempts)
	rpc.Handle(server, yarn.ClientGetContainerReport, s.container)
	rpc.Handle(server, yarn.ClientGetContainers, s.containers)

	rpc.Handle(server, yarn.ClientGetQueueInfo, s.queue)
	rpc.Handle(server, yarn.ClientGetQueueUserAcls, s.queueRights)

	rpc.Handle(server, yarn.ClientGetClusterMetrics, s.metrics)
	rpc.Handle(server, yarn.ClientGetClusterNodes, s.nodes)
	rpc.Handle(server, yarn.ClientGetResourceTypeInfo, s.resourceTypes)
	rpc.Handle(server, yarn.ClientGetClusterNodeLabels, s.labels)
	rpc.Handle(server, yarn.ClientGetNodeToLabels, s.labelsByNode)
	rpc.Handle(server, yarn.ClientGetLabelsToNodes, s.nodesByLabel)

	// DistributedShell carries on after this class, and after no other.
	records.Refuse(server, yarn.ClientProtocol, yarn.FeatureNotEnabled, "Fairisle has no resource profiles",
		"getResourceProfiles", "getResourceProfile")
	records.Refuse(server, yarn.ClientProtocol, rpc.YarnException, "Fairisle has no node attributes",
		"getClusterNodeAttributes", "getAttributesToNodes", "getNodesToAttributes")
	records.Refuse(server, yarn.ClientProtocol, rpc.YarnException, "Fairisle has no reservation system",
		"getNewReservation", "submitReservation", "updateReservation", "deleteReservation", "listReservations")
	return server
}

func (s *service) newApplication(context.Context, *rpc.Caller, *yarnpb.GetNewApplicationRequest) (*yarnpb.GetNewApplicationResponse, error) {
	return &yarnpb.GetNewApplicationResponse{
		ApplicationId:     yarnconv.AppPB(s.clients.NewApp()),
		MaximumCapability: yarnconv.ResourcePB(s.types, s.view.MaxAllocation()),
	}, nil
}

func (s *service) submit(_ context.Context, caller *rpc.Caller, req *yarnpb.SubmitApplicationRequest) (*yarnpb.SubmitApplicationResponse, error) {
	submission := requests.Submission(s.types, req.GetApplicationSubmissionContext())
	return &yarnpb.SubmitApplicationResponse{}, records.Exception(s.clients.Submit(caller.User, submission))
}

func (s *service) kill(_ context.Context, caller *rpc.Caller, req *yarnpb.KillApplicationRequest) (*yarnpb.KillApplicationResponse, error) {
	err := s.clients.Kill(caller.User, yarnconv.App(req.GetApplicationId()), req.GetDiagnostics())
	return &yarnpb.KillApplicationResponse{IsKillCompleted: new(true)}, records.Exception(err)
}

func (s *service) failAttempt(_ context.Context, caller *rpc.Caller, req *yarnpb.FailApplicationAttemptRequest) (*yarnpb.FailApplicationAttemptResponse, error) {
	err := s.clients.FailAttempt(caller.User, yarnconv.Attempt(req.GetApplicationAttemptId()))
	return &yarnpb.FailApplicationAttemptResponse{}, records.Exception(err)
}

func (s *service) move(_ context.Context, caller *rpc.Caller, req *yarnpb.MoveApplicationAcrossQueuesRequest) (*yarnpb.MoveApplicationAcrossQueuesResponse, error) {
	err := s.clients.Move(caller.User, yarnconv.App(req.GetApplicationId()), req.GetTargetQueue())
	return &yarnpb.MoveApplicationAcrossQueuesResponse{}, records.Exception(err)
}

func (s *service) setPriority(_ context.Context, caller *rpc.Caller, req *yarnpb.UpdateApplicationPriorityRequest) (*yarnpb.UpdateApplicationPriorityResponse, error) {
	priority, err := s.clients.SetPriority(caller.User, yarnconv.App(req.GetApplicationId()), req.GetApplicationPriority().GetPriority())
	return &yarnpb.UpdateApplicationPriorityResponse{ApplicationPriority: yarnconv.PriorityPB(priority)}, records.Exception(err)
}

func (s *service) setTimeouts(_ context.Context, caller *rpc.Caller, req *yarnpb.UpdateApplicationTimeoutsRequest) (*yarnpb.UpdateApplicationTimeoutsResponse, error) {
	timeouts := req.GetApplicationTimeouts()
	if len(timeouts) != 1 {
		return nil, errors.New("give one timeout: LIFETIME is the only kind")
	}
	at, err := model.ParseExpiry(timeouts[0].GetExpireTime())
	if err != nil {
		return nil, records.Exception(err)
	}
	inForce, err := s.clients.SetExpiry(caller.User, yarnconv.App(req.GetApplicationId()), at)
	if !inForce.Equal(at) {
		timeouts[0].ExpireTime = new(model.FormatExpiry(inForce))
	}
	return &yarnpb.UpdateApplicationTimeoutsResponse{ApplicationTimeouts: timeouts}, records.Exception(err)
}

func (s *service) signal(_ context.Context, caller *rpc.Caller, req *yarnpb.SignalContainerRequest) (*yarnpb.SignalContainerResponse, error) {
	err := s.clients.Signal(caller.User, cluster.Signal{Container: yarnconv.Container(req.GetContainerId()), Command: int32(req.GetCommand())})
	return &yarnpb.SignalContainerResponse{}, records.Exception(err)
}
