package hadoop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/hadoop"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

const api = hadoop.Prefix

type report struct {
	Name, Diagnostics, AMContainerLogs string
	AllocatedMB, MemorySeconds         int
	ElapsedTime                        int
	ResourceRequests                   []struct{ NumContainers int }
}

func list(s *webtest.Site, query string) []report {
	return webtest.Get[struct{ Apps struct{ App []report } }](s, api+"/apps?"+query).Apps.App
}

func named(name, appType string) clustertest.Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.ApplicationName, ctx.ApplicationType = &name, &appType
	}
}

func pathOf(app *clustertest.App) string { return api + "/apps/" + app.ID.String() }

func TestFilters(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.AddNode("n", 2)
	s.Start(named("a", "SPARK"), clustertest.Tagged("x", "y"))
	s.Pass(time.Second)
	second := s.Now().UnixMilli()
	require.NoError(t, s.Kill(clustertest.Owner, s.Accept(named("b", "TEZ"), clustertest.InQueue("etl")).ID, ""))
	s.Pass(time.Second)
	s.Accept(named("c", "TEZ"), clustertest.Tagged("y"))
	for query, want := range map[string]string{
		"": "abc", "states=&limit=&user=": "abc", "limit=2": "ab", "limit=1&states=ACCEPTED": "c",
		"states=running,+Killed": "ab", "state=running&states=accepted": "ac", "finalStatus=killed": "b",
		"user=alice": "abc", "user=bob": "", "queue=etl": "b", "queue=root": "abc", "name=c": "c",
		"applicationTypes=tez": "bc", "applicationTags=X": "a", "applicationTags=y,z": "ac",
		fmt.Sprint("startedTimeBegin=", second):  "bc",
		fmt.Sprint("startedTimeEnd=", second):    "ab",
		fmt.Sprint("finishedTimeBegin=", second): "b",
		fmt.Sprint("finishedTimeEnd=", second-1): "ac",
	} {
		got := ""
		for _, app := range list(s, query) {
			got += app.Name
		}
		assert.Equal(t, want, got, query)
	}
	assert.JSONEq(t, `{"appStatInfo": {"statItem": [
		{"state": "KILLED", "type": "spark", "count": 0}, {"state": "KILLED", "type": "tez", "count": 1}]}}`,
		s.OK("GET", api+"/appstatistics?states=killed&applicationTypes=tez,SPARK,spark", ""))
	for query, cause := range map[string]string{
		"states=up": "It should be one of [NEW,", "finalStatus=up": "not one of [UNDEFINED,", "limit=0": "greater than 0",
		"startedTimeEnd=noon": "whole number", "finishedTimeBegin=-1": "negative", "startedTimeBegin=2&startedTimeEnd=1": "before",
		"deSelects=name": "Invalid deSelects",
	} {
		s.Refused("GET", api+"/apps?"+query, "", 400, cause)
	}
}

func TestUsageAndAsks(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.AddNode("n", 2)
	app := s.Start()
	app.Call(clustertest.Ask(4))
	s.Pass(10 * time.Second)
	got := list(s, "")[0]
	assert.Equal(t, []int{2048, 20480, 10000}, []int{got.AllocatedMB, got.MemorySeconds, got.ElapsedTime})
	assert.Equal(t, []struct{ NumContainers int }{{3}}, got.ResourceRequests)
	assert.Empty(t, list(s, "deSelects=resourceRequests")[0].ResourceRequests)
}

