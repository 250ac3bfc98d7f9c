package play

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// AppSpec describes an application. All of it is optional.
type AppSpec struct {
	Name, Queue, User string
	Tags              []string
	// AM is the size of a managed AM, which has to land on a played node.
	// Zero means an unmanaged one, which takes no space.
	AM resource.Vector
	// TrackingURL is what the AM registers.
	TrackingURL string
	// Edit may change anything else before the submission.
	Edit func(*yarnpb.ApplicationSubmissionContext)
	// Paused starts the AM as if Pause had been called.
	Paused bool
}

// App is a played application: its client and its AM.
type App struct {
	*pacer
	ID yarnid.App

	stage  *Stage
	spec   AppSpec
	client yarn.ApplicationClient

	// Guarded by the pacer's turn.
	session *session
	pacing  bool

	mu     sync.Mutex
	launch *Launch
	book   book
}

// Launch is the start of a managed AM on a played node.
type Launch struct {
	Node      *Node
	Container yarnid.Container
	Context   *yarnpb.ContainerLaunchContext
	token     *yarnpb.Token
}

// Start is Submit, then Register.
func (s *Stage) Start(ctx context.Context, spec AppSpec) (*App, error) {
	app, err := s.Submit(ctx, spec)
	if err != nil {
		return nil, err
	}
	return app, app.Register(ctx)
}

// Submit submits an application. Hadoop reports some refusals only later, as an
// application that has failed.
func (s *Stage) Submit(ctx context.Context, spec AppSpec) (*App, error) {
	client := s.ClientAs(cmp.Or(spec.User, s.options.User))
	fresh, err := client.GetNewApplication(ctx, &yarnpb.GetNewApplicationRequest{})
	if err != nil {
		return nil, err
	}
	submission := &yarnpb.ApplicationSubmissionContext{
		ApplicationId: fresh.ApplicationId, ApplicationName: new(cmp.Or(spec.Name, "play")), Queue: new(cmp.Or(spec.Queue, "default")),
		ApplicationTags: spec.Tags, Priority: yarnconv.PriorityPB(0),
		AmContainerSpec: &yarnpb.ContainerLaunchContext{Command: []string{"true"}}, UnmanagedAm: new(spec.AM.IsZero()),
	}
	if !spec.AM.IsZero() {
		submission.Resource = yarnconv.ResourcePB(s.options.Types, spec.AM)
	}
	if spec.Edit != nil {
		spec.Edit(submission)
	}
	a := &App{pacer: newPacer(), ID: yarnconv.App(submission.ApplicationId), stage: s, spec: spec, client: client, book: newBook()}
	a.paused = spec.Paused
	s.mu.Lock()
	s.apps[a.ID] = a
	s.mu.Unlock()
	if _, err := client.SubmitApplication(ctx, &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: submission}); err != nil {
		return nil, err
	}
	return a, nil
}

// launched hands a managed AM its token. One that the stage did not submit
// just runs.
func (s *Stage) launched(node *Node, id yarnid.Container, launch *yarnpb.ContainerLaunchContext) error {
	held, err := credentials.Parse(launch.GetTokens())
	if err != nil {
		return err
	}
	amrm := held.TokenOfKind(token.KindAMRM)
	if amrm == nil {
		return fmt.Errorf("the AM in %s was given no %s", id, token.KindAMRM)
	}
	s.mu.Lock()
	a := s.apps[id.Attempt.App]
	s.mu.Unlock()
	if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.launch = &Launch{node, id, launch, amrm}
	}
	return nil
}

// Launch returns the latest launch of a managed AM, or nil.
func (a *App) Launch() *Launch {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.launch
}

// Report returns the application's report.
func (a *App) Report(ctx context.Context) (*yarnpb.ApplicationReport, error) {
	response, err := a.client.GetApplicationReport(ctx, &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(a.ID)})
	return response.GetApplicationReport(), err
}

// Kill kills the application as its user, and waits until that is done.
func (a *App) Kill(ctx context.Context) error {
	a.disconnect()
	return a.stage.poll(ctx, func() (bool, error) {
		response, err := a.client.ForceKillApplication(ctx, &yarnpb.KillApplicationRequest{ApplicationId: yarnconv.AppPB(a.ID)})
		return response.GetIsKillCompleted(), err
	})
}

// awaitToken waits for the token of an attempt that has not registered yet.
func (a *App) awaitToken(ctx context.Context) (found *yarnpb.Token, err error) {
	err = a.stage.poll(ctx, func() (bool, error) {
		report, err := a.Report(ctx)
		if err != nil {
			return false, err
		}
		switch state := report.GetYarnApplicationState(); state {
		case yarnpb.YarnApplicationState_FINISHED, yarnpb.YarnApplicationState_FAILED, yarnpb.YarnApplicationState_KILLED:
			return false, fmt.Errorf("%s is %s: %s", a.ID, state, report.GetDiagnostics())
		}
		found = report.AmRmToken
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.launch != nil {
			found, a.launch.token = a.launch.token, nil
		}
		return found != nil, nil
	})
	return found, err
}
