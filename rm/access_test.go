package rm_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

// roles is a set of the roles in access_table_test.go.
type roles int

// way is one RPC method or route.
type way struct {
	name  string
	reads bool
	// try returns the reply, or a refusal for want of rights. Any other failure fails the test.
	try func(*scene, *actor) (reply string, denied bool)
}

func TestWhoMayDoWhat(t *testing.T) {
	site := startGuarded(t)
	for _, row := range accessTable {
		t.Run(row.operation, func(t *testing.T) {
			for _, w := range row.ways {
				s := site.newScene(t)
				for _, who := range site.actors {
					before := s.outline()
					reply, denied := w.try(s, who)
					what := fmt.Sprintf("%s by %s: %.300s", w.name, who.user, reply)
					assert.Equal(t, row.allowed&who.role == 0, denied, what)
					assert.False(t, who.role&viewers == 0 && strings.Contains(reply, amSecret), "a secret is shown: %s", what)
					if denied || w.reads {
						assert.Equal(t, before, s.outline(), what)
					} else {
						s.end()
						s = site.newScene(t)
					}
				}
				s.end()
			}
		})
	}
}

func TestTheAccessTableHasEveryMethodAndRoute(t *testing.T) {
	site := startGuarded(t)
	s := site.newScene(t)
	var listed []string
	for _, row := range accessTable {
		for _, w := range row.ways {
			listed = append(listed, w.name)
		}
	}
	methods, routes := site.Served()
	require.NotEmpty(t, methods)
	require.NotEmpty(t, routes)
	for _, method := range methods {
		assert.True(t, slices.Contains(listed, method), "accessTable lacks %s", method)
	}
	for _, route := range slices.DeleteFunc(routes, func(route string) bool { return slices.Contains(listed, route) }) {
		// What is left must serve nobody, or be a style sheet or script.
		status, body := s.request(site.actor(clusterAdmin), route, "")
		unsupported := status == http.StatusBadRequest && strings.Contains(body, "Fairisle does not support")
		assert.True(t, unsupported || strings.Contains(route, "/assets/"), "accessTable lacks %s", route)
		status, _ = s.request(site.actor(anonymous), route, "")
		assert.Equal(t, http.StatusUnauthorized, status, route)
	}
}

func get(path string) way { return send("GET "+path, "") }

func send(route, body string) way {
	name, _, _ := strings.Cut(route, "?")
	return way{name, strings.HasPrefix(route, "GET "), func(s *scene, who *actor) (string, bool) {
		status, reply := s.request(who, route, body)
		denied := status == http.StatusForbidden || status == http.StatusUnauthorized
		assert.True(s.t, denied || status < http.StatusBadRequest, "%s by %s: %d %.300s", route, who.user, status, reply)
		return reply, denied
	}}
}

// request always claims to be the cluster's administrator's, which must count for nothing.
func (s *scene) request(who *actor, route, body string) (status int, reply string) {
	app, attempt, container := s.container.Attempt.App.String(), s.container.Attempt.String(), s.container.String()
	fill := strings.NewReplacer(
		"app/{id}", "app/"+app, "{app}", app, "{appid}", app, "{attempt}", attempt, "{appattemptid}", attempt,
		"{container}", container, "{containerid}", container, "{id}", s.node, "{node}", s.node, "{nodeId}", s.node,
		"{queue}", "root.team", "{name}", "root.team", "{state}", "RUNNING", "{type}", "LIFETIME", "{group}", "workers",
		"{command}", "OUTPUT_THREAD_DUMP", "{spare}", yarnconv.App(s.spareID).String(),
	)
	method, path, _ := strings.Cut(fill.Replace(route), " ")
	request := rig.Must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(fill.Replace(body))))
	request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&user.name=admin", "&")
	request.Header.Set("Content-Type", "application/json")
	if strings.Contains(path, "/delegation-token") && body == "" {
		request.Header.Set("Hadoop-YARN-RM-Delegation-Token", delegation.Text(s.token))
	}
	response, err := who.web.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(rig.Must(io.ReadAll(response.Body)))
}

// rpcDenial is needed because Hadoop gives most refusals the class of any other failure.
var rpcDenial = regexp.MustCompile(`cannot perform operation|cannot submit|not an administrator|not authorized|tried to renew|authentication is not enabled|accepts only`)

// call fills the request's ids and token in from the scene. edits do the rest.
func call[Request, Response proto.Message](method rpc.Method[Request, Response], edits ...func(*scene, Request)) way {
	protocol, name, _ := strings.Cut(string(method), "/")
	return way{string(method), strings.HasPrefix(name, "get"), func(s *scene, who *actor) (string, bool) {
		var none Request
		request := none.ProtoReflect().New().Interface().(Request)
		s.fill(request.ProtoReflect())
		for _, edit := range edits {
			edit(s, request)
		}
		reply, err := rpc.Call(s.t.Context(), who.ports[protocol], method, request)
		if err != nil {
			assert.Regexp(s.t, rpcDenial, err.Error(), "%s by %s", name, who.user)
			return err.Error(), true
		}
		return fmt.Sprint(reply), false
	}}
}

func (s *scene) fill(request protoreflect.Message) {
	known := []proto.Message{
		yarnconv.AppPB(s.container.Attempt.App), yarnconv.AttemptPB(s.container.Attempt), yarnconv.ContainerPB(s.container), s.nodeID, s.token,
	}
	fields := request.Descriptor().Fields()
	for i := range fields.Len() {
		for _, value := range known {
			if field := fields.Get(i); !field.IsList() && field.Message() == value.ProtoReflect().Descriptor() {
				request.Set(field, protoreflect.ValueOfMessage(value.ProtoReflect()))
			}
		}
	}
}