func TestChanges(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Site: map[string]string{"yarn.cluster.max-application-priority": "5"}, Queues: `<queue name="b"/>`})
	s.User = "alice"
	app := s.Accept()
	path := pathOf(app)
	assert.JSONEq(t, `{"queue": "root.b"}`, s.OK("PUT", path+"/queue", `{"queue": "b"}`))
	assert.JSONEq(t, `{"priority": 5}`, s.OK("PUT", path+"/priority", `<applicationpriority><priority>9</priority></applicationpriority>`))
	expiry := model.FormatExpiry(s.Now().Add(time.Minute))
	assert.JSONEq(t, `{"timeout": {"type": "LIFETIME", "expiryTime": "`+expiry+`", "remainingTimeInSeconds": 60}}`,
		s.OK("PUT", path+"/timeout", `{"timeout": {"type": "LIFETIME", "expiryTime": "`+expiry+`"}}`))

	s.Refused("PUT", path+"/queue", `{"queue": "nowhere"}`, 400, "nowhere")
	s.Refused("PUT", path+"/queue", `{"name": "b"}`, 400, "no queue")
	s.Refused("PUT", path+"/priority", `{}`, 400, "no priority")
	s.Refused("PUT", path+"/timeout", `{"type": "LIFETIME", "expiryTime": "soon"}`, 400, "soon")
	s.Refused("PUT", path+"/state", `{}`, 400, "Only 'KILLED'")

	assert.JSONEq(t, `{"state": "KILLED"}`, s.OK("PUT", path+"/state", `{"state": "KILLED", "diagnostics": "enough"}`))
	assert.Contains(t, app.View().Diagnostics, "enough")
	assert.Contains(t, s.OK("GET", path+"/timeouts/lifetime", ""), `"remainingTimeInSeconds":0`)
}

func TestACLs(t *testing.T) {
	options := clustertest.Options{
		Site:   map[string]string{"yarn.acl.enable": "true", "yarn.admin.acl": "root", "yarn.node-labels.enabled": "true"},
		Queues: `<queue name="root"><aclAdministerApps>ops</aclAdministerApps></queue>`,
	}
	s := webtest.New(t, options)
	s.AddNode("n", 1)
	app := s.Start(named("a", "YARN"))
	app.Call(clustertest.Ask(1))
	assert.Equal(t, []report{{Name: "a"}}, list(s, "user.name=eve"))
	assert.NotEmpty(t, list(s, "user.name=alice")[0].AMContainerLogs)
	for _, request := range [][3]string{
		{"PUT", pathOf(app) + "/state", `{"state": "KILLED"}`},
		{"PUT", pathOf(app) + "/queue", `{"queue": "b"}`},
		{"PUT", pathOf(app) + "/priority", `{"priority": 1}`},
		{"GET", pathOf(app) + "/appattempts"},
		{"POST", api + "/containers/" + app.AM.ID.String() + "/signal/forceful_shutdown"},
		{"POST", api + "/nodes/n:1/resource", `{"resource": {"memory": 1024, "vCores": 1}}`},
		{"POST", api + "/add-node-labels", `{"nodeLabelInfo": {"name": "x"}}`},
		{"GET", api + "/queues/default/access"},
	} {
		s.Refused(request[0], request[1]+"?user.name=eve", request[2], 403, "eve")
	}
	assert.Contains(t, s.OK("GET", api+"/queues/default/access?user.name=ops&user=eve&queue-acl-type=ADMINISTER_QUEUE", ""), `"allowed":"false"`)

	options.Site["yarn.webapp.filter-entity-list-by-user"] = "true"
	s = webtest.New(t, options)
	s.Accept()
	assert.Empty(t, list(s, "user.name=eve"))
	assert.Len(t, list(s, "user.name=alice"), 1)
}

// stalled is a client that runs a function whenever it is sent a piece.
type stalled struct {
	http.ResponseWriter
	meanwhile func()
}

func (s stalled) Write(b []byte) (int, error) {
	s.meanwhile()
	return len(b), nil
}

// Were the lock held during a write, this would deadlock.
func TestTheClusterWorksWhileAListIsBeingSent(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Unaudited: true})
	for range 200 {
		s.Accept()
	}
	pieces := 0
	s.Handler.ServeHTTP(stalled{httptest.NewRecorder(), func() {
		s.Accept()
		pieces++
	}}, httptest.NewRequest("GET", api+"/apps", nil))
	assert.Greater(t, pieces, 5)
}

func BenchmarkList10000Applications(b *testing.B) {
	s := webtest.New(b, clustertest.Options{Unaudited: true})
	for range 10_000 {
		s.Accept()
	}
	b.ReportAllocs()
	for b.Loop() {
		s.Handler.ServeHTTP(stalled{httptest.NewRecorder(), func() {}}, httptest.NewRequest("GET", api+"/apps", nil))
	}
}
