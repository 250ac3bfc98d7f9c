//go:build conformance

package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestAllocationFileOnHDFSIsReloadedWhenItChanges(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{HDFS: true})
	put := func(queue string) {
		local := filepath.Join(c.Dir, queue+".xml")
		require.NoError(t, os.WriteFile(local, []byte(`<allocations><queue name="`+queue+`"/></allocations>`), 0o600))
		stock.DFS(t, c, "-put", "-f", local, "/queues.xml").Succeed(t)
	}
	put("first")
	// The file has to be there before the ResourceManager is pointed at it.
	site, err := os.ReadFile(filepath.Join(c.Conf, "yarn-site.xml"))
	require.NoError(t, err)
	c.WriteFile(t, "yarn-site.xml", strings.Replace(string(site), filepath.Join(c.Conf, "fair-scheduler.xml"), "${fs.defaultFS}/queues.xml", 1))
	c.RM.Stop(t)
	c.RM.Start(t)
	s := playtest.On(t, c)
	has := func(queue string) bool {
		reply, err := s.Client.GetQueueInfo(s.Context(), &yarnpb.GetQueueInfoRequest{QueueName: &queue})
		require.NoError(t, err)
		return reply.GetQueueInfo() != nil
	}
	require.True(t, has("first"))
	put("second")
	s.Await("the new queue", func() bool { return has("second") })
}
