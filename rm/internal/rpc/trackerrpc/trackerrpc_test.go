package trackerrpc_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/trackerrpc"
)

func serve(t *testing.T, r *rig.Rig, settings trackerrpc.Settings) yarn.TrackerClient {
	settings.HeartbeatInterval = 250 * time.Millisecond
	server := trackerrpc.NewServer(rig.Quiet(), trackerrpc.Options{
		Settings: settings, Cluster: r.Cluster, Issuer: r.Issuer,
		Rack: func(string) string { return "/r1" },
		Capacity: func(node string, reported resource.Vector) resource.Vector {
			if node == "localhost:2" {
				return rig.GB(2)
			}
			return reported
		},
	})
	return yarn.TrackerClient{Client: rig.Dial(t, rig.Serve(t, server), rpc.ClientOptions{User: "yarn"})}
}

func registration(port int32) *yarnpb.RegisterNodeManagerRequest {
	return &yarnpb.RegisterNodeManagerRequest{
		NodeId: yarnconv.NodePB("localhost", port), HttpPort: new(int32(8042)), NmVersion: new("3.3.6"),
		Resource: yarnconv.ResourcePB(resource.Standard(), rig.GB(8)),
	}
}

func heartbeat(responseID int32, containers ...*yarnpb.ContainerStatus) *yarnpb.NodeHeartbeatRequest {
	return &yarnpb.NodeHeartbeatRequest{NodeStatus: &yarnpb.NodeStatus{
		NodeId: yarnconv.NodePB("localhost", 1), ResponseId: &responseID, ContainersStatuses: containers,
	}}
}

func TestRegistration(t *testing.T) {
	r := rig.New(t, rig.Options{})
	client := serve(t, r, trackerrpc.Settings{})
	reply := rig.Must(client.RegisterNodeManager(t.Context(), registration(1)))
	require.NotNil(t, reply.NodeAction, "Java reads an absent action as null")
	assert.Equal(t, yarnpb.NodeAction_NORMAL, *reply.NodeAction)
	assert.Equal(t, r.Info().Started.UnixMilli(), reply.GetRmIdentifier())
	assert.Nil(t, reply.GetResource())
	node := rig.Must(r.Node("localhost:1"))
	assert.Equal(t, []string{"/r1", "localhost:8042", "3.3.6"}, []string{node.Rack, node.HTTPAddress, node.Version})
	assert.EqualValues(t, 2048, rig.Must(client.RegisterNodeManager(t.Context(), registration(2))).GetResource().GetMemory())

	r.SetHosts(hostrules.Rules{Exclude: map[string]hostrules.Entry{"127.0.0.1": {}}}, false, 0)
	assert.Equal(t, yarnpb.NodeAction_SHUTDOWN, rig.Must(client.NodeHeartbeat(t.Context(), heartbeat(0))).GetNodeAction())
	for cause, request := range map[string]*yarnpb.RegisterNodeManagerRequest{
		"exclude file": registration(1), "a host and a port": {},
		"is not a host name": {NodeId: yarnconv.NodePB(strings.Repeat("x", 256), 1)}, `"a/b" is not`: {NodeId: yarnconv.NodePB("a/b", 1)},
	} {
		reply = rig.Must(client.RegisterNodeManager(t.Context(), request))
		assert.Equal(t, yarnpb.NodeAction_SHUTDOWN, reply.GetNodeAction())
		assert.Contains(t, reply.GetDiagnosticsMessage(), cause)
	}
}

func TestARecoveredContainerHasTheLabelThatItsNodeReports(t *testing.T) {
	options := rig.Options{Site: map[string]string{"yarn.node-labels.enabled": "true"}}
	r := rig.New(t, options)
	r.AddLabelledNode("localhost", 8, model.LabelSpec{Name: "CORE"})
	call := rig.Ask(1)
	call.Asks = append(call.Asks, call.Asks[0])
	call.Asks[1].Label, call.Asks[1].Key.Priority = "CORE", 1
	granted := r.Start(rig.Unmanaged).Call(call).Granted
	require.Len(t, granted, 2)
	assert.ElementsMatch(t, []string{"", "CORE"}, []string{granted[0].Label, granted[1].Label})

	r.Restart(options)
	request := registration(1)
	for _, ct := range granted {
		request.ContainerStatuses = append(request.ContainerStatuses, &yarnpb.NMContainerStatus{
			ContainerId: yarnconv.ContainerPB(ct.ID), ContainerState: new(yarnpb.ContainerState_C_RUNNING),
			Resource: yarnconv.ResourcePB(resource.Standard(), ct.Size), NodeLabelExpression: &ct.Label,
		})
	}
	rig.Must(serve(t, r, trackerrpc.Settings{}).RegisterNodeManager(t.Context(), request))
	for _, ct := range granted {
		assert.Equal(t, ct.Label, rig.Must(r.ContainerStatus(rig.Owner, ct.ID)).Label)
	}
}

