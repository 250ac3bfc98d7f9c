package rm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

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
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/requests"
)

func TestEachTermTakesOverFromTheLast(t *testing.T) {
	props := map[string]string{"fairisle.state-dir": t.TempDir()}
	for _, port := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
		props["yarn.resourcemanager."+port+"address"] = "127.0.0.1:0"
	}
	ctx := t.Context()
	r := rig.Must(Start(ctx, siteconf.FromMap(props), hclog.NewNullLogger()))
	defer r.Close()
	user := rpc.ClientOptions{User: "alice"}
	admin := yarn.AdminClient{Client: rig.Dial(t, r.Addresses().Admin, user)}

	for earlier := range 3 {
		client := yarn.ApplicationClient{Client: rig.Dial(t, r.Addresses().Client, user)}
		assert.Len(t, rig.Must(client.GetApplications(ctx, &yarnpb.GetApplicationsRequest{})).GetApplications(), earlier)
		id := rig.Must(client.GetNewApplication(ctx, &yarnpb.GetNewApplicationRequest{})).GetApplicationId()
		rig.Must(client.SubmitApplication(ctx, &yarnpb.SubmitApplicationRequest{
			ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{ApplicationId: id, UnmanagedAm: new(true)},
		}))
		rig.Must(admin.RefreshQueues(ctx, &yarnpb.RefreshQueuesRequest{}))

		require.NoError(t, r.terms.endTerm())
		assert.ErrorIs(t, rig.Err(admin.RefreshQueues(ctx, &yarnpb.RefreshQueuesRequest{})), rpc.Standby)
		require.NoError(t, r.terms.beginTerm(ctx, rig.Must(r.terms.openStore())))
	}
}

func TestATakeoverKeepsWhatARefreshHasChanged(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	props := map[string]string{"fairisle.state-dir": t.TempDir(), "yarn.acl.enable": "true", "yarn.admin.acl": "ann"}
	for _, port := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
		props["yarn.resourcemanager."+port+"address"] = "127.0.0.1:0"
	}
	set := func(maxMB, maxPriority string) {
		props["yarn.scheduler.maximum-allocation-mb"], props["yarn.cluster.max-application-priority"] = maxMB, maxPriority
		require.NoError(t, siteconf.WriteFile(filepath.Join(dir, "yarn-site.xml"), props))
	}
	set("2048", "1")
	allocations := filepath.Join(dir, "fair-scheduler.xml")
	require.NoError(t, os.WriteFile(allocations, []byte(`<allocations><queue name="declared"/></allocations>`), 0o600))
	r := rig.Must(Start(ctx, rig.Must(siteconf.Load(dir)), hclog.NewNullLogger()))
	defer r.Close()
	takeOver := func() *cluster.Cluster {
		require.NoError(t, r.terms.endTerm())
		require.NoError(t, r.terms.beginTerm(ctx, rig.Must(r.terms.openStore())))
		return r.terms.term.Load().cluster
	}

	props["yarn.admin.acl"] = "bob"
	set("16384", "9")
	c := r.terms.term.Load().cluster
	require.NoError(t, errors.Join(r.terms.site.RefreshQueues(c), r.terms.site.RefreshMaxPriority(c), r.terms.site.RefreshAdmins(c)))
	id := c.Clients().NewApp()
	require.NoError(t, c.Clients().Submit("alice", requests.Submission(resource.Standard(), &yarnpb.ApplicationSubmissionContext{
		ApplicationId: yarnconv.AppPB(id), Priority: yarnconv.PriorityPB(7), AmContainerSpec: &yarnpb.ContainerLaunchContext{},
		Resource: &yarnpb.Resource{Memory: new(int64(12288)), VirtualCores: new(int32(1))},
	})))
	assertInForce := func(c *cluster.Cluster, maxMB int64) {
		t.Helper()
		assert.Equal(t, maxMB, c.View().MaxAllocation()[resource.Memory])
		app := rig.Must(c.View().App("alice", id))
		assert.Equal(t, model.AppAccepted, app.State, app.Diagnostics)
		assert.EqualValues(t, 7, app.Priority)
		_, declared := c.View().Queue("declared")
		assert.True(t, declared)
		assert.NoError(t, c.View().MayAdminister("bob"))
		assert.Error(t, c.View().MayAdminister("ann"))
	}
	assertInForce(takeOver(), 16384)

	// A standby is never told to refresh.
	set("32768", "9")
	assertInForce(takeOver(), 32768)

	set("lots", "high")
	require.NoError(t, os.Remove(allocations))
	assertInForce(takeOver(), 32768)
}
