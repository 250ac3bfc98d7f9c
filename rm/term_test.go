package rm

import (
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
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

		require.NoError(t, r.endTerm())
		assert.ErrorIs(t, rig.Err(admin.RefreshQueues(ctx, &yarnpb.RefreshQueuesRequest{})), rpc.Standby)
		require.NoError(t, r.beginTerm(ctx, rig.Must(r.openStore())))
	}
}
