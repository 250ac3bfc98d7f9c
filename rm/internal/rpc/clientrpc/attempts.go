package clientrpc

import (
	"cmp"
	"context"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
)

func (s *service) attempt(_ context.Context, caller *rpc.Caller, req *yarnpb.GetApplicationAttemptReportRequest) (*yarnpb.GetApplicationAttemptReportResponse, error) {
	attempt, err := s.view.Attempt(caller.User, yarnconv.Attempt(req.GetApplicationAttemptId()))
	if err != nil {
		return nil, records.Exception(err)
	}
	return &yarnpb.GetApplicationAttemptReportResponse{ApplicationAttemptReport: attemptReport(&attempt)}, nil
}

func (s *service) attempts(_ context.Context, caller *rpc.Caller, req *yarnpb.GetApplicationAttemptsRequest) (*yarnpb.GetApplicationAttemptsResponse, error) {
	attempts, err := s.view.Attempts(caller.User, yarnconv.App(req.GetApplicationId()))
	reply := &yarnpb.GetApplicationAttemptsResponse{}
	for i := range attempts {
		reply.ApplicationAttempts = append(reply.ApplicationAttempts, attemptReport(&attempts[i]))
	}
	return reply, records.Exception(err)
}

func attemptReport(attempt *model.Attempt) *yarnpb.ApplicationAttemptReport {
	report := &yarnpb.ApplicationAttemptReport{
		ApplicationAttemptId:        yarnconv.AttemptPB(attempt.ID),
		Host:                        &attempt.Host,
		RpcPort:                     &attempt.RPCPort,
		TrackingUrl:                 new(cmp.Or(attempt.TrackingURL, unavailable)),
		OriginalTrackingUrl:         originalURL(attempt),
		Diagnostics:                 &attempt.Diagnostics,
		YarnApplicationAttemptState: new(yarnpb.YarnApplicationAttemptState(yarnpb.YarnApplicationAttemptState_value["APP_ATTEMPT_"+string(attempt.State)])),
		StartTime:                   new(model.Millis(attempt.Started)),
		FinishTime:                  new(model.Millis(attempt.Finished)),
	}
	if attempt.Node != "" {
		report.AmContainerId = yarnconv.ContainerPB(attempt.Container)
	}
	return report
}

func (s *service) container(_ context.Context, caller *rpc.Caller, req *yarnpb.GetContainerReportRequest) (*yarnpb.GetContainerReportResponse, error) {
	container, err := s.view.Container(caller.User, yarnconv.Container(req.GetContainerId()))
	if err != nil {
		return nil, records.Exception(err)
	}
	return &yarnpb.GetContainerReportResponse{ContainerReport: s.containerReport(&container)}, nil
}

func (s *service) containers(_ context.Context, caller *rpc.Caller, req *yarnpb.GetContainersRequest) (*yarnpb.GetContainersResponse, error) {
	containers, err := s.view.Containers(caller.User, yarnconv.Attempt(req.GetApplicationAttemptId()))
	reply := &yarnpb.GetContainersResponse{}
	for i := range containers {
		reply.Containers = append(reply.Containers, s.containerReport(&containers[i]))
	}
	return reply, records.Exception(err)
}

// containerReport calls every live container RUNNING, as RMContainerImpl does.
func (s *service) containerReport(ct *model.Container) *yarnpb.ContainerReport {
	return &yarnpb.ContainerReport{
		ContainerId:         yarnconv.ContainerPB(ct.ID),
		Resource:            yarnconv.ResourcePB(s.types, ct.Size),
		NodeId:              records.NodeID(ct.Node),
		Priority:            yarnconv.PriorityPB(ct.Key.Priority),
		CreationTime:        new(model.Millis(ct.Created)),
		FinishTime:          new(int64(0)),
		LogUrl:              new(s.view.Info().Absolute(ct.LogURL())),
		ContainerExitStatus: new(int32(0)),
		ContainerState:      new(yarnpb.ContainerState_C_RUNNING),
		NodeHttpAddress:     new(s.view.Info().Absolute(ct.NodeHTTP)),
		ExecutionType:       new(yarnpb.ExecutionType_GUARANTEED),
	}
}
