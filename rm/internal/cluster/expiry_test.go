package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestEachUnusedContainerExpiresAtItsOwnTime(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Site: site{"yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "5000"}})
	app := r.Start(rig.Unmanaged)
	app.Run(1)
	r.Pass(time.Second)
	first := app.Call(rig.Ask(1)).Granted[0]
	r.Pass(2 * time.Second)
	second := app.Call(rig.Ask(1)).Granted[0]

	r.Pass(2 * time.Second)
	assert.Empty(t, app.Poll().Completed)
	r.Pass(time.Second)
	completed := app.Poll().Completed
	require.Len(t, completed, 1)
	assert.Equal(t, first.ID, completed[0].ID)
	r.Pass(time.Second)
	assert.Empty(t, app.Poll().Completed)
	r.Pass(time.Second)
	completed = app.Poll().Completed
	require.Len(t, completed, 1)
	assert.Equal(t, second.ID, completed[0].ID)
}

func TestANodeInheritsNothingFromOneThatLeft(t *testing.T) {
	r, left := oneNode(t, rig.Options{})
	app, other := r.Start(rig.Unmanaged), r.Start(rig.Unmanaged)
	app.Run(1)
	other.Run(1)
	r.UnregisterNode(left.ID())
	next := r.AddNode("n2", 8)

	assert.Equal(t, []string{next.ID()}, app.Call(rig.Ask(1)).TokenNodes)
	other.Succeed()
	assert.Empty(t, next.Beat().EndedApps)
}
