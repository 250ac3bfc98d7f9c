package adminrpc_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/adminrpc"
)

type props = map[string]string

type fixture struct {
	*rig.Rig
	yarn.AdminClient
	t            *testing.T
	dir, address string
}

// serve starts with olga as the administrator, and calls as her.
func serve(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), Rig: rig.New(t, rig.Options{Site: props{"yarn.admin.acl": "olga", "yarn.node-labels.enabled": "true"}})}
	site, err := reload.Load(rig.Must(siteconf.Load(f.dir)), resource.Standard(), nil, func(string, error) {}, hclog.NewNullLogger())
	require.NoError(t, err)
	options := rig.Quiet()
	options.Authorize = site.Authorize
	f.address = rig.Serve(t, adminrpc.NewServer(options, func() (*cluster.Cluster, error) { return f.Cluster, nil }, site))
	f.AdminClient = f.as(rpc.ClientOptions{User: "olga"})
	return f
}

func (f *fixture) as(options rpc.ClientOptions) yarn.AdminClient {
	return yarn.AdminClient{Client: rig.Dial(f.t, f.address, options)}
}

func (f *fixture) set(file string, p props) {
	require.NoError(f.t, siteconf.WriteFile(filepath.Join(f.dir, file), p))
}

func (f *fixture) write(file, text string) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, file), []byte(text), 0o600))
}

func TestRefreshQueuesTellsTheCallerTheLine(t *testing.T) {
	f := serve(t)
	f.write("fair-scheduler.xml", "<allocations>\n\n<queue name='a'><weight>x</weight></queue></allocations>")
	err := rig.Err(f.RefreshQueues(t.Context(), &yarnpb.RefreshQueuesRequest{}))
	assert.ErrorIs(t, err, rpc.YarnException)
	assert.ErrorContains(t, err, "fair-scheduler.xml:3: error")
}

func TestRefreshingWhoIsWho(t *testing.T) {
	f, ctx := serve(t), t.Context()
	refreshAs := func(options rpc.ClientOptions) error {
		return rig.Err(f.as(options).RefreshQueues(ctx, &yarnpb.RefreshQueuesRequest{}))
	}
	bob, proxied := rpc.ClientOptions{User: "bob"}, rpc.ClientOptions{User: "bob", RealUser: "hive"}
	f.set("yarn-site.xml", props{
		"yarn.admin.acl": "olga ops", "hadoop.user.group.static.mapping.overrides": "bob=ops,staff",
		"hadoop.proxyuser.hive.groups": "staff", "hadoop.proxyuser.hive.hosts": "127.0.0.1",
	})
	rig.Must(f.RefreshUserToGroupsMappings(ctx, &yarnpb.RefreshUserToGroupsMappingsRequest{}))
	assert.Equal(t, []string{"ops", "staff"}, rig.Must(f.as(bob).GetGroupsForUser(ctx, &yarnpb.GetGroupsForUserRequest{User: new("bob")})).GetGroups())
	assert.ErrorContains(t, refreshAs(bob), "not an administrator")

	f.set("yarn-site.xml", props{"yarn.admin.acl": "olga,bob", "hadoop.proxyuser.hive.groups": "staff", "hadoop.proxyuser.hive.hosts": "127.0.0.1"})
	rig.Must(f.RefreshAdminAcls(ctx, &yarnpb.RefreshAdminAclsRequest{}))
	assert.NoError(t, refreshAs(bob))
	assert.ErrorIs(t, refreshAs(proxied), rpc.AccessControl)
	rig.Must(f.RefreshSuperUserGroupsConfiguration(ctx, &yarnpb.RefreshSuperUserGroupsConfigurationRequest{}))
	assert.NoError(t, refreshAs(proxied))
}

func TestRefreshMaxPriority(t *testing.T) {
	f := serve(t)
	refresh := func(value string) error {
		f.set("yarn-site.xml", props{"yarn.cluster.max-application-priority": value})
		return rig.Err(f.RefreshClusterMaxPriority(t.Context(), &yarnpb.RefreshClusterMaxPriorityRequest{}))
	}
	require.NoError(t, refresh("5"))
	assert.ErrorContains(t, refresh("high"), "yarn-site.xml")
	assert.EqualValues(t, 5, f.Metrics().MaxPriority)
}

