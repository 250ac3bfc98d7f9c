package cli

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm"
)

type site = map[string]string

// stage is a shell in front of a real ResourceManager, whose nodes and AMs are played.
type stage struct {
	*shell
	players *play.Stage
}

func allocations(inside string) string { return "<allocations>" + inside + "</allocations>" }

func newStage(t *testing.T, extra site, queues string) *stage {
	s := &stage{shell: newShell(t)}
	properties := site{
		"fairisle.state-dir": filepath.Join(s.home, "state"),
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "50",
		"yarn.scheduler.fair.user-as-default-queue":               "false",
		"yarn.admin.acl": "player",
		// A node that is slow to be heard must not change any answer.
		"yarn.scheduler.skip.node.multiplier": "100000",
		"fairisle.allocation.poll-interval":   "0",
	}
	maps.Copy(properties, extra)
	configure := func(a rm.Addresses) {
		for key, address := range (site{"": a.Client, "scheduler.": a.Scheduler, "resource-tracker.": a.Tracker, "admin.": a.Admin, "webapp.": a.Web}) {
			properties["yarn.resourcemanager."+key+"address"] = address
		}
		require.NoError(t, siteconf.WriteFile(filepath.Join(s.home, "yarn-site.xml"), properties))
	}
	const free = "127.0.0.1:0"
	configure(rm.Addresses{Client: free, Scheduler: free, Tracker: free, Admin: free, Web: free})
	s.write("fair-scheduler.xml", allocations(queues))
	conf, err := siteconf.Load(s.home)
	require.NoError(t, err)
	manager, err := rm.Start(t.Context(), conf, hclog.NewNullLogger())
	require.NoError(t, err)

	a := manager.Addresses()
	configure(a)
	s.env = append(s.env, "HADOOP_CONF_DIR="+s.home)
	s.players = play.New(play.Options{Client: a.Client, Scheduler: a.Scheduler, Tracker: a.Tracker, Admin: a.Admin, AMInterval: 50 * time.Millisecond})
	t.Cleanup(func() {
		s.players.Close()
		assert.NoError(t, s.players.Err())
		assert.NoError(t, manager.Close())
	})
	return s
}

// as returns the shell of another user.
func (s *shell) as(user string) *shell {
	return &shell{s.t, s.home, append(s.env[:len(s.env):len(s.env)], "HADOOP_USER_NAME="+user)}
}

func gb(n int64) resource.Vector { return resource.Of(n*1024, 1) }

func (s *stage) node(gigabytes int64) *play.Node {
	node, err := s.players.AddNode(s.t.Context(), play.NodeSpec{Capacity: resource.Of(gigabytes*1024, 100)})
	require.NoError(s.t, err)
	return node
}

// submit leaves the application's AM unregistered.
func (s *stage) submit(spec play.AppSpec) *play.App {
	app, err := s.players.Submit(s.t.Context(), spec)
	require.NoError(s.t, err)
	return app
}

// app starts an application, and waits until it has been answered and runs so many containers.
func (s *stage) app(spec play.AppSpec, ask play.Ask, running int) *play.App {
	app := s.submit(spec)
	require.NoError(s.t, app.Register(s.t.Context()))
	s.ask(app, ask, running)
	return app
}

func (s *stage) ask(app *play.App, ask play.Ask, running int) {
	app.Ask(ask)
	_, err := app.Allocate(s.t.Context())
	require.NoError(s.t, err)
	s.await("containers", func() bool { return len(app.State().Running) == running })
}

// asJSON runs a command that must succeed, with --json.
func asJSON[T any](s *shell, args ...string) (value T) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.exits(0, append(args, "--json")...).stdout()), &value))
	return value
}
