package pages_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/timeline"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

// large returns 5,000 full nodes and 10,000 unfinished applications in 200 queues.
// Half of the applications run eight containers, and half wait for their masters.
func large(b *testing.B) (s *webtest.Site, last *clustertest.App) {
	const nodes, apps, queues = 5000, 10000, 200
	var tree strings.Builder
	for i := range queues {
		fmt.Fprintf(&tree, `<queue name="q%d"/>`, i)
	}
	s = webtest.New(b, clustertest.Options{Unaudited: true, Queues: tree.String()})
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
	for range timeline.Quarter.Length() / timeline.Interval {
		s.Jump(timeline.Interval)
		s.SampleQueues()
		s.Beat()
	}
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
		b.Run(page.name, func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(s.OK("GET", "/cluster"+page.path, ""))
			}
			b.ReportMetric(float64(size)/1024, "KB/page")
		})
	}
	// Lists are copied 64 records at a time. These are what a page does in one hold of the lock.
	b.Run("lock/tree", func(b *testing.B) {
		for b.Loop() {
			s.Queues()
		}
	})
	b.Run("lock/explain", func(b *testing.B) {
		for b.Loop() {
			_, err := s.Explain(clustertest.Owner, waiting.ID)
			require.NoError(b, err)
		}
	})
	b.Run("lock/ledger", func(b *testing.B) {
		for b.Loop() {
			s.Reservations()
		}
	})
}
