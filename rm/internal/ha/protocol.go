package ha

import (
	"context"
	"fmt"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

type service struct {
	*Controller
	mayAdminister func(user string) error
}

// Serve adds HAServiceProtocol to the admin port. As in Hadoop, only administrators
// may call it, and only one of an HA pair has it: c is nil for any other.
func Serve(server *rpc.Server, c *Controller, mayAdminister func(user string) error) {
	refuse := func(why string, calls ...string) {
		for _, call := range calls {
			server.Refuse(yarn.HAProtocol, call, yarn.ServiceFailed.Errorf("%s is not supported: %s", call, why))
		}
	}
	refuse("a ResourceManager is either active or standing by", "transitionToObserver")
	if c == nil || c.settings.ID == "" {
		refuse("yarn.resourcemanager.ha.enabled is false", "monitorHealth", "getServiceStatus", "transitionToActive", "transitionToStandby")
		return
	}
	s := service{c, mayAdminister}
	rpc.Handle(server, yarn.HAMonitorHealth, s.health)
	rpc.Handle(server, yarn.HAGetServiceStatus, s.status)
	rpc.Handle(server, yarn.HATransitionToActive, s.toActive)
	rpc.Handle(server, yarn.HATransitionToStandby, s.toStandby)
}

func (s service) admit(caller *rpc.Caller) error {
	if err := s.mayAdminister(caller.User); err != nil {
		return rpc.AccessControl.Errorf("%v", err)
	}
	return nil
}

func (s service) health(_ context.Context, caller *rpc.Caller, _ *yarnpb.MonitorHealthRequest) (*yarnpb.MonitorHealthResponse, error) {
	if err := s.admit(caller); err != nil {
		return nil, err
	}
	if err := s.services.Health(); err != nil {
		return nil, yarn.HealthCheckFailed.Errorf("%v", err)
	}
	if st := s.held.Load(); st != nil {
		if err := st.Err(); err != nil {
			return nil, yarn.HealthCheckFailed.Errorf("%v", err)
		}
	}
	return &yarnpb.MonitorHealthResponse{}, nil
}

func (s service) status(_ context.Context, caller *rpc.Caller, _ *yarnpb.GetServiceStatusRequest) (*yarnpb.GetServiceStatusResponse, error) {
	state := yarnpb.GetServiceStatusResponse_ACTIVE
	if s.Standby() != nil {
		state = yarnpb.GetServiceStatusResponse_STANDBY
	}
	return &yarnpb.GetServiceStatusResponse{State: &state, ReadyToBecomeActive: new(true)}, s.admit(caller)
}

// allow applies Hadoop's rules for who may ask for a transition.
func (s service) allow(caller *rpc.Caller, request *yarnpb.HAStateChangeRequestInfo) error {
	switch source, err := request.GetReqSource(), s.admit(caller); {
	case err != nil:
		return err
	case source == yarnpb.HAStateChangeRequestInfo_REQUEST_BY_USER && s.settings.Automatic:
		return rpc.AccessControl.Errorf("a transition by hand needs --forcemanual while %s is true", keys.AutomaticFailover)
	case source == yarnpb.HAStateChangeRequestInfo_REQUEST_BY_ZKFC && !s.settings.Automatic:
		return rpc.AccessControl.Errorf("a failover controller may not ask for a transition while %s is false", keys.AutomaticFailover)
	}
	return nil
}

func (s service) toActive(_ context.Context, caller *rpc.Caller, request *yarnpb.TransitionToActiveRequest) (*yarnpb.TransitionToActiveResponse, error) {
	if err := s.allow(caller, request.GetReqInfo()); err != nil {
		return nil, err
	}
	s.log.Info("asked to become active", "user", caller.User)
	// A long recovery goes on even if the caller tires of waiting.
	if _, err := s.activate(s.running); err != nil {
		return nil, yarn.ServiceFailed.Errorf("cannot become active: %v", err)
	}
	return &yarnpb.TransitionToActiveResponse{}, nil
}

func (s service) toStandby(_ context.Context, caller *rpc.Caller, request *yarnpb.TransitionToStandbyRequest) (*yarnpb.TransitionToStandbyResponse, error) {
	if err := s.allow(caller, request.GetReqInfo()); err != nil {
		return nil, err
	}
	s.deactivate(nil, fmt.Errorf("%s told it to stand by", caller.User))
	return &yarnpb.TransitionToStandbyResponse{}, nil
}
