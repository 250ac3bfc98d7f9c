package clientrpc_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/clientrpc"
)

func serve(t *testing.T, options rig.Options) (*rig.Rig, yarn.ApplicationClient) {
	r := rig.New(t, options)
	r.AddNode("n1", 8)
	address := rig.Serve(t, clientrpc.NewServer(rig.Quiet(), r.Cluster, r.Issuer))
	return r, yarn.ApplicationClient{Client: rig.Dial(t, address, rpc.ClientOptions{User: "bob"})}
}

func report(t *testing.T, client yarn.ApplicationClient, id yarnid.App) *yarnpb.ApplicationReport {
	return rig.Must(client.GetApplicationReport(t.Context(), &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(id)})).GetApplicationReport()
}

func TestApplicationReportThroughALife(t *testing.T) {
	r, client := serve(t, rig.Options{})
	app := r.Accept(rig.Tagged("nightly"))
	got := report(t, client, app.ID)
	assert.Equal(t, yarnpb.YarnApplicationState_ACCEPTED, got.GetYarnApplicationState())
	require.NotNil(t, got.FinalApplicationStatus, "Java reads an absent status as null")
	assert.Equal(t, yarnpb.FinalApplicationStatus_APP_UNDEFINED, *got.FinalApplicationStatus)
	assert.Equal(t, []string{"N/A", "N/A", "YARN"}, []string{got.GetHost(), got.GetOriginalTrackingUrl(), got.GetApplicationType()})
	assert.EqualValues(t, -1, got.GetRpcPort())
	assert.Zero(t, got.GetFinishTime())
	assert.Equal(t, "UNLIMITED", got.GetAppTimeouts()[0].GetApplicationTimeout().GetExpireTime())

	app.Launch()
	app.Register()
	app.Run(1)
	r.Pass(2 * time.Second)
	got = report(t, client, app.ID)
	assert.Equal(t, []string{"am", "am:4040", "nightly"}, []string{got.GetHost(), got.GetOriginalTrackingUrl(), got.GetApplicationTags()[0]})
	assert.EqualValues(t, 2048, got.GetAppResourceUsage().GetUsedResources().GetMemory())
	assert.EqualValues(t, 4096, got.GetAppResourceUsage().GetMemorySeconds())
	assert.Equal(t, yarnpb.LogAggregationStatus_LOG_DISABLED, got.GetLogAggregationStatus())

	assert.True(t, rig.Must(client.ForceKillApplication(t.Context(), &yarnpb.KillApplicationRequest{ApplicationId: got.GetApplicationId()})).GetIsKillCompleted())
	got = report(t, client, app.ID)
	assert.Equal(t, yarnpb.FinalApplicationStatus_APP_KILLED, got.GetFinalApplicationStatus())
	assert.Equal(t, r.Now().UnixMilli(), got.GetFinishTime())
	assert.Equal(t, got.GetTrackingUrl(), got.GetOriginalTrackingUrl())
	assert.EqualValues(t, -1, got.GetAppResourceUsage().GetNeededResources().GetMemory())
}

func TestAttemptsAndContainers(t *testing.T) {
	r, client := serve(t, rig.Options{})
	ctx, app := t.Context(), r.Start()
	task := app.Run(1)[0]
	attempts := rig.Must(client.GetApplicationAttempts(ctx, &yarnpb.GetApplicationAttemptsRequest{ApplicationId: yarnconv.AppPB(app.ID)})).GetApplicationAttempts()
	require.Len(t, attempts, 1)
	assert.Equal(t, yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_RUNNING, attempts[0].GetYarnApplicationAttemptState())
	assert.Equal(t, app.AM.ID, yarnconv.Container(attempts[0].GetAmContainerId()))

	containers := rig.Must(client.GetContainers(ctx, &yarnpb.GetContainersRequest{ApplicationAttemptId: yarnconv.AttemptPB(app.Attempt)})).GetContainers()
	require.Len(t, containers, 2)
	assert.Equal(t, "http://n1:8042/node/containerlogs/"+task.ID.String()+"/alice", containers[1].GetLogUrl())

	rig.Must(client.SignalToContainer(ctx, &yarnpb.SignalContainerRequest{ContainerId: yarnconv.ContainerPB(task.ID), Command: new(yarnpb.SignalContainerCommand_GRACEFUL_SHUTDOWN)}))
	assert.Equal(t, []cluster.Signal{{Container: task.ID, Command: 2}}, r.NodeOf("n1:1").Beat().Signals)
	rig.Must(client.FailApplicationAttempt(ctx, &yarnpb.FailApplicationAttemptRequest{ApplicationAttemptId: yarnconv.AttemptPB(app.Attempt)}))

	assert.ErrorIs(t, rig.Err(client.GetContainerReport(ctx, &yarnpb.GetContainerReportRequest{ContainerId: yarnconv.ContainerPB(task.ID)})), yarn.ContainerNotFound)
	unknown := yarnconv.AttemptPB(yarnid.Attempt{App: app.ID, Number: 3})
	assert.ErrorIs(t, rig.Err(client.GetApplicationAttemptReport(ctx, &yarnpb.GetApplicationAttemptReportRequest{ApplicationAttemptId: unknown})), yarn.ApplicationAttemptNotFound)
	assert.ErrorIs(t, rig.Err(client.GetApplicationReport(ctx, &yarnpb.GetApplicationReportRequest{})), yarn.ApplicationNotFound)
}

