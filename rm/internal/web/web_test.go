package web_test

import (
	"net/http"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestUnknownRoutesAndQueriesAreRefused(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.Refused("GET", "/ws/v1/cluster/nothing", "", 404, "no route /ws/v1/cluster/nothing")
	s.Refused("DELETE", "/ws/v1/cluster/apps", "", 405, "takes GET, HEAD, POST")
	s.Refused("GET", "/ws/v1/cluster/apps?user=50%", "", 400, "cannot read the query")
	assert.Equal(t, "ready\n", s.OK("GET", "/readyz", ""))
	assert.Equal(t, "/cluster", s.Do("GET", "/", "").Header().Get("Location"))
}

func TestAnotherSiteCannotKill(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	app := s.Accept()
	for _, path := range []string{"/ws/v1/cluster/apps/" + app.ID.String() + "/state?user.name=alice", "/proxy/" + app.ID.String() + "/state"} {
		assert.Equal(t, http.StatusForbidden, s.Do("PUT", path, `{"state": "KILLED"}`, "Origin", "http://other.test").Code)
	}
	assert.Equal(t, cluster.AppAccepted, app.View().State)
}

func TestCrossOriginSettings(t *testing.T) {
	site := map[string]string{"yarn.resourcemanager.webapp.cross-origin.enabled": "true"}
	s := webtest.New(t, clustertest.Options{Site: site})
	reply := s.Do("GET", "/ws/v1/cluster/info", "", "Origin", "http://ui.test")
	assert.Equal(t, "http://ui.test", reply.Header().Get("Access-Control-Allow-Origin"))

	site["hadoop.http.cross-origin.allowed-origins"] = "regex:("
	_, err := web.New(s.Cluster, siteconf.FromMap(site), nil, hclog.NewNullLogger())
	assert.ErrorContains(t, err, "hadoop.http.cross-origin.allowed-origins")
}

func TestTheProxyObeysTheApplicationsACL(t *testing.T) {
	s := webtest.New(t, clustertest.Options{
		Site:   map[string]string{"yarn.acl.enable": "true", "yarn.admin.acl": "root"},
		Queues: `<queue name="root"><aclAdministerApps> </aclAdministerApps></queue>`,
	})
	path := "/proxy/" + s.Accept().ID.String() + "/"
	assert.Equal(t, http.StatusForbidden, s.Do("GET", path, "").Code)
	assert.Equal(t, http.StatusFound, s.Do("GET", path+"?user.name=alice", "").Code)
}
