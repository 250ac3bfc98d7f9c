package web

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// The routes that every user may read, and those that only an application's viewers may.
var (
	openRoutes = []string{
		"/node", "/ws/v1/node", "/ws/v1/node/info", "/ws/v1/node/apps", "/ws/v1/node/apps/{app}",
		"/ws/v1/node/containers", "/ws/v1/node/containers/{container}",
	}
	logRoutes = []string{
		"/ws/v1/node/containers/{container}/logs", "/ws/v1/node/containers/{container}/logs/{file}",
		"/ws/v1/node/containerlogs/{container}/{file}", "/ws/v1/fairisle/containers/{container}/logs/{file}",
		"/node/containerlogs/{container}", "/node/containerlogs/{container}/{user}", "/node/containerlogs/{container}/{user}/{file}",
	}
)

func TestWhoMayReadWhatWithSPNEGO(t *testing.T) {
	b, realm := guardedBench(t), kerberostest.New(t)
	require.ElementsMatch(t, slices.Collect(maps.Keys(b.routes())), slices.Concat(openRoutes, logRoutes))
	conf := siteconf.FromMap(map[string]string{
		"hadoop.security.authentication": "kerberos", "hadoop.http.authentication.type": "kerberos",
		"yarn.nodemanager.webapp.spnego-principal": "HTTP/localhost", "yarn.nodemanager.webapp.spnego-keytab-file": realm.Keytab("HTTP/localhost"),
	})
	logIn := func(user string) *security.Login {
		if user == "" {
			return nil
		}
		t.Setenv("KRB5CCNAME", realm.Cache(user, "HTTP/localhost"))
		login, err := security.AsUser(conf)
		require.NoError(t, err)
		return login
	}
	var err error
	b.Gate, err = webport.NewGate(conf, webport.Options{Daemon: webport.Node, Hosts: []string{"localhost"}, Login: logIn("yarn")})
	require.NoError(t, err)
	server := httptest.NewServer(b.Handler())
	defer server.Close()
	fill := strings.NewReplacer("127.0.0.1", "localhost", "{app}", "application_1_0001", "{container}", name, "{user}", "owner", "{file}", "stdout")

	const ok, forbidden, unknown = http.StatusOK, http.StatusForbidden, http.StatusUnauthorized
	for user, want := range map[string]struct{ open, logs int }{
		"owner": {ok, ok}, "friend": {ok, ok}, "admin": {ok, ok}, "other": {ok, forbidden}, "": {unknown, unknown},
	} {
		client := webport.NewClient(conf, logIn(user))
		for _, route := range slices.Concat(openRoutes, logRoutes) {
			reply, err := client.Get(fill.Replace(server.URL+route) + "?user.name=admin")
			require.NoError(t, err)
			body, _ := io.ReadAll(reply.Body)
			reply.Body.Close()
			status := want.open
			if slices.Contains(logRoutes, route) {
				status = want.logs
			}
			assert.Equal(t, status, reply.StatusCode, "%s as %q", route, user)
			assert.False(t, want.logs != ok && strings.Contains(string(body), "from stderr"), "%s shows diagnostics to %q", route, user)
		}
	}
}
