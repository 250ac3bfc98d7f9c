package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func TestAPauseDoesNotCountAgainstNodesAMsOrContainers(t *testing.T) {
	r, node := oneNode(t, rig.Options{NoticePauses: true})
	app := r.Start()
	started := app.Call(rig.Ask(1)).Granted[0]
	node.Running[started.ID] = true

	r.Jump(time.Hour)
	require.Equal(t, cluster.Normal, node.Beat().Action)
	assert.Empty(t, app.Poll().Completed)
	assert.Empty(t, node.Heard.Stop)
	assert.Equal(t, rig.GB(2), app.View().Usage.Allocated)
}

func TestSilenceBetweenPausesStillAddsUp(t *testing.T) {
	r, node := oneNode(t, rig.Options{NoticePauses: true, Site: site{"yarn.nm.liveness-monitor.expiry-interval-ms": "100000"}})
	node.Silent = true
	for range 99 {
		r.Jump(time.Minute)
		r.Pass(time.Second)
	}
	require.Len(t, r.Nodes(model.NodeRunning), 1)
	r.Pass(time.Second)
	assert.Len(t, r.Nodes(model.NodeLost), 1)
}

func TestAPauseDoesNotUseUpTheWaitForNodesAfterARestart(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	r.Start()
	node.Silent = true
	r.Restart(rig.Options{NoticePauses: true})
	r.Jump(time.Minute)
	r.Pass(9 * time.Second)
	require.False(t, r.Ready())
	r.Pass(time.Second)
	assert.True(t, r.Ready())
}
