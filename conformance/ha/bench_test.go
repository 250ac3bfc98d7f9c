//go:build conformance

package ha

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const storedApps = 10_000

// BenchmarkRestart measures from the start of the process to the first container
// of a new application, with 10,000 ended ones in the store. On ZooKeeper both
// ResourceManagers read the same records. Hadoop is also measured without the ten
// seconds for which it waits for nodes.
func BenchmarkRestart(b *testing.B) {
	const waitKey = rm + "work-preserving-recovery.scheduling-wait-ms"
	for _, store := range []string{"bbolt", "zookeeper"} {
		b.Run(store, func(b *testing.B) {
			s := playtest.Start(b, cluster.Options{RM: cluster.Fairisle, ZooKeeper: store == "zookeeper", Yarn: cluster.Site{
				rm + "max-completed-applications": fmt.Sprint(storedApps), rm + "zk-timeout-ms": "60000",
			}})
			s.Nodes(4, 64)
			fill(b, s)
			b.Run("fairisle", func(b *testing.B) { restart(b, s, cluster.Fairisle) })
			if store == "zookeeper" {
				b.Run("hadoop", func(b *testing.B) { restart(b, s, cluster.Hadoop) })
				s.Cluster.SetYarn(b, cluster.Site{waitKey: "0"})
				b.Run("hadoop-without-wait", func(b *testing.B) { restart(b, s, cluster.Hadoop) })
			}
		})
	}
}

// fill stores applications that each have an attempt, and an AM that has come and gone.
func fill(b *testing.B, s *playtest.Scene) {
	var submitters errgroup.Group
	submitters.SetLimit(64)
	for range storedApps {
		submitters.Go(func() error {
			app, err := s.Start(b.Context(), play.AppSpec{Paused: true})
			if err != nil {
				return err
			}
			return app.Finish(b.Context())
		})
	}
	require.NoError(b, submitters.Wait())
}

func restart(b *testing.B, s *playtest.Scene, kind cluster.Kind) {
	c := s.Cluster
	for b.Loop() {
		b.StopTimer()
		c.RM.Stop(b)
		c.RM.Kind = kind
		b.StartTimer()

		ctx := s.Context()
		c.RM.Launch(b)
		poll(ctx, b, func() bool {
			_, err := s.Client.GetClusterMetrics(ctx, &yarnpb.GetClusterMetricsRequest{})
			return err == nil
		})
		app := s.App(play.AppSpec{}, play.Ask{Size: playtest.GB(1), Count: 1})
		poll(ctx, b, func() bool { return len(app.State().Running) == 1 })

		b.StopTimer()
		require.NoError(b, app.Finish(ctx))
		require.GreaterOrEqual(b, len(c.Apps(b)), storedApps)
		b.StartTimer()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/restart")
}

// poll is Cluster.Await without the growing pause, which would be measured.
func poll(ctx context.Context, b *testing.B, done func() bool) {
	for !done() {
		require.NoError(b, ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
}
