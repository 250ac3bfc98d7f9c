package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarn"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

var withRecovery = rig.Options{Site: site{"yarn.resourcemanager.recovery.enabled": "true"}}

func TestARestartLaunchesAJobAgainOnlyIfTheSiteAsksForRecovery(t *testing.T) {
	for name, loseAM := range map[string]func(r *rig.Rig, node *rig.Node, app *rig.App, restart func()){
		"its node stopped first": func(r *rig.Rig, node *rig.Node, _ *rig.App, restart func()) {
			r.UnregisterNode(node.ID())
			node.Silent = true
			require.NoError(t, r.Flush())
			restart()
			r.AddNode("n2", 8)
		},
		"its node reports that it was stopped": func(_ *rig.Rig, node *rig.Node, app *rig.App, restart func()) {
			node.End(app.AM.ID, yarn.ExitAborted, "The node is shutting down.")
			restart()
			rejoin(t, node)
		},
		"its node has forgotten it": func(_ *rig.Rig, node *rig.Node, _ *rig.App, restart func()) {
			clear(node.Running)
			restart()
			rejoin(t, node)
		},
		"its node never comes back": func(r *rig.Rig, node *rig.Node, _ *rig.App, restart func()) {
			node.Silent = true
			restart()
			r.AddNode("n2", 8)
			r.Pass(15 * time.Minute)
		},
	} {
		run := func(options rig.Options) (*rig.Rig, *rig.App) {
			r, node := oneNode(t, options)
			app := r.Start()
			loseAM(r, node, app, func() { r.Restart(options) })
			return r, app
		}
		r, app := run(rig.Options{})
		assert.Empty(t, r.Launches, name)
		assert.Equal(t, model.AppFailed, app.View().State, name)
		assert.Contains(t, app.View().Diagnostics, "It is not launched again, because yarn.resourcemanager.recovery.enabled is not true", name)

		r, _ = run(withRecovery)
		assert.Len(t, r.Launches, 1, name)
	}
}

func TestAJobThatRanOnThroughARestartKeepsItsAttempts(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start()
	r.Restart(rig.Options{})
	rejoin(t, node)
	app.Register()
	app.Exit(1, "")
	app.Launch()
	assert.EqualValues(t, 2, app.Attempt.Number)
}

func TestAJobThatWasNeverLaunchedWaitsAsLongAsItsClientWould(t *testing.T) {
	afterAbsence := func(options rig.Options, absence time.Duration) model.App {
		r := rig.New(t, options)
		app := r.Accept()
		r.Jump(24 * time.Hour)
		r.RestartAfter(absence, options)
		return app.View()
	}
	assert.Equal(t, model.AppAccepted, afterAbsence(rig.Options{}, 15*time.Minute).State)
	assert.Equal(t, model.AppAccepted, afterAbsence(withRecovery, 1000*time.Hour).State)
	stale := afterAbsence(rig.Options{}, 16*time.Minute)
	assert.Equal(t, model.AppFailed, stale.State)
	assert.Contains(t, stale.Diagnostics, "had not been launched when the ResourceManager stopped, 16m0s ago")
}

func TestAStoreWithoutATimeOfItsOwnIsDatedByItsApplications(t *testing.T) {
	r := rig.New(t, rig.Options{})
	waiting, other := r.Accept(), r.Accept()
	r.Jump(time.Hour)
	require.NoError(t, r.Kill("yarn", other.ID, ""))
	require.NoError(t, r.Flush())
	delete(r.Store.Records, store.Key{Kind: store.KindAlive})
	r.RestartAfter(time.Minute, rig.Options{})
	assert.Equal(t, model.AppAccepted, waiting.View().State)
}
