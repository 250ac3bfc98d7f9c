package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestDrainByHand(t *testing.T) {
	options := rig.Options{Site: map[string]string{"yarn.admin.acl": "admin"}}
	begin := func(t *testing.T, timeout time.Duration) (*rig.Rig, *rig.Node, *rig.App) {
		r := rig.New(t, options)
		node := r.AddNode("h1", 8)
		app := r.Start()
		require.Equal(t, []string{"h1:1"}, rig.Must(r.Drain("admin", "H1", timeout)))
		return r, node, app
	}
	state := func(r *rig.Rig) model.NodeState { return rig.Must(r.Node("h1:1")).State }

	t.Run("the node finishes its work, is shut down, and may come back", func(t *testing.T) {
		r, node, app := begin(t, -1)
		r.SetHosts(hostrules.Rules{}, false, 0)
		assert.Empty(t, app.Call(rig.Ask(1)).Granted)
		r.Pass(time.Minute)
		assert.Equal(t, model.NodeDecommissioning, state(r))
		app.Succeed()
		app.Exit(0, "")
		r.Pass(3 * time.Second)
		assert.Equal(t, cluster.ShutDown, node.Heard.Action)
		require.NoError(t, node.Register())
		assert.Equal(t, model.NodeRunning, state(r))
	})
	t.Run("the timeout holds through a restart", func(t *testing.T) {
		r, node, _ := begin(t, 20*time.Second)
		r.Restart(options)
		require.NoError(t, node.Register())
		r.Pass(18 * time.Second)
		assert.Equal(t, model.NodeDecommissioning, state(r))
		r.Pass(2 * time.Second)
		assert.Equal(t, cluster.ShutDown, node.Heard.Action)
	})
	t.Run("it can be cancelled, unless the exclude file bars the node", func(t *testing.T) {
		r, _, app := begin(t, -1)
		rig.Must(r.CancelDrain("admin", "h1:1"))
		app.Run(1)
		r.SetHosts(hostrules.Rules{Exclude: map[string]hostrules.Entry{"h1": {}}}, true, -1)
		assert.ErrorContains(t, rig.Err(r.CancelDrain("admin", "h1")), "exclude file")
	})
	t.Run("refusals", func(t *testing.T) {
		r, _, _ := begin(t, -1)
		assert.ErrorIs(t, rig.Err(r.Drain(rig.Owner, "h1", -1)), model.ErrDenied)
		assert.ErrorIs(t, rig.Err(r.CancelDrain(rig.Owner, "h1")), model.ErrDenied)
		assert.ErrorIs(t, rig.Err(r.Drain("admin", "h", -1)), model.ErrNotFound)
	})
}
