package clientrpc

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/records"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// unavailable is Hadoop's text for what is unknown or hidden.
const unavailable = "N/A"

func (s *service) application(_ context.Context, caller *rpc.Caller, req *yarnpb.GetApplicationReportRequest) (*yarnpb.GetApplicationReportResponse, error) {
	app, err := s.view.App(caller.User, yarnconv.App(req.GetApplicationId()))
	if err != nil {
		return nil, records.Exception(err)
	}
	return &yarnpb.GetApplicationReportResponse{ApplicationReport: s.appReport(caller.User, &app)}, nil
}

func (s *service) applications(_ context.Context, caller *rpc.Caller, req *yarnpb.GetApplicationsRequest) (*yarnpb.GetApplicationsResponse, error) {
	filter, matchesNone := readFilter(caller.User, req)
	if matchesNone {
		return &yarnpb.GetApplicationsResponse{}, nil
	}
	return &yarnpb.GetApplicationsResponse{Applications: s.appReports(caller.User, filter)}, nil
}

func readFilter(user string, req *yarnpb.GetApplicationsRequest) (f model.Filter, matchesNone bool) {
	f = model.Filter{
		Users: req.GetUsers(), Queues: req.GetQueues(), Types: req.GetApplicationTypes(), Tags: req.GetApplicationTags(), Name: req.GetName(),
		StartedFrom: optionalTime(req.StartBegin), StartedTo: optionalTime(req.StartEnd),
		FinishedFrom: optionalTime(req.FinishBegin), FinishedTo: optionalTime(req.FinishEnd),
		Limit: int(min(req.GetLimit(), math.MaxInt32)),
	}
	for _, state := range req.GetApplicationStates() {
		f.States = append(f.States, model.AppState(state.String()))
	}
	matchesNone = req.Limit != nil && req.GetLimit() <= 0
	switch req.GetScope() {
	case yarnpb.ApplicationsRequestScope_VIEWABLE:
		f.Viewer = user
	case yarnpb.ApplicationsRequestScope_OWN:
		matchesNone = matchesNone || len(f.Users) > 0 && !slices.Contains(f.Users, user)
		f.Users = []string{user}
	}
	return f, matchesNone
}

func optionalTime(millis *int64) time.Time {
	if millis == nil {
		return time.Time{}
	}
	return time.UnixMilli(*millis)
}

func (s *service) appReports(user string, filter model.Filter) []*yarnpb.ApplicationReport {
	apps := s.view.Apps(user, filter)
	reports := make([]*yarnpb.ApplicationReport, len(apps))
	for i := range apps {
		reports[i] = s.appReport(user, &apps[i])
	}
	return reports
}

