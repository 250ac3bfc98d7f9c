package rm_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestManagedAMIsLaunchedWithWhatItNeeds(t *testing.T) {
	d, ctx := start(t, nil, nil), t.Context()
	node := d.node()
	submitted := credentials.Credentials{Secrets: map[string][]byte{"shuffle": []byte("secret")}}
	app := rig.Must(d.Start(ctx, play.AppSpec{AM: gb(1), Paused: true, Edit: func(s *yarnpb.ApplicationSubmissionContext) {
		s.AmContainerSpec.Tokens = submitted.Bytes()
		s.AmContainerSpec.Environment = []*yarnpb.StringStringMap{{Key: new("APP_SUBMIT_TIME_ENV"), Value: new("stale")}}
	}}))

	launch := app.Launch().Context
	given := rig.Must(credentials.Parse(launch.GetTokens()))
	assert.Equal(t, submitted.Secrets, given.Secrets)
	assert.Equal(t, token.KindAMRM, given.Tokens[""].GetKind())
	require.Len(t, launch.GetEnvironment(), 2)
	assert.Equal(t, fmt.Sprint(rig.Must(app.Report(ctx)).GetSubmitTime()), launch.GetEnvironment()[0].GetValue())
	assert.Equal(t, "/proxy/"+app.ID.String(), launch.GetEnvironment()[1].GetValue())

	app.Ask(play.Ask{Priority: 20, RequestID: 7, Size: gb(2), Count: 3})
	reply := rig.Must(app.Allocate(ctx))
	require.Len(t, reply.GetAllocatedContainers(), 3, "in the reply to the call that asked")
	assert.EqualValues(t, 20, reply.GetAllocatedContainers()[0].GetPriority().GetPriority())
	assert.EqualValues(t, 7, reply.GetAllocatedContainers()[0].GetAllocationRequestId())
	assert.Len(t, reply.GetNmTokens(), 1)
	assert.EqualValues(t, 1024, reply.GetLimit().GetMemory())
	assert.NotNil(t, reply.GetApplicationPriority())

	require.NoError(t, app.Finish(ctx))
	d.await("the node to be emptied", func() bool { return len(node.Running()) == 0 })
	report := rig.Must(app.Report(ctx))
	assert.Equal(t, yarnpb.YarnApplicationState_FINISHED, report.GetYarnApplicationState())
	assert.Equal(t, yarnpb.FinalApplicationStatus_APP_SUCCEEDED, report.GetFinalApplicationStatus())
}

func TestAMPortGivesHadoopsExceptions(t *testing.T) {
	d, ctx := start(t, nil, nil), t.Context()
	app := rig.Must(d.Submit(ctx, play.AppSpec{}))
	ticket := rig.Must(app.Report(ctx)).GetAmRmToken()
	otherUser := rig.Must(d.ClientAs("mallory").GetApplicationReport(ctx, &yarnpb.GetApplicationReportRequest{ApplicationId: yarnconv.AppPB(app.ID)}))
	assert.Nil(t, otherUser.GetApplicationReport().GetAmRmToken())
	dial := func(ticket *yarnpb.Token) yarn.AMClient {
		return yarn.AMClient{Client: rig.Dial(t, d.Addresses().Scheduler, rpc.ClientOptions{User: "u", Token: ticket})}
	}
	am := dial(ticket)
	allocate := func(req *yarnpb.AllocateRequest) error { return rig.Err(am.Allocate(ctx, req)) }
	register := func() error {
		return rig.Err(am.RegisterApplicationMaster(ctx, &yarnpb.RegisterApplicationMasterRequest{}))
	}

	assert.ErrorIs(t, allocate(&yarnpb.AllocateRequest{}), yarn.ApplicationMasterNotRegistered)
	require.NoError(t, register())
	assert.ErrorIs(t, register(), yarn.InvalidApplicationMasterRequest)
	for class, req := range map[rpc.Class]*yarnpb.AllocateRequest{
		yarn.InvalidApplicationMasterRequest: {ResponseId: new(int32(9))},
		yarn.InvalidResourceBlacklistRequest: {BlacklistRequest: &yarnpb.ResourceBlacklistRequest{BlacklistAdditions: []string{"*"}}},
		yarn.InvalidContainerRelease:         {Release: []*yarnpb.ContainerId{{}}},
		rpc.YarnException:                    {SchedulingRequests: []*yarnpb.SchedulingRequest{{}}},
		yarn.InvalidResourceRequest: {Ask: []*yarnpb.ResourceRequest{
			{ResourceName: new("*"), NumContainers: new(int32(1)), Capability: yarnconv.ResourcePB(resource.Standard(), gb(99))},
		}},
	} {
		assert.ErrorIs(t, allocate(req), class)
	}

	forged := proto.CloneOf(ticket)
	forged.Password[0]++
	assert.ErrorIs(t, rig.Err(dial(forged).Allocate(ctx, &yarnpb.AllocateRequest{})), rpc.InvalidToken)
	require.NoError(t, app.Kill(ctx))
	assert.ErrorIs(t, allocate(&yarnpb.AllocateRequest{}), yarn.ApplicationAttemptNotFound)
	assert.ErrorIs(t, rig.Err(dial(ticket).Allocate(ctx, &yarnpb.AllocateRequest{})), rpc.InvalidToken)
}

func TestPreemptionReachesAMsAndNodes(t *testing.T) {
	d := start(t,
		props{"yarn.scheduler.fair.preemption": "true", "yarn.scheduler.fair.waitTimeBeforeKill": "0", "yarn.scheduler.fair.update-interval-ms": "10"},
		props{"fair-scheduler.xml": `<allocations><defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout></allocations>`})
	d.node()
	hog := d.run(play.AppSpec{Queue: "a"}, 8)
	d.run(play.AppSpec{Queue: "b"}, 2)
	d.await("the victims to be reported", func() bool { return len(hog.State().Preempted()) == 2 })
}
