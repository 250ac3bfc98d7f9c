package trackerrpc_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/config/racks"
	"github.com/fairisle/fairisle/rm/internal/rpc/trackerrpc"
)

func TestANodeGetsItsRackOnceTheScriptWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "topology")
		require.NoError(t, os.WriteFile(script, []byte("exit 1"), 0o700))
		topology := rig.Must(racks.New(siteconf.FromMap(map[string]string{"net.topology.script.file.name": script}), hclog.NewNullLogger()))
		require.Equal(t, racks.Default, topology.Resolve("127.0.0.1"))
		r := rig.New(t, rig.Options{})
		node := r.AddNode("127.0.0.1", 8)
		first := r.Start(rig.Unmanaged)
		first.Run(1)
		go trackerrpc.CorrectRacks(t.Context(), r.Cluster, topology)
		rackLater := func() string {
			time.Sleep(time.Minute)
			synctest.Wait()
			return rig.Must(r.Node(node.ID())).Rack
		}

		require.NoError(t, os.WriteFile(script, []byte("echo /a"), 0o700))
		require.Equal(t, "/a", rackLater())
		assert.Empty(t, first.Poll().Completed, "no container is lost for it")

		r.Beat()
		call := rig.Ask(1)
		inRack := call.Asks[0]
		inRack.Location, call.Asks[0].Strict = "/a", true
		call.Asks = append([]fairsched.Ask{inRack}, call.Asks...)
		assert.Len(t, first.Call(call).Granted, 1, "the scheduler knows the rack too")
	})
}
