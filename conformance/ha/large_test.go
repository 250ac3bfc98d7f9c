//go:build conformance

package ha

import (
	"strings"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The site allows 4 MB, and the server, which is told less, 3 MB.
func TestRecordsThatAreLargeOrRefusedHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{RM: cluster.Fairisle, ZooKeeper: true, Yarn: cluster.Site{
		rm + "zk-max-znode-size.bytes": "4194304", rm + "work-preserving-recovery.scheduling-wait-ms": "0",
	}})
	c.ZooKeeper.MaxBuffer = 3 << 20
	c.ZooKeeper.Start(t)
	c.RM.Start(t)
	s := playtest.On(t, c)
	submit := func(kilobytes int) (*play.App, error) {
		return s.Submit(t.Context(), play.AppSpec{Edit: func(c *yarnpb.ApplicationSubmissionContext) {
			c.AmContainerSpec.Command = []string{strings.Repeat("x", kilobytes<<10)}
		}})
	}
	var clients sync.WaitGroup
	for range 24 {
		clients.Go(func() {
			_, err := submit(450)
			assert.NoError(t, err)
		})
	}
	clients.Go(func() {
		_, err := submit(3500)
		assert.ErrorContains(t, err, "ZooKeeper at")
	})
	clients.Wait()
	locked, err := submit(2500)
	require.NoError(t, err)

	conn := c.ZooKeeper.Connect(t)
	permit := func(rights int32) {
		_, err := conn.SetACL(appRoot+locked.ID.String(), zk.WorldACL(rights), -1)
		require.NoError(t, err)
	}
	permit(zk.PermRead | zk.PermAdmin)
	require.ErrorContains(t, locked.Kill(t.Context()), "a restart would undo it")
	_, err = submit(1)
	require.NoError(t, err)
	permit(zk.PermAll)
	c.Await(t, "the retry", func() bool {
		return strings.Contains(get(t, c.RM, "/metrics").Body, "fairisle_store_records_held_back 0")
	})

	c.RM.Kill()
	c.RM.Start(t)
	assert.Len(t, c.Apps(t), 26)
	assert.Equal(t, "KILLED", c.App(t, locked.ID.String()).State)
}
