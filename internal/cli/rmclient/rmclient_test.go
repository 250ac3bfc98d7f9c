package rmclient

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	client, err := New(siteconf.FromMap(map[string]string{keys.RMAddress.Name(): address, keys.RMAdminAddress.Name(): address, keys.RMSchedulerAddress.Name(): address, "yarn.resourcemanager.webapp.address": address}))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestQueuesAreFlattenedAndParentsCountTheirLeavesApplications(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"scheduler": {"schedulerInfo": {"rootQueue": {"queueName": "root", "childQueues": {"queue": [
			{"queueName": "root.z", "numActiveApps": 1, "usedResources": {"memory": 1024, "vCores": 2, "resourceInformations":
				{"resourceInformation": [{"name": "memory-mb", "value": 1024}, {"name": "yarn.io/gpu", "value": 3}]}}},
			{"queueName": "root.p", "childQueues": {"queue": [{"queueName": "root.p.x", "numActiveApps": 2, "numPendingApps": 5}]}}]}}}}}`)
	})
	queues, err := client.Queues(t.Context())
	require.NoError(t, err)
	require.Len(t, queues, 4)
	for i, want := range []struct {
		name            string
		active, pending int
	}{{"root", 3, 5}, {"root.p", 2, 5}, {"root.p.x", 2, 5}, {"root.z", 1, 0}} {
		assert.Equal(t, want.name, queues[i].Name)
		assert.Equal(t, [2]int{want.active, want.pending}, [2]int{queues[i].ActiveApps, queues[i].PendingApps}, want.name)
	}
	assert.Equal(t, restapi.Resources{"memory": 1024, "vCores": 2, "yarn.io/gpu": 3}, queues[3].Used)
}

func TestCallsNameTheUserAndRefusalsTheirCause(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "a&b")
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "DELETE /ws/v1/fairisle/apps/application_1_0002/gang/exec?count=3&user.name=a%26b", r.Method+" "+r.RequestURI)
		http.Error(w, `{"RemoteException": {"message": "not yours"}}`, http.StatusForbidden)
	})
	_, err := client.Withdraw(t.Context(), yarnid.App{Cluster: 1, Seq: 2}, "exec", 3)
	assert.EqualError(t, err, "not yours")
}

func TestHadoopsPlaceholdersDoNotReachTheJSON(t *testing.T) {
	body, err := json.Marshal(appOf(&yarnpb.ApplicationReport{
		Progress: new(float32(math.NaN())),
		AppResourceUsage: &yarnpb.ApplicationResourceUsageReport{
			NumUsedContainers: new(int32(-1)), UsedResources: &yarnpb.Resource{Memory: new(int64(-1)), VirtualCores: new(int32(-1))},
		},
		AmRmToken: &yarnpb.Token{Password: []byte("secret")},
	}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"id": "application_0_0000", "name": "", "type": "", "user": "", "queue": "", "state": "NEW", "finalStatus": "UNDEFINED",
		"progress": 0, "containers": 0, "used": {"memory": 0, "vCores": 0}, "started": 0, "finished": 0, "tags": [], "diagnostics": ""}`, string(body))
}
