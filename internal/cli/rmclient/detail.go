package rmclient

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Detail is an application with all that belongs to it.
type Detail struct {
	App
	Priority    int32               `json:"priority"`
	TrackingURL string              `json:"trackingUrl"`
	Attempts    []Attempt           `json:"attempts"`
	List        []restapi.Container `json:"containerList"`
	Reasons     []restapi.Reason    `json:"reasons"`
}

// Attempt is one run of an application's AM.
type Attempt struct {
	ID    string `json:"id"`
	State string `json:"state"`
	// AM is empty if the attempt has no container of its own.
	AM          string `json:"master"`
	Started     int64  `json:"started"`
	Finished    int64  `json:"finished"`
	Diagnostics string `json:"diagnostics"`
}

// Detail describes one application. Hadoop's ResourceManager gives no reasons.
func (c *Client) Detail(ctx context.Context, id yarnid.App) (Detail, error) {
	report, err := c.report(ctx, id)
	d := Detail{App: appOf(report), Priority: report.GetPriority().GetPriority(), TrackingURL: stated(report.GetTrackingUrl())}
	if err != nil {
		return d, err
	}
	if d.List, err = c.Containers(ctx, id); err != nil {
		return d, err
	}
	if d.Attempts, err = c.attempts(ctx, id); err != nil {
		return d, err
	}
	why, err := c.Explain(ctx, id)
	if d.Reasons = append([]restapi.Reason{}, why.Reasons...); errors.Is(err, ErrNoRoute) {
		err = nil
	}
	return d, err
}

func (c *Client) attemptReports(ctx context.Context, id yarnid.App) ([]*yarnpb.ApplicationAttemptReport, error) {
	reply, err := call(ctx, c, yarn.ClientGetApplicationAttempts, &yarnpb.GetApplicationAttemptsRequest{ApplicationId: yarnconv.AppPB(id)})
	return slices.SortedFunc(slices.Values(reply.GetApplicationAttempts()), func(a, b *yarnpb.ApplicationAttemptReport) int {
		return yarnconv.Attempt(a.GetApplicationAttemptId()).Compare(yarnconv.Attempt(b.GetApplicationAttemptId()))
	}), err
}

func (c *Client) attempts(ctx context.Context, id yarnid.App) ([]Attempt, error) {
	reports, err := c.attemptReports(ctx, id)
	attempts := make([]Attempt, len(reports))
	for i, r := range reports {
		attempts[i] = Attempt{
			ID: yarnconv.Attempt(r.GetApplicationAttemptId()).String(), State: strings.TrimPrefix(r.GetYarnApplicationAttemptState().String(), "APP_ATTEMPT_"),
			Started: r.GetStartTime(), Finished: r.GetFinishTime(), Diagnostics: stated(r.GetDiagnostics()),
		}
		if r.GetAmContainerId() != nil {
			attempts[i].AM = yarnconv.Container(r.GetAmContainerId()).String()
		}
	}
	return attempts, err
}

// Containers lists an application's containers by id: the live ones and, unless
// the ResourceManager is Hadoop's, those that it remembers.
func (c *Client) Containers(ctx context.Context, id yarnid.App) ([]restapi.Container, error) {
	reply, err := get[restapi.Containers](ctx, c, restapi.ContainersPath(id.String()))
	if errors.Is(err, ErrNoRoute) {
		return c.liveContainers(ctx, id)
	}
	return reply.Containers, err
}

func (c *Client) liveContainers(ctx context.Context, id yarnid.App) ([]restapi.Container, error) {
	containers := []restapi.Container{}
	attempts, err := c.attemptReports(ctx, id)
	if len(attempts) == 0 {
		return containers, err
	}
	current := attempts[len(attempts)-1]
	reply, err := call(ctx, c, yarn.ClientGetContainers, &yarnpb.GetContainersRequest{ApplicationAttemptId: current.GetApplicationAttemptId()})
	for _, r := range reply.GetContainers() {
		id := yarnconv.Container(r.GetContainerId())
		_, address, _ := strings.Cut(r.GetNodeHttpAddress(), "://")
		containers = append(containers, restapi.Container{
			ID: id.String(), Node: yarnconv.Node(r.GetNodeId()), HTTPAddress: address, Size: resourcesOf(r.GetResource()),
			AM: id == yarnconv.Container(current.GetAmContainerId()), Started: r.GetCreationTime(),
		})
	}
	slices.SortFunc(containers, func(a, b restapi.Container) int { return strings.Compare(a.ID, b.ID) })
	return containers, err
}

// Preemptions lists at most limit recent preemptions, newest first, of one
// application unless that is empty.
func (c *Client) Preemptions(ctx context.Context, app string, limit int) ([]restapi.Preemption, error) {
	query := url.Values{restapi.LimitParam: {strconv.Itoa(limit)}}
	if app != "" {
		query.Set(restapi.AppParam, app)
	}
	reply, err := rest[restapi.Preemptions](ctx, c, &request{method: http.MethodGet, path: restapi.PreemptionsPath, query: query})
	return reply.Preemptions, err
}