func TestRefreshNodes(t *testing.T) {
	f, ctx := serve(t), t.Context()
	f.AddNode("n1", 1)
	f.AddNode("n2", 1)
	f.Start(rig.Unmanaged).Run(2)
	refresh := func(kind yarnpb.RefreshNodesRequest_DecommissionType, timeout *int32) error {
		return rig.Err(f.RefreshNodes(ctx, &yarnpb.RefreshNodesRequest{DecommissionType: &kind, DecommissionTimeout: timeout}))
	}
	timeouts := func() []time.Duration {
		return []time.Duration{rig.Must(f.Node("n1:1")).DrainTimeout, rig.Must(f.Node("n2:1")).DrainTimeout}
	}
	f.set("yarn-site.xml", props{"yarn.resourcemanager.nodes.exclude-path": "exclude.xml"})
	assert.ErrorContains(t, refresh(yarnpb.RefreshNodesRequest_NORMAL, nil), "exclude.xml")

	f.write("exclude.xml", "<hosts><host><name>n1</name><timeout>7</timeout></host><host><name>n2</name></host></hosts>")
	require.NoError(t, refresh(yarnpb.RefreshNodesRequest_GRACEFUL, nil))
	assert.Equal(t, []time.Duration{7 * time.Second, time.Hour}, timeouts())
	require.NoError(t, refresh(yarnpb.RefreshNodesRequest_GRACEFUL, new(int32(60))))
	assert.Equal(t, []time.Duration{7 * time.Second, time.Minute}, timeouts())
	assert.Len(t, rig.Must(f.CheckForDecommissioningNodes(ctx, &yarnpb.CheckForDecommissioningNodesRequest{})).GetDecommissioningNodes(), 2)

	require.NoError(t, refresh(yarnpb.RefreshNodesRequest_FORCEFUL, nil))
	assert.Len(t, f.Nodes(model.NodeDecommissioned), 2)
}

func TestResizingNodes(t *testing.T) {
	f, ctx := serve(t), t.Context()
	f.AddNode("n1", 8)
	app := f.Start(rig.Unmanaged)
	app.Run(4)
	rig.Must(f.UpdateNodeResource(ctx, &yarnpb.UpdateNodeResourceRequest{NodeResourceMap: []*yarnpb.NodeResourceMap{{
		NodeId: yarnconv.NodePB("n1", 1), ResourceOption: &yarnpb.ResourceOption{Resource: yarnconv.ResourcePB(resource.Standard(), rig.GB(2))},
	}}}))
	f.Pass(30 * time.Second)
	assert.Equal(t, rig.GB(2), f.Metrics().Capacity)
	assert.Empty(t, app.Poll().Completed, "without a timeout nothing is killed")

	refresh := func(memory string) error {
		f.set("dynamic-resources.xml", props{"yarn.resource.dynamic.nodes": "n1:1,n9:1", "yarn.resource.dynamic.n1:1.memory": memory})
		return rig.Err(f.RefreshNodesResources(ctx, &yarnpb.RefreshNodesResourcesRequest{}))
	}
	assert.ErrorContains(t, refresh("-1"), "n1:1.memory")
	require.NoError(t, refresh("16384"))
	assert.Equal(t, resource.Of(16384, 8), f.Metrics().Capacity)
}

func TestLabelCalls(t *testing.T) {
	f, ctx := serve(t), t.Context()
	add := func(exclusive bool) error {
		return rig.Err(f.AddToClusterNodeLabels(ctx, &yarnpb.AddToClusterNodeLabelsRequest{
			DeprecatedNodeLabels: []string{"gpu"}, NodeLabels: []*yarnpb.NodeLabel{{Name: new("gpu"), IsExclusive: &exclusive}},
		}))
	}
	require.NoError(t, add(false))
	require.NoError(t, add(false))
	assert.False(t, f.LabelSpec("gpu").Exclusive)
	assert.ErrorContains(t, add(true), "cannot be modified")
	rig.Must(f.ReplaceLabelsOnNodes(ctx, &yarnpb.ReplaceLabelsOnNodeRequest{NodeToLabels: []*yarnpb.NodeIdToLabels{{NodeId: yarnconv.NodePB("n1", 0), NodeLabels: []string{"gpu"}}}}))
	assert.Equal(t, map[string]string{"n1:0": "gpu"}, f.NodeLabels())
	rig.Must(f.RemoveFromClusterNodeLabels(ctx, &yarnpb.RemoveFromClusterNodeLabelsRequest{NodeLabels: []string{"gpu"}}))
	assert.Empty(t, f.Labels())

	rig.Must(f.AddToClusterNodeLabels(ctx, &yarnpb.AddToClusterNodeLabelsRequest{DeprecatedNodeLabels: []string{"old"}}))
	rig.Must(f.AddToClusterNodeLabels(ctx, &yarnpb.AddToClusterNodeLabelsRequest{NodeLabels: []*yarnpb.NodeLabel{{Name: new("plain")}}}))
	require.Len(t, f.Labels(), 2)
	for _, label := range f.Labels() {
		assert.True(t, label.Exclusive, label.Name)
	}
}
