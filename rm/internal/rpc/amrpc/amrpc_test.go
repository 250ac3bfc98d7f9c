package amrpc_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/rpc/amrpc"
)

// registered returns a client of an unmanaged AM that has registered.
func registered(t *testing.T, r *rig.Rig) (yarn.AMClient, *rig.App) {
	app := r.Accept(rig.Unmanaged)
	options := rig.Quiet()
	options.Budget = inflight.New(256 << 20)
	address := rig.Serve(t, amrpc.NewServer(options, r.Cluster, r.Issuer))
	client := yarn.AMClient{Client: rig.Dial(t, address, rpc.ClientOptions{Token: r.Issuer.AMRM(app.Attempt)})}
	amRegistration := rig.Must(client.RegisterApplicationMaster(t.Context(), &yarnpb.RegisterApplicationMasterRequest{}))
	assert.Equal(t, "root.default", amRegistration.GetQueue())
	assert.EqualValues(t, 8192, amRegistration.GetMaximumCapability().GetMemory())
	return client, app
}

func ask(responseID int32, size *yarnpb.Resource) *yarnpb.AllocateRequest {
	return &yarnpb.AllocateRequest{ResponseId: &responseID, Ask: []*yarnpb.ResourceRequest{
		{ResourceName: new("*"), NumContainers: new(int32(1)), Capability: size},
	}}
}

func size(gigabytes int64) *yarnpb.Resource {
	return yarnconv.ResourcePB(resource.Standard(), rig.GB(gigabytes))
}

func TestRolledKeysReachTheAM(t *testing.T) {
	r := rig.New(t, rig.Options{Site: map[string]string{
		"yarn.am.liveness-monitor.expiry-interval-ms": "1000000000", "yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs": "2000000",
	}})
	client, app := registered(t, r)
	r.AddNode("n1", 8)
	reply := rig.Must(client.Allocate(t.Context(), ask(0, size(1))))
	assert.Nil(t, reply.GetAmRmToken())
	first := rig.Must(token.ParseNM(reply.GetNmTokens()[0].GetToken().GetIdentifier()))

	r.Issuer.Advance(r.Now().Add(600 * time.Hour))
	r.Issuer.Advance(r.Now().Add(601 * time.Hour))
	reply = rig.Must(client.Allocate(t.Context(), ask(1, size(1))))
	second := rig.Must(token.ParseNM(reply.GetNmTokens()[0].GetToken().GetIdentifier()))
	assert.NotEqual(t, first.GetKeyId(), second.GetKeyId())
	rolled := rig.Must(token.ParseAMRM(reply.GetAmRmToken().GetIdentifier()))
	assert.Equal(t, app.Attempt, yarnconv.Attempt(rolled.GetAppAttemptId()))
	assert.Equal(t, r.Issuer.AMRMKeys.Newest().GetKeyId(), rolled.GetKeyId())
}

func TestUpdatesAndChangedNodes(t *testing.T) {
	r := rig.New(t, rig.Options{})
	client, _ := registered(t, r)
	r.AddNode("n1", 8)
	reply := rig.Must(client.Allocate(t.Context(), ask(0, size(1))))
	assert.Equal(t, yarnpb.NodeUpdateType_NODE_USABLE, reply.GetUpdatedNodes()[0].GetNodeUpdateType())
	update := func(kind yarnpb.ContainerUpdateType) *yarnpb.UpdateContainerRequest {
		return &yarnpb.UpdateContainerRequest{ContainerId: reply.GetAllocatedContainers()[0].GetId(), ContainerVersion: new(int32(0)), UpdateType: &kind, Capability: size(2)}
	}
	reply = rig.Must(client.Allocate(t.Context(), &yarnpb.AllocateRequest{ResponseId: new(int32(1)), UpdateRequests: []*yarnpb.UpdateContainerRequest{
		update(yarnpb.ContainerUpdateType_DEMOTE_EXECUTION_TYPE), update(yarnpb.ContainerUpdateType_INCREASE_RESOURCE),
	}}))
	assert.Equal(t, yarnpb.ContainerUpdateType_DEMOTE_EXECUTION_TYPE, reply.GetUpdateErrors()[0].GetUpdateRequest().GetUpdateType())
	grown := rig.Must(token.ParseContainer(reply.GetUpdatedContainers()[0].GetContainer().GetContainerToken().GetIdentifier()))
	assert.EqualValues(t, 2048, grown.GetResource().GetMemory())
	assert.EqualValues(t, 1, grown.GetVersion())

	r.SetHosts(hostrules.Rules{Exclude: map[string]hostrules.Entry{"n1": {}}}, true, time.Minute)
	draining := rig.Must(client.Allocate(t.Context(), &yarnpb.AllocateRequest{ResponseId: new(int32(2))})).GetUpdatedNodes()[0]
	assert.Equal(t, yarnpb.NodeUpdateType_NODE_DECOMMISSIONING, draining.GetNodeUpdateType())
	assert.EqualValues(t, 60, draining.GetDecommissioningTimeout())
}

func TestAskForAResourceThatTheClusterLacksIsRefused(t *testing.T) {
	client, _ := registered(t, rig.New(t, rig.Options{}))
	withGPU := yarnconv.ResourcePB(append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"}), resource.Vector{1024, 1, 1})
	err := rig.Err(client.Allocate(t.Context(), ask(0, withGPU)))
	assert.ErrorIs(t, err, yarn.InvalidResourceRequest)
	assert.ErrorContains(t, err, "yarn.io/gpu")
}

func TestAnAllocateOfEmptyEntriesIsRefusedUndecodedAndTheLargestRealOneIsNot(t *testing.T) {
	client, _ := registered(t, rig.New(t, rig.Options{}))
	const many = 3 << 20
	for name, request := range map[string]*yarnpb.AllocateRequest{
		"asks":  {Ask: slices.Repeat([]*yarnpb.ResourceRequest{{}}, many)},
		"names": {BlacklistRequest: &yarnpb.ResourceBlacklistRequest{BlacklistRemovals: make([]string, many)}},
	} {
		_, err := client.Allocate(t.Context(), request)
		assert.ErrorContains(t, err, keys.BytesInFlight.Name(), name)
		assert.ErrorContains(t, err, "entries counts as 16 bytes", name)
	}
	row := ask(0, size(1)).Ask[0]
	row.Priority, row.ExecutionTypeRequest = &yarnpb.Priority{}, &yarnpb.ExecutionTypeRequest{}
	_, err := client.Allocate(t.Context(), &yarnpb.AllocateRequest{Ask: slices.Repeat([]*yarnpb.ResourceRequest{row}, 200_000)})
	assert.NoError(t, err)
}

func TestAnAMIsToldWhetherVCoresAreScheduled(t *testing.T) {
	for calculator, types := range map[string]int{"Default": 1, "Dominant": 2} {
		r := rig.New(t, rig.Options{Capacity: map[string]string{
			"root.queues": "default", "root.default.capacity": "100", "resource-calculator": "org.apache.hadoop.yarn.util.resource." + calculator + "ResourceCalculator",
		}})
		app := r.Accept(rig.Unmanaged)
		address := rig.Serve(t, amrpc.NewServer(rig.Quiet(), r.Cluster, r.Issuer))
		client := yarn.AMClient{Client: rig.Dial(t, address, rpc.ClientOptions{Token: r.Issuer.AMRM(app.Attempt)})}
		assert.Len(t, rig.Must(client.RegisterApplicationMaster(t.Context(), &yarnpb.RegisterApplicationMasterRequest{})).GetSchedulerResourceTypes(), types)
	}
}