func TestMinimumVersion(t *testing.T) {
	client := serve(t, rig.New(t, rig.Options{}), trackerrpc.Settings{MinimumVersion: "3.4.0"})
	for version, admitted := range map[string]bool{
		"3.4": true, "3.10.1": true, "3.4.0-amzn-1": true, "3.4.1-SNAPSHOT": true, "3.4.0-SNAPSHOT": false, "3.3.6": false, "": false,
	} {
		request := registration(1)
		request.NmVersion = &version
		assert.Equal(t, admitted, rig.Must(client.RegisterNodeManager(t.Context(), request)).GetNodeAction() == yarnpb.NodeAction_NORMAL, version)
	}
}

func TestKeysAreSentOnlyWhenStale(t *testing.T) {
	r := rig.New(t, rig.Options{})
	client := serve(t, r, trackerrpc.Settings{})
	amRegistration := rig.Must(client.RegisterNodeManager(t.Context(), registration(1)))
	beat := func(id int32) *yarnpb.NodeHeartbeatResponse {
		request := heartbeat(id)
		request.LastKnownContainerTokenMasterKey, request.LastKnownNmTokenMasterKey = amRegistration.GetContainerTokenMasterKey(), amRegistration.GetNmTokenMasterKey()
		return rig.Must(client.NodeHeartbeat(t.Context(), request))
	}
	reply := beat(0)
	assert.EqualValues(t, 250, reply.GetNextHeartBeatInterval())
	assert.Nil(t, reply.GetContainerTokenMasterKey())
	assert.Nil(t, reply.GetNmTokenMasterKey())

	r.Issuer.Advance(r.Now().Add(24 * time.Hour))
	reply = beat(1)
	assert.Equal(t, r.Issuer.ContainerKeys.Keys().Next.GetBytes(), reply.GetContainerTokenMasterKey().GetBytes())
	assert.Equal(t, r.Issuer.NodeKeys.Keys().Next.GetBytes(), reply.GetNmTokenMasterKey().GetBytes())
}

func TestHeartbeatCarriesReportsAndOrders(t *testing.T) {
	r, ctx := rig.New(t, rig.Options{Site: map[string]string{"yarn.log-aggregation-enable": "true"}}), t.Context()
	client := serve(t, r, trackerrpc.Settings{})
	rig.Must(client.RegisterNodeManager(ctx, registration(1)))
	rig.Must(client.NodeHeartbeat(ctx, heartbeat(0)))
	app := r.Start(rig.Unmanaged)
	tasks := app.Call(rig.Ask(2)).Granted
	running := &yarnpb.ContainerStatus{ContainerId: yarnconv.ContainerPB(tasks[0].ID), State: new(yarnpb.ContainerState_C_RUNNING)}
	request := heartbeat(1, running, &yarnpb.ContainerStatus{
		ContainerId: yarnconv.ContainerPB(tasks[1].ID), State: new(yarnpb.ContainerState_C_COMPLETE), ExitStatus: new(int32(3)), Diagnostics: new("oops"),
	})
	request.NodeStatus.NodeUtilization = &yarnpb.ResourceUtilization{Pmem: new(int32(512)), Cpu: new(float32(math.NaN()))}
	rig.Must(client.NodeHeartbeat(ctx, request))
	assert.Equal(t, []cluster.Completion{{ID: tasks[1].ID, Exit: 3, Diagnostics: "oops"}}, app.Poll().Completed)
	assert.Equal(t, resource.Of(512, 0), r.Metrics().Utilized)

	app.Succeed()
	require.NoError(t, r.ResizeNode("yarn", "localhost:1", rig.GB(4), -1))
	request = heartbeat(2, running)
	request.LogAggregationReportsForApps = []*yarnpb.LogAggregationReport{{ApplicationId: yarnconv.AppPB(app.ID), LogAggregationStatus: new(yarnpb.LogAggregationStatus_LOG_SUCCEEDED)}}
	reply := rig.Must(client.NodeHeartbeat(ctx, request))
	assert.Equal(t, tasks[0].ID, yarnconv.Container(reply.GetContainersToCleanup()[0]))
	assert.Equal(t, tasks[1].ID, yarnconv.Container(reply.GetContainersToBeRemovedFromNm()[0]))
	assert.Equal(t, app.ID, yarnconv.App(reply.GetApplicationsToCleanup()[0]))
	assert.EqualValues(t, 4096, reply.GetResource().GetMemory())
	assert.Equal(t, model.LogSucceeded, app.View().LogAggregation)

	rig.Must(client.UnRegisterNodeManager(ctx, &yarnpb.UnRegisterNodeManagerRequest{NodeId: yarnconv.NodePB("localhost", 1)}))
	assert.Equal(t, yarnpb.NodeAction_RESYNC, rig.Must(client.NodeHeartbeat(ctx, heartbeat(3))).GetNodeAction())
}
