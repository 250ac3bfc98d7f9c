package hadoop

import (
	"errors"
	"net/http"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/rpc/requests"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// submitAPI takes new applications.
type submitAPI struct {
	*values
	clients               *cluster.ClientService
	submissions, foldTags bool
}

func (a *submitAPI) checkSubmissions() error {
	if !a.submissions {
		return refusal.Forbidden.Errorf("App submission via REST is disabled.")
	}
	return nil
}

func (a *submitAPI) newApplication(*http.Request) (reply, error) {
	if err := a.checkSubmissions(); err != nil {
		return reply{}, err
	}
	id, largest := a.clients.NewApp(), a.view.MaxAllocation()
	return document(jersey.Bare, "NewApplication", func(w *jersey.Writer) {
		w.Text("application-id", id.String())
		a.resources(w, "maximum-resource-capability", largest)
	})
}

func (a *submitAPI) submit(r *http.Request) (reply, error) {
	if err := a.checkSubmissions(); err != nil {
		return reply{}, err
	}
	body, err := jersey.Read[submission](r, "application-submission-context")
	if err != nil {
		return reply{}, err
	}
	for i := 0; a.foldTags && i < len(body.Tags); i++ {
		body.Tags[i] = strings.ToLower(body.Tags[i])
	}
	ctx, err := body.context()
	if err != nil {
		return reply{}, err
	}
	entry := auditlog.Of(r)
	entry.Target, entry.Detail = yarnconv.App(ctx.ApplicationId).String(), auditlog.Submission(ctx)
	if err := a.clients.Submit(caller.Name(r), requests.Submission(a.info.Types, ctx)); err != nil {
		return reply{}, err
	}
	location := a.view.Info().Absolute(r.Host) + Prefix + "/apps/" + yarnconv.App(ctx.ApplicationId).String()
	return reply{status: http.StatusAccepted, location: location}, nil
}

// submission is the body of POST /apps. Where a field is a pointer, the
// message's default applies without it.
type submission struct {
	ID             string       `xml:"application-id"`
	Name           string       `xml:"application-name"`
	Queue          *string      `xml:"queue"`
	Priority       int32        `xml:"priority"`
	Launch         launch       `xml:"am-container-spec"`
	Unmanaged      bool         `xml:"unmanaged-AM"`
	CancelTokens   *bool        `xml:"cancel-tokens-when-complete"`
	MaxAttempts    int32        `xml:"max-app-attempts"`
	Resource       resourceBody `xml:"resource"`
	Type           string       `xml:"application-type"`
	KeepContainers bool         `xml:"keep-containers-across-application-attempts"`
	Tags           []string     `xml:"application-tags>tag"`
	Label          string       `xml:"app-node-label-expression"`
	AMLabel        string       `xml:"am-container-node-label-expression"`
	Logs           *logContext  `xml:"log-aggregation-context"`
	FailureWindow  *int64       `xml:"attempt-failures-validity-interval"`
	Reservation    string       `xml:"reservation-id"`
}

type logContext struct {
	Include          *string `xml:"log-include-pattern"`
	Exclude          *string `xml:"log-exclude-pattern"`
	RolledInclude    *string `xml:"rolled-log-include-pattern"`
	RolledExclude    *string `xml:"rolled-log-exclude-pattern"`
	Policy           *string `xml:"log-aggregation-policy-class-name"`
	PolicyParameters *string `xml:"log-aggregation-policy-parameters"`
}

func (s *submission) context() (*yarnpb.ApplicationSubmissionContext, error) {
	id, err := yarnid.ParseApp(s.ID)
	if err != nil {
		return nil, refusal.BadRequest.Errorf("application-id: %v; POST %s/apps/new-application gives one", err, Prefix)
	}
	if s.Reservation != "" {
		return nil, errors.New("reservation-id is not supported: " + noReservations)
	}
	launch, err := s.Launch.context()
	if err != nil {
		return nil, err
	}
	size := &yarnpb.Resource{Memory: &s.Resource.Memory, VirtualCores: &s.Resource.VCores}
	ctx := &yarnpb.ApplicationSubmissionContext{
		ApplicationId:                           yarnconv.AppPB(id),
		ApplicationName:                         &s.Name,
		Queue:                                   s.Queue,
		Priority:                                yarnconv.PriorityPB(s.Priority),
		AmContainerSpec:                         launch,
		UnmanagedAm:                             &s.Unmanaged,
		CancelTokensWhenComplete:                s.CancelTokens,
		MaxAppAttempts:                          &s.MaxAttempts,
		Resource:                                size,
		ApplicationType:                         &s.Type,
		KeepContainersAcrossApplicationAttempts: &s.KeepContainers,
		ApplicationTags:                         s.Tags,
		NodeLabelExpression:                     &s.Label,
		AttemptFailuresValidityInterval:         s.FailureWindow,
		AmContainerResourceRequest: []*yarnpb.ResourceRequest{{
			ResourceName: new("*"), Capability: size, NumContainers: new(int32(1)), NodeLabelExpression: &s.AMLabel,
		}},
	}
	if l := s.Logs; l != nil {
		ctx.LogAggregationContext = &yarnpb.LogAggregationContext{
			IncludePattern: l.Include, ExcludePattern: l.Exclude,
			RolledLogsIncludePattern: l.RolledInclude, RolledLogsExcludePattern: l.RolledExclude,
			LogAggregationPolicyClassName: l.Policy, LogAggregationPolicyParameters: l.PolicyParameters,
		}
	}
	return ctx, nil
}
