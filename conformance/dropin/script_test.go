//go:build conformance

package dropin_test

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const pause = 50 * time.Millisecond

// script is an application whose one container, its AM, runs a shell script in 256 MB. It needs no
// JVM. It never registers, so it ends as FAILED, with the container's exit status in its diagnostics.
type script struct {
	// text may call "started", which submit's caller can wait for, and "hold", which returns on release.
	text string
	user string
	// login, on a secure cluster, submits it with these tokens.
	login     *security.Login
	tokens    []byte
	resources map[string]*yarnpb.LocalResource
	logs      *yarnpb.LogAggregationContext
}

const scriptPrelude = `started() { : > "$SIGNALS/started"; }
hold() { until [ -e "$SIGNALS/release" ]; do sleep 0.1; done; }
`

type scriptApp struct {
	id      string
	c       *cluster.Cluster
	signals string
	client  yarn.ApplicationClient
	wireID  *yarnpb.ApplicationId
}

func (s script) submit(t *testing.T, c *cluster.Cluster) *scriptApp {
	t.Helper()
	conn := rpc.NewClient(c.RM.ClientAddress, s.login.Client(rpc.ClientOptions{User: cmp.Or(s.user, "alice")}))
	t.Cleanup(func() { conn.Close() })
	app := &scriptApp{c: c, client: yarn.ApplicationClient{Client: conn}}
	created, err := app.client.GetNewApplication(t.Context(), &yarnpb.GetNewApplicationRequest{})
	require.NoError(t, err)
	app.wireID, app.id = created.ApplicationId, yarnconv.App(created.ApplicationId).String()
	app.signals = filepath.Join(c.Dir, "signals", app.id)
	require.NoError(t, os.MkdirAll(app.signals, 0o755))
	require.NoError(t, os.Chmod(app.signals, 0o777)) // The script may run as another user.

	launch := &yarnpb.ContainerLaunchContext{
		Command:     []string{"bash script.sh 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr"},
		Tokens:      s.tokens,
		Environment: []*yarnpb.StringStringMap{{Key: new("SIGNALS"), Value: &app.signals}},
		LocalResources: []*yarnpb.StringLocalResourceMap{{
			Key:   new("script.sh"),
			Value: localFile(t, c, app.id+".sh", []byte(scriptPrelude+s.text), yarnpb.LocalResourceType_FILE),
		}},
	}
	for name, resource := range s.resources {
		launch.LocalResources = append(launch.LocalResources, &yarnpb.StringLocalResourceMap{Key: &name, Value: resource})
	}
	_, err = app.client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{
		ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
			ApplicationId:         app.wireID,
			ApplicationName:       new(t.Name()),
			Queue:                 new("default"),
			MaxAppAttempts:        new(int32(1)),
			Resource:              &yarnpb.Resource{Memory: new(int64(256)), VirtualCores: new(int32(1))},
			AmContainerSpec:       launch,
			LogAggregationContext: s.logs,
		},
	})
	require.NoError(t, err)
	return app
}

// localFile stores data in the cluster's directory, as a resource private to one application.
func localFile(t *testing.T, c *cluster.Cluster, name string, data []byte, kind yarnpb.LocalResourceType) *yarnpb.LocalResource {
	t.Helper()
	path := filepath.Join(c.Dir, name)
	require.NoError(t, os.WriteFile(path, data, 0o644))
	info, err := os.Stat(path)
	require.NoError(t, err)
	return &yarnpb.LocalResource{
		Resource:   &yarnpb.URL{Scheme: new("file"), Port: new(int32(-1)), File: &path},
		Size:       new(info.Size()),
		Timestamp:  new(info.ModTime().UnixMilli()),
		Type:       &kind,
		Visibility: yarnpb.LocalResourceVisibility_APPLICATION.Enum(),
	}
}

func (app *scriptApp) hasStarted() bool {
	_, err := os.Stat(filepath.Join(app.signals, "started"))
	return err == nil
}

func (app *scriptApp) awaitStart(t *testing.T) {
	t.Helper()
	app.c.AwaitApp(t, app.id, "the script to start", func(cluster.App) bool { return app.hasStarted() })
}

func (app *scriptApp) release(t *testing.T) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(app.signals, "release"), nil, 0o644))
}

func (app *scriptApp) kill(t *testing.T) {
	t.Helper()
	_, err := app.client.ForceKillApplication(t.Context(), &yarnpb.KillApplicationRequest{ApplicationId: app.wireID})
	require.NoError(t, err)
}

// awaitExit waits for the end, requires the container's exit status and returns the diagnostics.
func (app *scriptApp) awaitExit(t *testing.T, status string) string {
	t.Helper()
	diagnostics := app.c.AwaitEnd(t, app.id).Diagnostics
	require.Regexp(t, `exitCode: `+status+`\b`, diagnostics)
	return diagnostics
}

// privateFiles lists what the nodes' local directories hold under an application's name.
func privateFiles(c *cluster.Cluster, app string) []string {
	var found []string
	for _, n := range c.Nodes {
		// The nodes delete as this walks, so errors say nothing.
		_ = filepath.WalkDir(n.LocalDir, func(path string, _ fs.DirEntry, _ error) error {
			if strings.Contains(path, strings.TrimPrefix(app, "application")) {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

// awaitNothingLeft waits until an ended application has no process, private file or allocation.
func awaitNothingLeft(t *testing.T, c *cluster.Cluster, app string) {
	t.Helper()
	c.Await(t, "the processes of "+app+" to end", func() bool { return len(c.ContainerProcesses(app)) == 0 })
	c.Await(t, "the files of "+app+" to go", func() bool { return len(privateFiles(c, app)) == 0 })
	c.AwaitIdle(t)
}