func (s *service) appReport(user string, app *model.App) *yarnpb.ApplicationReport {
	report := &yarnpb.ApplicationReport{
		ApplicationId:               yarnconv.AppPB(app.ID),
		User:                        &app.User,
		Queue:                       &app.Queue,
		Name:                        &app.Name,
		Host:                        &app.Attempt.Host,
		RpcPort:                     &app.Attempt.RPCPort,
		YarnApplicationState:        new(yarnpb.YarnApplicationState(yarnpb.YarnApplicationState_value[string(app.State)])),
		TrackingUrl:                 new(cmp.Or(app.Attempt.TrackingURL, unavailable)),
		OriginalTrackingUrl:         originalURL(&app.Attempt),
		Diagnostics:                 &app.Diagnostics,
		SubmitTime:                  new(model.Millis(app.Started)),
		StartTime:                   new(model.Millis(app.Started)),
		LaunchTime:                  new(model.Millis(app.Launched)),
		FinishTime:                  new(model.Millis(app.Finished)),
		FinalApplicationStatus:      new(yarnpb.FinalApplicationStatus(yarnpb.FinalApplicationStatus_value["APP_"+string(app.FinalStatus)])),
		AppResourceUsage:            s.usageReport(app),
		CurrentApplicationAttemptId: yarnconv.AttemptPB(app.Attempt.ID),
		Progress:                    &app.Progress,
		ApplicationType:             &app.Type,
		ApplicationTags:             app.Tags,
		UnmanagedApplication:        &app.Unmanaged,
		Priority:                    yarnconv.PriorityPB(app.Priority),
		AppNodeLabelExpression:      new(cmp.Or(app.Label, "<Not set>")),
		AppTimeouts:                 lifetime(app, s.view.Now()),
	}
	if !app.Unmanaged {
		report.AmNodeLabelExpression = new(cmp.Or(app.AMLabel, "<DEFAULT_PARTITION>"))
	}
	if app.Hidden {
		report.Diagnostics = new(unavailable)
		return report
	}
	report.LogAggregationStatus = new(yarnpb.LogAggregationStatus(yarnpb.LogAggregationStatus_value["LOG_"+string(app.LogAggregation)]))
	if !app.Attempt.State.Ended() {
		if key := s.view.ClientKey(app.Attempt.ID); key != nil {
			report.ClientToAmToken = token.SignClient(key, report.CurrentApplicationAttemptId, user)
		}
	}
	if app.Unmanaged && app.Attempt.State == model.AttemptLaunched && user == app.User {
		report.AmRmToken = s.issuer.AMRM(app.Attempt.ID)
	}
	return report
}

// originalURL is the address that the yarn command prints. For an AM that
// died, that is the application's page.
func originalURL(attempt *model.Attempt) *string {
	if attempt.State == model.AttemptFailed || attempt.State == model.AttemptKilled {
		return &attempt.TrackingURL
	}
	return new(cmp.Or(attempt.OriginalURL, unavailable))
}

func lifetime(app *model.App, now time.Time) []*yarnpb.AppTimeoutsMap {
	kind := new(yarnpb.ApplicationTimeoutType_APP_TIMEOUT_LIFETIME)
	remaining := int64(max(app.Expires.Sub(now), 0) / time.Second)
	if app.Expires.IsZero() {
		remaining = -1
	} else if app.State.Ended() {
		remaining = 0
	}
	return []*yarnpb.AppTimeoutsMap{{ApplicationTimeoutType: kind, ApplicationTimeout: &yarnpb.ApplicationTimeout{
		ApplicationTimeoutType: kind, ExpireTime: new(model.FormatExpiry(app.Expires)), RemainingTime: &remaining,
	}}}
}

func (s *service) usageReport(app *model.App) *yarnpb.ApplicationResourceUsageReport {
	containers, reservations := int32(app.Usage.Containers), int32(app.Usage.Reservations)
	used, reserved := app.Usage.Allocated, app.Usage.Reserved
	needed := used.Plus(reserved)
	if app.Hidden || app.State.Ended() {
		// Hadoop's way to say that there is no usage to tell.
		unknown := resource.Of(-1, -1)
		containers, reservations, used, reserved, needed = -1, -1, unknown, unknown, unknown
	}
	return &yarnpb.ApplicationResourceUsageReport{
		NumUsedContainers:                    &containers,
		NumReservedContainers:                &reservations,
		UsedResources:                        yarnconv.ResourcePB(s.types, used),
		ReservedResources:                    yarnconv.ResourcePB(s.types, reserved),
		NeededResources:                      yarnconv.ResourcePB(s.types, needed),
		MemorySeconds:                        &app.Seconds[resource.Memory],
		VcoreSeconds:                         &app.Seconds[resource.VCores],
		QueueUsagePercentage:                 &app.QueuePercent,
		ClusterUsagePercentage:               &app.ClusterPercent,
		PreemptedMemorySeconds:               &app.PreemptedSeconds[resource.Memory],
		PreemptedVcoreSeconds:                &app.PreemptedSeconds[resource.VCores],
		ApplicationResourceUsageMap:          store.Amounts(s.types, app.Seconds),
		ApplicationPreemptedResourceUsageMap: store.Amounts(s.types, app.PreemptedSeconds),
	}
}
