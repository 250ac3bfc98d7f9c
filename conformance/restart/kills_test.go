//go:build conformance

package restart

import (
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// book holds what the ResourceManager has acknowledged.
type book struct {
	t                       *testing.T
	containers, preemptions atomic.Int64

	mu sync.Mutex
	// killed has every accepted application, and is true once its kill was answered.
	killed map[string]bool
}

func (b *book) note(app yarnid.App, killed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.killed[app.String()] = killed
}

func (b *book) check(c *cluster.Cluster) {
	b.mu.Lock()
	acknowledged := maps.Clone(b.killed)
	b.mu.Unlock()
	states := map[string]string{}
	for _, app := range c.Apps(b.t) {
		states[app.ID] = app.State
	}
	for id, killed := range acknowledged {
		require.NotEmpty(b.t, states[id], "%s is lost", id)
		require.True(b.t, !killed || states[id] == "KILLED", "%s was killed, and is %s", id, states[id])
	}
	c.Audit(b.t)
}

// client submits one application after another, runs it for a while and kills it.
type client struct {
	*play.Stage
	book *book
	spec play.AppSpec
}

const pause = 10 * time.Millisecond

func (c *client) run(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(pause) {
		app, err := c.Submit(ctx, c.spec)
		if err != nil {
			continue
		}
		c.book.note(app.ID, false)
		c.work(ctx, app)
		for ; ctx.Err() == nil; time.Sleep(pause) {
			if app.Kill(ctx) == nil {
				c.book.note(app.ID, true)
				break
			}
		}
	}
}

// work plays the AM, which always wants more, unless it is slow to start or a
// kill gets in the way of its registration.
func (c *client) work(ctx context.Context, app *play.App) {
	starting, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if app.Register(starting) != nil {
		return
	}
	for beats := 10 + rand.IntN(100); beats > 0 && ctx.Err() == nil; beats-- {
		app.Ask(play.Ask{Size: resource.Of(1024, 1), Count: 3})
		time.Sleep(pause)
	}
	app.Pause()
	state := app.State()
	if c.spec.AM.IsZero() {
		assert.NoError(c.book.t, state.Refusal, "only a managed AM can be preempted")
	}
	c.book.containers.Add(int64(len(state.Running) + len(state.Completed)))
	c.book.preemptions.Add(int64(len(state.Preempted())))
}

func TestKillsAtRandomMoments(t *testing.T) {
	kills := 10
	if os.Getenv("FAIRISLE_CONFORMANCE") == "full" {
		kills = 200
	}
	c := cluster.Start(t, cluster.Options{
		RM:          cluster.Fairisle,
		Allocations: `<allocations><defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout><queueMaxAMShareDefault>-1</queueMaxAMShareDefault></allocations>`,
		Yarn: cluster.Site{
			"yarn.scheduler.fair.preemption":                          "true",
			"yarn.scheduler.fair.waitTimeBeforeKill":                  "20",
			"yarn.scheduler.fair.update-interval-ms":                  "10",
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "20",
			"yarn.resourcemanager.max-completed-applications":         "1000000",
		},
	})
	stage := play.New(play.Options{Client: c.RM.ClientAddress, Scheduler: c.RM.SchedulerAddress, Tracker: c.RM.TrackerAddress, Admin: c.RM.AdminAddress, AMInterval: pause})
	defer stage.Close()
	var nodes []*play.Node
	for range 4 {
		node, err := stage.AddNode(t.Context(), play.NodeSpec{Capacity: resource.Of(8192, 8)})
		require.NoError(t, err)
		nodes = append(nodes, node)
	}

	b := &book{t: t, killed: map[string]bool{}}
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	gang := []string{"gang:w=6x1g", "gang-timeout:1s"}
	for _, spec := range []play.AppSpec{
		{Queue: "a"}, {Queue: "b"}, {Queue: "c", Tags: gang},
		{Queue: "d", AM: resource.Of(1024, 1)}, {Queue: "d", AM: resource.Of(1024, 1), Tags: gang},
	} {
		clients.Go(func() { (&client{stage, b, spec}).run(ctx) })
	}
	for range kills {
		time.Sleep(rand.N(600 * time.Millisecond))
		c.Audit(t)
		c.RM.Kill()
		c.RM.Start(t)
		b.check(c)
	}
	c.Await(t, "a preemption", func() bool { return b.preemptions.Load() > 0 })
	stop()
	clients.Wait()
	b.check(c)
	t.Logf("%d kills, %d applications, %d containers, %d preempted", kills, len(b.killed), b.containers.Load(), b.preemptions.Load())

	for _, app := range c.Apps(t) {
		if !app.Ended() {
			c.Fairisle(t, "kill", app.ID).Succeed(t)
		}
	}
	for _, node := range nodes {
		c.Await(t, "an empty node", func() bool { return len(node.Running()) == 0 })
	}
	c.AwaitIdle(t)
	assert.NoError(t, stage.Err(), "such as a container id that was used twice")
}
