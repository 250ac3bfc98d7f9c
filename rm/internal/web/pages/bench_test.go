package pages_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/history/usage"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

// large returns 5,000 full nodes and 10,000 unfinished applications in 200 queues.
// Half of the applications run eight containers, and half wait for their AMs.
// Another has had 2,000 containers preempted for it, and 1,000 more are warned.
func large(b *testing.B) (s *webtest.Site, last *clustertest.App) {
	const nodes, apps, queues = 5000, 10000, 200
	var tree strings.Builder
	tree.WriteString(`<queue name="urgent"><weight>200</weight><fairSharePreemptionTimeout>0</fairSharePreemptionTimeout></queue>`)
	for i := range queues {
		fmt.Fprintf(&tree, `<queue name="q%d"/>`, i)
	}
	s = webtest.New(b, clustertest.Options{Unaudited: true, Queues: tree.String(), Site: map[string]string{
		"yarn.scheduler.fair.preemption": "true",
		// The AMs here make one call, and start nothing.
		"yarn.am.liveness-monitor.expiry-interval-ms": "3600000", "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "3600000",
	}})
	for i := range nodes {
		s.AddNode(fmt.Sprintf("worker-%04d", i), 8)
	}
	for i := range apps {
		last = s.Accept(named(fmt.Sprintf("Nightly job %d", i)), clustertest.InQueue(fmt.Sprint("q", i%queues)))
		if i < nodes {
			last.Launch()
			last.Register()
			last.Call(clustertest.Ask(7))
		}
	}
	for range usage.Quarter.Length() / usage.Interval {
		s.Jump(usage.Interval)
		s.SampleQueues()
		s.Beat()
	}
	urgent := s.Start(clustertest.Unmanaged, clustertest.InQueue("urgent"))
	urgent.Call(clustertest.Ask(2000))
	s.Pass(20 * time.Second)
	require.Len(b, urgent.Poll().Granted, 2000)
	urgent.Call(clustertest.Ask(1000))
	s.Pass(2 * time.Second)
	require.Equal(b, clustertest.GB(1000), s.Metrics().Preempting)
	require.Equal(b, model.AttemptScheduled, last.View().Attempt.State)
	return s, last
}

func BenchmarkPages(b *testing.B) {
	s, waiting := large(b)
	for _, page := range []struct{ name, path string }{
		{"overview", ""},
		{"queues", "/scheduler"},
		{"queue", "/queue/q7"},
		{"apps", "/apps"},
		{"apps-searched", "/apps?q=nightly+77"},
		{"apps-sorted", "/apps?sort=name&page=100"},
		{"app", "/app/" + waiting.ID.String()},
		{"nodes", "/nodes?sort=-held"},
		{"node", "/node/worker-0007:1"},
		{"preemption", "/preemption"},
	} {
		measure(b, page.name, func() { s.OK("GET", "/cluster"+page.path, "") })
	}
	// Long lists are copied a few records at a time. These are the most that a page does in one hold of the lock.
	measure(b, "lock/tree", func() { s.Queues() })
	measure(b, "lock/ledger", func() { s.Reservations() })
	measure(b, "lock/explain", func() { _, _ = s.Explain(clustertest.Owner, waiting.ID) }) // The page has shown that it succeeds.
}

// measure also reports processor time, which a busy machine does not stretch.
func measure(b *testing.B, name string, work func()) {
	used := func() float64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	b.Run(name, func(b *testing.B) {
		before := used()
		for b.Loop() {
			work()
		}
		b.ReportMetric((used()-before)/float64(b.N), "cpu-ms/op")
	})
}
