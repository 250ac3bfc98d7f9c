package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/acl"
)

func guardedBench(t *testing.T) bench {
	b := newBench(t)
	b.container.Token.AppSubmitter, b.container.viewers, b.container.Diagnostics = new("owner"), "friend readers", "from stderr"
	groups := map[string][]string{"reader": {"readers"}, "operator": {"ops"}}
	b.Access = &Access{Admins: acl.Parse("admin ops"), Operator: "yarn", Groups: func(user string) []string { return groups[user] }}
	return b
}

func TestLogsAreForTheOwnerViewersAndAdministrators(t *testing.T) {
	b := guardedBench(t)
	for user, allowed := range map[string]bool{
		"owner": true, "owner@EXAMPLE.COM": true, "friend": true, "reader": true, "admin": true, "operator": true, "yarn": true, "other": false, "dr.who": false,
	} {
		for _, route := range []string{
			"/ws/v1/node/containers/ID/logs", "/ws/v1/node/containers/ID/logs/stdout", "/ws/v1/node/containerlogs/ID/stdout",
			"/ws/v1/fairisle/containers/ID/logs/stdout", "/node/containerlogs/ID", "/node/containerlogs/ID/owner", "/node/containerlogs/ID/other/stdout",
		} {
			reply := b.get(strings.Replace(route, "ID", name, 1) + "?user.name=" + user)
			assert.Equal(t, map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[allowed], reply.Code, "%s as %q", route, user)
		}
		for _, route := range []string{"/ws/v1/node/containers", "/ws/v1/node/containers/" + name} {
			body := b.get(route + "?user.name=" + user).Body.String()
			assert.Contains(t, body, name)
			assert.Equal(t, allowed, strings.Contains(body, "from stderr"), "%s as %q", route, user)
			assert.Equal(t, allowed, strings.Contains(body, "stdout"), "%s as %q", route, user)
		}
	}
}

func TestListsCanLeaveOutOthersApplications(t *testing.T) {
	b := guardedBench(t)
	b.Access.OwnAppsOnly = true
	for _, route := range []string{"/node", "/ws/v1/node/apps", "/ws/v1/node/apps/application_1_0001", "/ws/v1/node/containers", "/ws/v1/node/containers/" + name} {
		assert.Contains(t, b.get(route+"?user.name=friend").Body.String(), "owner", route)
		assert.NotContains(t, b.get(route+"?user.name=other").Body.String(), "owner", route)
	}
}

func TestAClientThatNamesItselfInItsProbeIsRemembered(t *testing.T) {
	b, probe := guardedBench(t), httptest.NewRecorder()
	route := "/ws/v1/node/containers/" + name + "/logs"
	b.Handler().ServeHTTP(probe, httptest.NewRequest(http.MethodOptions, route+"?user.name=owner", nil))
	cookie, err := http.ParseSetCookie(probe.Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, b.get(route, "Cookie", cookie.Name+`="`+cookie.Value+`"`).Code)
}

func TestTheLogsOfAForgottenApplicationAreLeftToTheLogServer(t *testing.T) {
	const route = "/node/containerlogs/container_1_0002_01_000001/owner?user.name=owner"
	b := guardedBench(t)
	assert.Equal(t, http.StatusForbidden, b.get(route).Code)
	b.LogServer = "http://history/logs"
	assert.Equal(t, http.StatusFound, b.get(route).Code)
}