func TestChangingAnApplication(t *testing.T) {
	r, client := serve(t, rig.Options{Queues: `<queue name="b"/>`, Site: map[string]string{"yarn.cluster.max-application-priority": "10"}})
	ctx, app := t.Context(), r.Start()
	id := yarnconv.AppPB(app.ID)
	rig.Must(client.MoveApplicationAcrossQueues(ctx, &yarnpb.MoveApplicationAcrossQueuesRequest{ApplicationId: id, TargetQueue: new("b")}))
	rig.Must(client.UpdateApplicationPriority(ctx, &yarnpb.UpdateApplicationPriorityRequest{ApplicationId: id, ApplicationPriority: yarnconv.PriorityPB(4)}))
	expiry := model.FormatExpiry(r.Now().Add(time.Hour))
	rig.Must(client.UpdateApplicationTimeouts(ctx, &yarnpb.UpdateApplicationTimeoutsRequest{
		ApplicationId: id, ApplicationTimeouts: []*yarnpb.ApplicationUpdateTimeoutMap{{ExpireTime: &expiry}},
	}))
	got := report(t, client, app.ID)
	assert.Equal(t, "root.b", got.GetQueue())
	assert.EqualValues(t, 4, got.GetPriority().GetPriority())
	assert.Equal(t, expiry, got.GetAppTimeouts()[0].GetApplicationTimeout().GetExpireTime())
	assert.EqualValues(t, 3600, got.GetAppTimeouts()[0].GetApplicationTimeout().GetRemainingTime())
}

func TestListingHidesAndFilters(t *testing.T) {
	r, client := serve(t, rig.Options{
		Site:   map[string]string{"yarn.acl.enable": "true", "yarn.admin.acl": "olga"},
		Queues: `<queue name="root"><aclAdministerApps> </aclAdministerApps></queue>`,
	})
	hidden := r.Start()
	rig.Must(client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: r.Submission()}))
	for want, requests := range [][]*yarnpb.GetApplicationsRequest{
		{{Limit: new(int64(0))}, {Scope: new(yarnpb.ApplicationsRequestScope_OWN), Users: []string{"alice"}}, {StartEnd: new(int64(0))}},
		{{Scope: new(yarnpb.ApplicationsRequestScope_OWN)}, {Scope: new(yarnpb.ApplicationsRequestScope_VIEWABLE)},
			{ApplicationStates: []yarnpb.YarnApplicationState{yarnpb.YarnApplicationState_RUNNING}}},
		{{}, {Limit: new(int64(math.MaxInt64)), StartEnd: new(int64(math.MaxInt64)), FinishBegin: new(int64(0)), FinishEnd: new(int64(math.MaxInt64))}},
	} {
		for _, request := range requests {
			assert.Len(t, rig.Must(client.GetApplications(t.Context(), request)).GetApplications(), want, "%v", request)
		}
	}
	got := report(t, client, hidden.ID)
	assert.Equal(t, []string{"N/A", "N/A", "N/A"}, []string{got.GetHost(), got.GetTrackingUrl(), got.GetDiagnostics()})
	err := rig.Err(client.ForceKillApplication(t.Context(), &yarnpb.KillApplicationRequest{ApplicationId: got.GetApplicationId()}))
	assert.ErrorIs(t, err, rpc.YarnException)
	assert.ErrorContains(t, err, "User bob cannot perform operation MODIFY_APP")
}

