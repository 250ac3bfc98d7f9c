package fairsched

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// benchCluster is a scheduler whose nodes never fall silent, with applications
// spread evenly over its queues.
type benchCluster struct {
	*Scheduler
	apps    []AppID
	running []ContainerID
}

func newBenchCluster(b *testing.B, nodes, apps, queues int, allocations string) *benchCluster {
	var declared strings.Builder
	for i := range queues {
		fmt.Fprintf(&declared, `<queue name="q%d"/>`, i)
	}
	r := newRig(b, allocations+declared.String(), func(s *Settings) { s.SkipNodeMultiplier = 1e6 })
	c := &benchCluster{Scheduler: r.Scheduler}
	for i := range nodes {
		host := fmt.Sprint("n", i)
		require.NoError(b, c.AddNode(NodeSpec{ID: host + ":1", Host: host, Rack: fmt.Sprint("/r", i/40), Capacity: resource.Of(48*1024, 48)}))
	}
	for i := range apps {
		c.submit(b, fmt.Sprint("q", i%queues))
	}
	return c
}

func (c *benchCluster) submit(b *testing.B, queue string) AppID {
	id := AppID{Cluster: 1, Seq: int32(len(c.apps) + 1)}
	_, err := c.Submit(AppSpec{ID: id, User: "u", Queue: queue})
	require.NoError(b, err)
	require.NoError(b, c.StartAttempt(AttemptID{App: id, Number: 1}, nil))
	c.apps = append(c.apps, id)
	return id
}

// step starts whatever is granted, and returns how many containers that was.
func (c *benchCluster) step() (placed int) {
	for _, d := range c.Step() {
		if d.Kind != Granted {
			continue
		}
		placed++
		for _, g := range c.Collect(d.App) {
			c.Started(g.ID)
			c.running = append(c.running, g.ID)
		}
	}
	return placed
}

func (c *benchCluster) settleDown() {
	for c.step(); c.workLeft; c.step() {
	}
}

func (c *benchCluster) endOne(random *rand.Rand) {
	i, last := random.IntN(len(c.running)), len(c.running)-1
	c.Exited(c.running[i])
	c.running[i], c.running = c.running[last], c.running[:last]
}

func benchSizes(b *testing.B, run func(b *testing.B, c *benchCluster)) {
	for _, size := range [][3]int{{5000, 1000, 100}, {50000, 1000, 100}, {5000, 10000, 100}, {5000, 1000, 1000}} {
		b.Run(fmt.Sprintf("nodes=%d/apps=%d/queues=%d", size[0], size[1], size[2]), func(b *testing.B) {
			run(b, newBenchCluster(b, size[0], size[1], size[2], ""))
		})
	}
}

// BenchmarkPlacement is the whole life of containers on a cluster with room: an
// application asks for twenty, gets them, and twenty others end.
func BenchmarkPlacement(b *testing.B) {
	benchSizes(b, func(b *testing.B, c *benchCluster) {
		random, rows := rand.New(rand.NewPCG(1, 2)), []Ask{anywhere(20, gb(1))}
		askOnce := func() int {
			if err := c.UpdateAsks(c.apps[random.IntN(len(c.apps))], rows); err != nil {
				b.Fatal(err)
			}
			return c.step()
		}
		for len(c.running) < 50_000 {
			askOnce()
		}
		placed := 0
		for b.Loop() {
			for range 20 {
				c.endOne(random)
			}
			placed += askOnce()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(placed), "ns/placement")
	})
}

// BenchmarkFullCluster keeps a million containers of 32 shapes pending on a full
// cluster, so that every end leaves a fragment that few of them fit.
func BenchmarkFullCluster(b *testing.B) {
	benchSizes(b, func(b *testing.B, c *benchCluster) {
		random := rand.New(rand.NewPCG(1, 2))
		ask := func(app AppID, count int) {
			size := resource.Of(1024*(1+int64(app.Seq)%8), 1+int64(app.Seq)/8%4)
			if err := c.UpdateAsks(app, []Ask{anywhere(count, size)}); err != nil {
				b.Fatal(err)
			}
		}
		for _, app := range c.apps {
			ask(app, 1<<30)
		}
		c.settleDown()
		for _, app := range c.apps {
			ask(app, 1_000_000/len(c.apps))
		}
		placed := 0
		for b.Loop() {
			c.Advance(c.now.Add(20 * time.Microsecond))
			c.endOne(random)
			granted := c.step()
			for _, id := range c.running[len(c.running)-granted:] {
				ask(id.Attempt.App, 1_000_000/len(c.apps))
			}
			placed += granted
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(placed), "ns/placement")
	})
}

// BenchmarkPreemption has twenty queues take half of 10,000 full nodes from
// twenty others, and reports the longest step.
func BenchmarkPreemption(b *testing.B) {
	var steps []time.Duration
	for b.Loop() {
		c := newBenchCluster(b, 10000, 200, 20, preempting)
		for _, app := range c.apps {
			require.NoError(b, c.UpdateAsks(app, []Ask{anywhere(600, gb(4))}))
		}
		c.settleDown()
		for i := range 200 {
			require.NoError(b, c.UpdateAsks(c.submit(b, fmt.Sprint("new", i%20)), []Ask{anywhere(300, gb(4))}))
		}
		var killed []ContainerID
		for c.Cluster().PendingContainers > 0 {
			began := time.Now()
			c.Advance(c.now.Add(20 * time.Millisecond))
			for _, id := range killed {
				c.Exited(id)
			}
			killed = killed[:0]
			for _, d := range c.Step() {
				if d.Kind == Killed {
					killed = append(killed, d.Container)
				}
			}
			steps = append(steps, time.Since(began))
		}
	}
	b.ReportMetric(float64(slices.Max(steps).Microseconds())/1000, "ms/longest-step")
	b.ReportMetric(float64(len(steps))*0.02/float64(b.N), "virtual-s/to-share")
}
