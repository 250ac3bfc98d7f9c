package play

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

var errNotRegistered = errors.New("the AM is not registered")

// session is what one registered attempt holds.
type session struct {
	scheduler  yarn.AMClient
	responseID int32
	unanswered *yarnpb.AllocateRequest // sent again until its reply comes
	nodes      map[string]yarn.ContainersClient
}

// Register waits until the AM may run, registers it and starts its
// heartbeats. After a managed AM has exited, call it again for the next
// attempt, which starts with no asks.
func (a *App) Register(ctx context.Context) error {
	amrm, err := a.awaitToken(ctx)
	if err != nil {
		return err
	}
	a.disconnect()
	a.turn.Lock()
	defer a.turn.Unlock()
	s := &session{nodes: map[string]yarn.ContainersClient{}}
	s.scheduler.Client = rpc.NewClient(a.stage.options.Scheduler, rpc.ClientOptions{Token: amrm})
	response, err := a.register(ctx, s)
	if err != nil {
		s.scheduler.Close()
		return err
	}
	a.session = s
	if a.pacing {
		a.restart(response.ContainersFromPreviousAttempts)
		a.hurry()
		return nil
	}
	a.pacing = true
	a.stage.running.Go(func() { a.run(a.stage.ctx, a.beat) })
	return nil
}

func (a *App) register(ctx context.Context, s *session) (*yarnpb.RegisterApplicationMasterResponse, error) {
	response, err := s.scheduler.RegisterApplicationMaster(ctx, &yarnpb.RegisterApplicationMasterRequest{
		Host: new("localhost"), RpcPort: new(int32(-1)), TrackingUrl: &a.spec.TrackingURL,
	})
	s.acceptTokens(response.GetNmTokensFromPreviousAttempts())
	return response, err
}

// resync registers again with a ResourceManager that has restarted.
func (a *App) resync(ctx context.Context) error {
	a.session.responseID, a.session.unanswered = 0, nil
	a.change((*book).resendAll)
	_, err := a.register(ctx, a.session)
	return err
}

func (a *App) beat() time.Duration {
	if a.session == nil {
		return time.Hour
	}
	if _, err := a.allocate(a.stage.ctx); isRefusal(err) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.book.refusal = err
	}
	return a.stage.options.AMInterval
}

// Allocate makes one call with all changes since the last, and starts the
// containers that it brings.
func (a *App) Allocate(ctx context.Context) (*yarnpb.AllocateResponse, error) {
	a.turn.Lock()
	defer a.turn.Unlock()
	if a.session == nil {
		return nil, errNotRegistered
	}
	return a.allocate(ctx)
}

// LoseReply makes a call like Allocate, but its reply goes astray. The AM's
// next call repeats it.
func (a *App) LoseReply(ctx context.Context) error {
	a.turn.Lock()
	defer a.turn.Unlock()
	if a.session == nil {
		return errNotRegistered
	}
	_, err := a.send(ctx)
	return err
}

func (a *App) send(ctx context.Context) (*yarnpb.AllocateResponse, error) {
	s := a.session
	if s.unanswered == nil {
		s.unanswered = a.changes()
		s.unanswered.ResponseId = new(s.responseID)
	}
	return s.scheduler.Allocate(ctx, s.unanswered)
}

func (a *App) allocate(ctx context.Context) (*yarnpb.AllocateResponse, error) {
	s := a.session
	response, err := a.send(ctx)
	if errors.Is(err, yarn.ApplicationMasterNotRegistered) {
		if err = a.resync(ctx); err == nil {
			response, err = a.send(ctx)
		}
	}
	if err == nil || isRefusal(err) {
		s.unanswered = nil
	}
	if err != nil {
		return nil, err
	}
	s.responseID = response.GetResponseId()
	if response.AmRmToken != nil {
		s.scheduler.SetToken(response.AmRmToken)
	}
	s.acceptTokens(response.NmTokens)
	// Containers are started before State shows them, so that a scenario can
	// rely on the node's knowing each one that it sees.
	a.record(a.startContainers(ctx, a.claim(response.AllocatedContainers)), response)
	return response, nil
}

func (s *session) acceptTokens(tokens []*yarnpb.NMToken) {
	for _, t := range tokens {
		node := yarnconv.Node(t.NodeId)
		if _, ok := s.nodes[node]; !ok {
			s.nodes[node] = yarn.ContainersClient{Client: rpc.NewClient(node, rpc.ClientOptions{})}
		}
		s.nodes[node].SetToken(t.Token)
	}
}

// startContainers returns the containers that no node has turned down.
func (a *App) startContainers(ctx context.Context, containers []*yarnpb.Container) []*yarnpb.Container {
	failed := map[yarnid.Container]bool{}
	byNode := map[string][]*yarnpb.StartContainerRequest{}
	for _, c := range containers {
		node := yarnconv.Node(c.NodeId)
		byNode[node] = append(byNode[node], &yarnpb.StartContainerRequest{
			ContainerToken: c.ContainerToken, ContainerLaunchContext: &yarnpb.ContainerLaunchContext{},
		})
	}
	for node, starts := range byNode {
		client, ok := a.session.nodes[node]
		if !ok {
			a.stage.fault("%s got a container on %s without a token for that node", a.ID, node)
			continue
		}
		// A node that does not answer is lost, and the ResourceManager will say so.
		response, err := client.StartContainers(ctx, &yarnpb.StartContainersRequest{StartContainerRequest: starts})
		if isRefusal(err) {
			a.stage.fault("%s cannot start containers on %s: %w", a.ID, node, err)
		}
		for _, failure := range response.GetFailedRequests() {
			failed[yarnconv.Container(failure.ContainerId)] = true
		}
	}
	return slices.DeleteFunc(containers, func(c *yarnpb.Container) bool {
		turnedDown := failed[yarnconv.Container(c.Id)]
		if turnedDown {
			a.change(func(b *book) { b.replace(c) })
		}
		return turnedDown
	})
}

// Finish unregisters the AM as having succeeded. A managed one then exits.
func (a *App) Finish(ctx context.Context) error {
	return a.FinishAs(ctx, yarnpb.FinalApplicationStatus_APP_SUCCEEDED, "")
}

// FinishAs is Finish with any outcome.
func (a *App) FinishAs(ctx context.Context, status yarnpb.FinalApplicationStatus, diagnostics string) error {
	defer a.disconnect()
	a.turn.Lock()
	defer a.turn.Unlock()
	if a.session == nil {
		return errNotRegistered
	}
	err := a.stage.poll(ctx, func() (bool, error) {
		response, err := a.session.scheduler.FinishApplicationMaster(ctx, &yarnpb.FinishApplicationMasterRequest{
			FinalApplicationStatus: &status, Diagnostics: &diagnostics, TrackingUrl: &a.spec.TrackingURL,
		})
		if errors.Is(err, yarn.ApplicationMasterNotRegistered) {
			return false, a.resync(ctx)
		}
		return response.GetIsUnregistered(), err
	})
	if launch := a.Launch(); launch != nil && err == nil {
		launch.Node.Exit(launch.Container, 0)
	}
	return err
}

func (a *App) disconnect() {
	a.turn.Lock()
	defer a.turn.Unlock()
	if s := a.session; s != nil {
		s.scheduler.Close()
		for _, node := range s.nodes {
			node.Close()
		}
	}
	a.session = nil
}
