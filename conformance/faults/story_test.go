//go:build conformance

package faults

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const (
	gb        = 1024
	heartbeat = 100 * time.Millisecond
	// starvation is the time below its share after which an application may preempt.
	starvation = time.Second
)

func TestMain(m *testing.M) {
	// The stories mostly wait, so more run at a time than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

// setting returns a cluster with Hadoop's container sizes and leaves of the given
// weights. A grace period of zero turns preemption off.
func setting(grace time.Duration, weights map[string]int) cluster.Options {
	queues := ""
	for name, weight := range weights {
		queues += fmt.Sprintf(`<queue name=%q><weight>%d</weight></queue>`, name, weight)
	}
	return cluster.Options{
		RM: cluster.Fairisle,
		Allocations: fmt.Sprintf(`<allocations>%s
			<queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
			<defaultFairSharePreemptionTimeout>%d</defaultFairSharePreemptionTimeout>
			<defaultFairSharePreemptionThreshold>1.0</defaultFairSharePreemptionThreshold>
			</allocations>`, queues, starvation/time.Second),
		Yarn: cluster.Site{
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": fmt.Sprint(heartbeat.Milliseconds()),
			"yarn.scheduler.minimum-allocation-mb":                    cluster.Unset,
			"yarn.resource-types.memory-mb.increment-allocation":      cluster.Unset,
			"yarn.scheduler.fair.update-interval-ms":                  "100",
			"yarn.scheduler.fair.reservable-nodes":                    "1.0",
			"yarn.scheduler.fair.preemption":                          fmt.Sprint(grace > 0),
			"yarn.scheduler.fair.waitTimeBeforeKill":                  fmt.Sprint(max(grace.Milliseconds(), 1)),
		},
	}
}

func abc() map[string]int { return map[string]int{"a": 1, "b": 1, "c": 1} }

func ask(count, gigabytes int) play.Ask {
	return play.Ask{Priority: int32(gigabytes), Size: playtest.GB(gigabytes), Count: count}
}

// story is one scenario on a ResourceManager of its own.
type story struct {
	*playtest.Scene
	t     *testing.T
	nodes []*play.Node
	apps  []*play.App
	// always, if set, sees the ledger at every look.
	always func(ledger)
}

func newStory(t *testing.T, options cluster.Options) *story {
	t.Parallel()
	return &story{Scene: playtest.Start(t, options), t: t}
}

func (s *story) addNodes(count, gigabytes int) []*play.Node {
	nodes := s.Nodes(count, gigabytes)
	s.nodes = append(s.nodes, nodes...)
	return nodes
}

func (s *story) node(id string) *play.Node {
	return s.nodes[slices.IndexFunc(s.nodes, func(n *play.Node) bool { return n.ID == id })]
}

func (s *story) lose(node *play.Node) {
	require.NoError(s.t, node.Leave(s.Context()))
	s.nodes = slices.DeleteFunc(s.nodes, func(n *play.Node) bool { return n == node })
}

func (s *story) holdKills(hold bool) {
	for _, node := range s.nodes {
		node.HoldKills(hold)
	}
}

func (s *story) start(spec play.AppSpec, asks ...play.Ask) *play.App {
	app := s.App(spec, asks...)
	s.apps = append(s.apps, app)
	return app
}

// fill starts an application and waits until it has all that it asks for.
func (s *story) fill(queue string, ask play.Ask) *play.App {
	app := s.start(play.AppSpec{Queue: queue}, ask)
	s.running(app, ask.Count)
	return app
}

// call makes sure that the ResourceManager has all of an application's changes,
// and the application all that was waiting for it.
func (s *story) call(app *play.App) {
	_, err := app.Allocate(s.Context())
	require.NoError(s.t, err)
}

// look audits the ResourceManager and returns its ledger.
func (s *story) look() ledger {
	s.t.Helper()
	audit := cluster.Get[restapi.Audit](s.t, s.Cluster, restapi.AuditPath)
	require.True(s.t, audit.OK, "the audit found %q", audit.Violations)
	l := ledger(cluster.Get[restapi.Ledger](s.t, s.Cluster, restapi.ReservationsPath).Reservations)
	l.check(s.t)
	if s.always != nil {
		s.always(l)
	}
	return l
}

// until looks again and again until done, and returns the ledger that it saw last.
func (s *story) until(what string, done func(ledger) bool) (last ledger) {
	s.t.Helper()
	s.Await(what, func() bool {
		last = s.look()
		return done(last)
	})
	return last
}

func (s *story) running(app *play.App, count int) []play.Container {
	s.t.Helper()
	var state play.State
	s.until(fmt.Sprintf("%s to run %d containers", app.ID, count), func(ledger) bool {
		state = app.State()
		require.NoError(s.t, state.Refusal)
		return len(state.Running) == count
	})
	return state.Running
}

// beats keeps looking until a node has had that many more heartbeats.
func (s *story) beats(node *play.Node, count int) ledger {
	s.t.Helper()
	goal := node.Heartbeats() + count
	return s.until("heartbeats", func(ledger) bool { return node.Heartbeats() >= goal })
}

// peace requires that no preemption starts in twice the time that it would take.
func (s *story) peace() {
	s.t.Helper()
	defer func(usual func(ledger)) { s.always = usual }(s.always)
	s.always = func(l ledger) { require.Empty(s.t, l.ofKind("preemption"), "preemption goes on") }
	s.beats(s.nodes[0], int(2*starvation/heartbeat))
	for _, app := range s.apps {
		require.Empty(s.t, app.State().Warned)
	}
}

func (s *story) queue(name string) *yarnpb.QueueStatistics {
	response, err := s.Client.GetQueueInfo(s.Context(), &yarnpb.GetQueueInfoRequest{QueueName: &name})
	require.NoError(s.t, err)
	require.NotNil(s.t, response.GetQueueInfo().GetQueueStatistics())
	return response.QueueInfo.QueueStatistics
}

// drain ends every application. Nothing may be left, and a new one must be able
// to fill every node.
func (s *story) drain() {
	s.t.Helper()
	s.always = nil
	s.holdKills(false)
	s.endAll()
	s.fill("a", ask(s.Cluster.Metrics(s.t).TotalMB/gb, 1))
	s.endAll()
}

func (s *story) endAll() {
	s.t.Helper()
	for _, app := range s.apps {
		require.NoError(s.t, app.Kill(s.Context()))
	}
	s.apps = nil
	require.Empty(s.t, s.look(), "a reservation has outlived its application")
	s.Cluster.AwaitIdle(s.t)
	root := s.queue("root")
	require.Equal(s.t, [3]int64{}, [3]int64{root.GetAllocatedMemoryMb(), root.GetPendingMemoryMb(), root.GetReservedMemoryMb()})
}

// granted counts all containers that an application has ever taken.
func granted(app *play.App) int {
	state := app.State()
	return len(state.Running) + len(state.Completed) + state.Surplus
}
