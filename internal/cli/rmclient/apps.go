package rmclient

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// App is an application. Times are in epoch milliseconds, or 0.
type App struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	// State and FinalStatus are spelt as in Hadoop's REST API.
	State       string `json:"state"`
	FinalStatus string `json:"finalStatus"`
	// Progress runs from 0 to 1.
	Progress    float32           `json:"progress"`
	Containers  int32             `json:"containers"`
	Used        restapi.Resources `json:"used"`
	Started     int64             `json:"started"`
	Finished    int64             `json:"finished"`
	Tags        []string          `json:"tags"`
	Diagnostics string            `json:"diagnostics"`

	// AMToken is given to the owner of an unmanaged application that awaits its AM.
	AMToken *yarnpb.Token `json:"-"`
}

// Ended reports whether the application is over.
func (a *App) Ended() bool { return slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, a.State) }

// Outcome is the state, or for a finished application what its AM reported.
func (a *App) Outcome() string {
	if a.State == "FINISHED" && a.FinalStatus != "UNDEFINED" {
		return a.FinalStatus
	}
	return a.State
}

func appOf(r *yarnpb.ApplicationReport) App {
	app := App{
		ID:          yarnconv.App(r.GetApplicationId()).String(),
		Name:        r.GetName(),
		Type:        r.GetApplicationType(),
		User:        r.GetUser(),
		Queue:       r.GetQueue(),
		State:       r.GetYarnApplicationState().String(),
		FinalStatus: strings.TrimPrefix(r.GetFinalApplicationStatus().String(), "APP_"),
		Containers:  max(r.GetAppResourceUsage().GetNumUsedContainers(), 0),
		Used:        resourcesOf(r.GetAppResourceUsage().GetUsedResources()),
		Started:     r.GetStartTime(),
		Finished:    r.GetFinishTime(),
		Tags:        append([]string{}, r.GetApplicationTags()...),
		Diagnostics: stated(r.GetDiagnostics()),
		AMToken:     r.GetAmRmToken(),
	}
	// An AM may report any float, and JSON has no NaN.
	if r.GetProgress() > 0 {
		app.Progress = min(r.GetProgress(), 1)
	}
	return app
}

// stated reads Hadoop's word for a text that is absent as nothing.
func stated(text string) string {
	if text == "N/A" {
		return ""
	}
	return text
}

// resourcesOf reads Hadoop's -1, for unknown, as nothing.
func resourcesOf(r *yarnpb.Resource) restapi.Resources {
	amounts := restapi.Resources{restapi.Memory: max(r.GetMemory(), 0), restapi.VCores: max(int64(r.GetVirtualCores()), 0)}
	for _, entry := range r.GetResourceValueMap() {
		addCustom(amounts, entry.GetKey(), entry.GetValue())
	}
	return amounts
}

// Apps lists the applications that match, oldest first.
func (c *Client) Apps(ctx context.Context, filter Filter) ([]App, error) {
	reply, err := call(ctx, c, yarn.ClientGetApplications, filter.request())
	reports := slices.SortedFunc(slices.Values(reply.GetApplications()), func(a, b *yarnpb.ApplicationReport) int {
		return yarnconv.App(a.GetApplicationId()).Compare(yarnconv.App(b.GetApplicationId()))
	})
	apps := []App{}
	for _, report := range reports {
		if app := appOf(report); filter.matches(&app) {
			apps = append(apps, app)
		}
	}
	return apps, err
}

// App returns one application.
func (c *Client) App(ctx context.Context, id yarnid.App) (App, error) {
	report, err := c.report(ctx, id)
	return appOf(report), err
}

func (c *Client) report(ctx context.Context, id yarnid.App) (*yarnpb.ApplicationReport, error) {
	reply, err := call(ctx, c, yarn.ClientGetApplicationReport, &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(id)})
	return reply.GetApplicationReport(), err
}

// Move takes an application, with all that it holds, to another leaf queue.
func (c *Client) Move(ctx context.Context, id yarnid.App, queue string) error {
	_, err := call(ctx, c, yarn.ClientMoveApplicationAcrossQueues, &yarnpb.MoveApplicationAcrossQueuesRequest{ApplicationId: yarnconv.AppPB(id), TargetQueue: &queue})
	return err
}

// HasContainer reports whether the ResourceManager knows of a running container.
func (c *Client) HasContainer(ctx context.Context, id yarnid.Container) (bool, error) {
	_, err := call(ctx, c, yarn.ClientGetContainerReport, &yarnpb.GetContainerReportRequest{ContainerId: yarnconv.ContainerPB(id)})
	if errors.Is(err, yarn.ContainerNotFound) {
		return false, nil
	}
	return err == nil, err
}

// NewApp returns an id to submit under.
func (c *Client) NewApp(ctx context.Context) (yarnid.App, error) {
	reply, err := call(ctx, c, yarn.ClientGetNewApplication, &yarnpb.GetNewApplicationRequest{})
	return yarnconv.App(reply.GetApplicationId()), err
}

// Submit submits an application.
func (c *Client) Submit(ctx context.Context, submission *yarnpb.ApplicationSubmissionContext) error {
	_, err := call(ctx, c, yarn.ClientSubmitApplication, &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: submission})
	return err
}

// Kill ends an application, and returns once that is done. The reason may be empty.
func (c *Client) Kill(ctx context.Context, id yarnid.App, reason string) error {
	request := &yarnpb.KillApplicationRequest{ApplicationId: yarnconv.AppPB(id), Diagnostics: &reason}
	return Poll(ctx, func() (bool, error) {
		reply, err := call(ctx, c, yarn.ClientForceKillApplication, request)
		return reply.GetIsKillCompleted(), err
	})
}

// Poll calls try ten times a second until it is done or fails.
func Poll(ctx context.Context, try func() (done bool, err error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
