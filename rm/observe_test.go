package rm_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
)

// fetch returns the body of the web port's reply.
func (d *daemon) fetch(method, path, body string) string {
	request := rig.Must(http.NewRequest(method, "http://"+d.Addresses().Web+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	defer reply.Body.Close()
	return string(rig.Must(io.ReadAll(reply.Body)))
}

// audited waits for the audit log to have n entries, and returns each as a phrase.
func (d *daemon) audited(n int) (entries []string) {
	var text string
	d.await("audit entries", func() bool {
		text = string(rig.Must(os.ReadFile(filepath.Join(d.dir, "audit.log"))))
		return strings.Count(text, "\n") >= n
	})
	for line := range strings.Lines(text) {
		var e map[string]string
		assert.NoError(d.t, json.Unmarshal([]byte(line), &e))
		phrase := strings.Join([]string{e["via"], e["realUser"], e["user"], e["@message"], filepath.Base("/" + e["target"]), e["detail"], e["outcome"]}, " ")
		entries = append(entries, strings.Join(strings.Fields(phrase), " "))
		assert.Equal(d.t, e["outcome"] == "refused", e["cause"] != "", line)
	}
	return entries
}

func TestChangesAndRefusalsAreAuditedHoweverTheyCome(t *testing.T) {
	d := start(t, props{"fairisle.audit-log.file": "audit.log", "yarn.acl.enable": "true", "yarn.admin.acl": "boss"},
		props{"fair-scheduler.xml": `<allocations><queue name="root"><aclAdministerApps>boss</aclAdministerApps><queue name="default"/><queue name="other"/></queue></allocations>`})
	app := rig.Must(d.Start(t.Context(), play.AppSpec{User: "ann", Name: "etl", Queue: "default"})).ID
	as := func(address string, who rpc.ClientOptions) *rpc.Client { return rig.Dial(t, address, who) }
	client, admin := d.Addresses().Client, d.Addresses().Admin

	kill := &yarnpb.KillApplicationRequest{ApplicationId: yarnconv.AppPB(app)}
	assert.Error(t, rig.Err(rpc.Call(t.Context(), as(client, rpc.ClientOptions{User: "eve"}), yarn.ClientForceKillApplication, kill)))
	assert.Error(t, rig.Err(rpc.Call(t.Context(), as(client, rpc.ClientOptions{User: "ann", RealUser: "eve"}), yarn.ClientForceKillApplication, kill)))
	assert.Error(t, rig.Err(rpc.Call(t.Context(), as(admin, rpc.ClientOptions{User: "eve"}), yarn.AdminRefreshQueues, &yarnpb.RefreshQueuesRequest{})))
	assert.NoError(t, rig.Err(rpc.Call(t.Context(), as(admin, rpc.ClientOptions{User: "boss"}), yarn.AdminRefreshQueues, &yarnpb.RefreshQueuesRequest{})))
	path := "/ws/v1/cluster/apps/" + app.String()
	d.fetch(http.MethodPut, path+"/queue?user.name=ann", `{"queue": "other"}`)
	d.fetch(http.MethodPut, path+"/state?user.name=eve", `{"state": "KILLED"}`)
	d.fetch(http.MethodGet, path, "")
	d.fetch(http.MethodPut, path+"/priority?user.name=boss", `{"priority": 3}`)

	id := app.String()
	assert.ElementsMatch(t, []string{
		`rpc ann submit ` + id + ` queue "default", name "etl" done`,
		"rpc eve kill " + id + " refused",
		"rpc eve ann connect client refused",
		"rpc eve reload-queues / refused",
		"rpc boss reload-queues / done",
		"rest ann move " + id + " other done",
		"rest eve kill " + id + " refused",
		"rest boss set-priority " + id + " 3 done",
	}, d.audited(8))
}

func TestANodesChangesReadTheSameOverRPCAndREST(t *testing.T) {
	d := start(t, props{"fairisle.audit-log.file": "audit.log", "yarn.node-labels.enabled": "true"}, nil)
	node := d.node().ID
	ctx, id := t.Context(), rig.Must(yarnconv.ParseNode(node))
	admin := yarn.AdminClient{Client: rig.Dial(t, d.Addresses().Admin, rpc.ClientOptions{User: "boss"})}
	rig.Must(admin.AddToClusterNodeLabels(ctx, &yarnpb.AddToClusterNodeLabelsRequest{NodeLabels: []*yarnpb.NodeLabel{{Name: new("gpu")}}}))
	rig.Must(admin.RemoveFromClusterNodeLabels(ctx, &yarnpb.RemoveFromClusterNodeLabelsRequest{NodeLabels: []string{"gpu"}}))
	rig.Must(admin.UpdateNodeResource(ctx, &yarnpb.UpdateNodeResourceRequest{NodeResourceMap: []*yarnpb.NodeResourceMap{
		{NodeId: id, ResourceOption: &yarnpb.ResourceOption{Resource: &yarnpb.Resource{Memory: new(int64(2048)), VirtualCores: new(int32(2))}}},
	}}))
	d.fetch(http.MethodPost, "/ws/v1/cluster/add-node-labels?user.name=boss", `{"nodeLabelInfo": [{"name": "gpu"}]}`)
	d.fetch(http.MethodPost, "/ws/v1/cluster/remove-node-labels?user.name=boss&labels=gpu", "")
	d.fetch(http.MethodPost, "/ws/v1/cluster/nodes/"+node+"/resource?user.name=boss", `{"resource": {"memory": 2048, "vCores": 2}}`)

	var want []string
	for _, change := range []string{"add-labels gpu", "remove-labels gpu", "resize-node " + node + " 2048 MB, 2 vcores"} {
		want = append(want, "rpc boss "+change+" done", "rest boss "+change+" done")
	}
	assert.ElementsMatch(t, want, d.audited(6))
}

func TestACallerWhomTheServiceACLsTurnAwayIsAudited(t *testing.T) {
	d := start(t, props{"fairisle.audit-log.file": "audit.log", "hadoop.security.authorization": "true"}, props{
		"hadoop-policy.xml": "<configuration><property><name>security.resourcemanager-administration.protocol.acl</name><value>boss</value></property></configuration>",
	})
	admin := yarn.AdminClient{Client: rig.Dial(t, d.Addresses().Admin, rpc.ClientOptions{User: "eve"})}
	assert.Error(t, rig.Err(admin.RefreshQueues(t.Context(), &yarnpb.RefreshQueuesRequest{})))
	assert.Equal(t, []string{"rpc eve connect admin refused"}, d.audited(1))
}

func TestABadAllocationFileShowsInTheMetricsAndTheAuditLog(t *testing.T) {
	d := start(t, props{"fairisle.audit-log.file": "audit.log", "fairisle.allocation.poll-interval": "10ms"}, nil)
	replace := func(text, stale string) {
		d.write("next.xml", text)
		assert.NoError(t, os.Rename(filepath.Join(d.dir, "next.xml"), filepath.Join(d.dir, "fair-scheduler.xml")))
		d.await("the metric", func() bool {
			return strings.Contains(d.fetch(http.MethodGet, "/metrics", ""), "\nfairisle_allocation_file_stale "+stale)
		})
	}
	replace("<allocations>", "1")
	replace("<allocations/>", "0")
	assert.Equal(t, []string{"file reload-queues fair-scheduler.xml refused", "file reload-queues fair-scheduler.xml done"}, d.audited(2))
}

func TestEveryMethodIsMeasuredAndEachThatChangesAnythingIsAudited(t *testing.T) {
	d := start(t, nil, nil)
	assert.Equal(t, "ok\n", d.fetch(http.MethodGet, "/healthz", ""))
	d.node()
	page := d.fetch(http.MethodGet, "/metrics", "")
	assert.Contains(t, page, `fairisle_rpc_duration_seconds_count{method="registerNodeManager",port="tracker"} 1`)

	methods := regexp.MustCompile(`fairisle_rpc_errors_total\{method="(\w+)",port="(?:client|admin)"`).FindAllStringSubmatch(page, -1)
	assert.NotEmpty(t, methods)
	for _, method := range methods {
		reads := regexp.MustCompile(`^(get|check)`).MatchString(method[1]) && method[1] != "getDelegationToken"
		assert.Equal(t, reads, new(auditlog.Log).Method(method[1]) == nil, method[1])
	}
}