func TestQueueInfo(t *testing.T) {
	r, client := serve(t, rig.Options{Queues: `<queue name="p"><queue name="a"><weight>3</weight><maxResources>4096 mb, 4 vcores</maxResources></queue></queue>`})
	r.Start(rig.InQueue("p.a"))
	get := func(req *yarnpb.GetQueueInfoRequest) *yarnpb.QueueInfo {
		return rig.Must(client.GetQueueInfo(t.Context(), req)).GetQueueInfo()
	}
	assert.Nil(t, get(&yarnpb.GetQueueInfoRequest{QueueName: new("nowhere")}))

	a := get(&yarnpb.GetQueueInfoRequest{QueueName: new("p.a"), IncludeApplications: new(true)})
	assert.Equal(t, "root.p.a", a.GetQueueName())
	assert.Equal(t, []float32{0.5, 0.25, 3}, []float32{a.GetCapacity(), a.GetCurrentCapacity(), a.GetWeight()})
	assert.EqualValues(t, 4, a.GetMaxResourceVcore())
	assert.EqualValues(t, 1, a.GetQueueStatistics().GetNumAppsRunning())
	assert.Len(t, a.GetApplications(), 1)
	assert.True(t, a.GetPreemptionDisabled(), "which the yarn command prints as enabled")

	root := &yarnpb.GetQueueInfoRequest{QueueName: new("root"), IncludeChildQueues: new(true)}
	assert.Empty(t, get(root).GetChildQueues()[0].GetChildQueues())
	root.Recursive = new(true)
	assert.Len(t, get(root).GetChildQueues()[0].GetChildQueues(), 1)
	rights := rig.Must(client.GetQueueUserAcls(t.Context(), &yarnpb.GetQueueUserAclsInfoRequest{})).GetQueueUserAcls()
	require.Len(t, rights, 3)
	assert.Len(t, rights[2].GetUserAcls(), 2)
}

func TestNodesAndLabels(t *testing.T) {
	r, client := serve(t, rig.Options{Site: map[string]string{"yarn.node-labels.enabled": "true"}})
	ctx := t.Context()
	r.Start()
	r.UnregisterNode(r.AddNode("n2", 4).ID())
	require.NoError(t, r.AddLabels("yarn", rig.Exclusive("gpu", "ssd")))
	require.NoError(t, r.AssignLabels("yarn", map[string][]string{"n1:1": {"gpu"}}, true))

	metrics := rig.Must(client.GetClusterMetrics(ctx, &yarnpb.GetClusterMetricsRequest{})).GetClusterMetrics()
	assert.Equal(t, []int32{1, 1, 1}, []int32{metrics.GetNumNodeManagers(), metrics.GetNumActiveNms(), metrics.GetNumShutdownNms()})
	assert.Len(t, rig.Must(client.GetClusterNodes(ctx, &yarnpb.GetClusterNodesRequest{})).GetNodeReports(), 2)
	running := rig.Must(client.GetClusterNodes(ctx, &yarnpb.GetClusterNodesRequest{NodeStates: []yarnpb.NodeState{yarnpb.NodeState_NS_RUNNING}})).GetNodeReports()
	require.Len(t, running, 1)
	assert.EqualValues(t, 1024, running[0].GetUsed().GetMemory())
	assert.Equal(t, []string{"gpu"}, running[0].GetNodeLabels())

	assert.Len(t, rig.Must(client.GetClusterNodeLabels(ctx, &yarnpb.GetClusterNodeLabelsRequest{})).GetNodeLabels(), 2)
	assert.Equal(t, "n1", rig.Must(client.GetNodeToLabels(ctx, &yarnpb.GetNodesToLabelsRequest{})).GetNodeToLabels()[0].GetNodeId().GetHost())
	assert.Len(t, rig.Must(client.GetLabelsToNodes(ctx, &yarnpb.GetLabelsToNodesRequest{})).GetLabelsToNodes(), 1)
	assert.Empty(t, rig.Must(client.GetLabelsToNodes(ctx, &yarnpb.GetLabelsToNodesRequest{NodeLabels: []string{"ssd"}})).GetLabelsToNodes())
}

func TestResourceTypes(t *testing.T) {
	_, client := serve(t, rig.Options{Site: map[string]string{"yarn.resource-types": "yarn.io/gpu"}})
	types := rig.Must(client.GetResourceTypeInfo(t.Context(), &yarnpb.GetAllResourceTypeInfoRequest{})).GetResourceTypeInfo()
	assert.Equal(t, "yarn.io/gpu", types[2].GetName())
	assert.ErrorIs(t, rig.Err(client.GetResourceProfiles(t.Context(), &yarnpb.GetAllResourceProfilesRequest{})), yarn.FeatureNotEnabled)
}
