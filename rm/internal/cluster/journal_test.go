package cluster_test

import (
	"bytes"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

var errFull = errors.New("no space left on device")

func TestFailingStoreRefusesSubmissionsAndLosesNothing(t *testing.T) {
	var log bytes.Buffer
	r, node := oneNode(t, rig.Options{Log: &log})
	running, retried, killed := r.Start(), r.Start(), r.Start()
	r.Store.Err = errFull

	refused := r.Submission(rig.InQueue("new"))
	assert.ErrorIs(t, r.Submit(rig.Owner, refused), errFull)
	assert.Len(t, r.Apps(rig.Owner, model.Filter{}), 3)
	assert.ErrorIs(t, r.Kill(rig.Owner, killed.ID, ""), model.ErrNotDurable)
	assert.ErrorIs(t, r.Kill(rig.Owner, killed.ID, ""), errFull, "asking again does not make it durable")
	assert.Equal(t, model.AppKilled, killed.View().State)
	running.Run(2)
	retried.Exit(1, "")
	assert.Empty(t, r.Launches, "no AM starts before its attempt is stored")
	assert.Equal(t, 1, bytes.Count(log.Bytes(), []byte("STATE CANNOT BE STORED")))

	r.Store.Err = nil
	retried.Launch()
	r.Restart(rig.Options{})
	rejoin(t, node)
	assert.Len(t, r.Apps(rig.Owner, model.Filter{}), 3)
	assert.Equal(t, model.AppKilled, killed.View().State)
	assert.Equal(t, rig.GB(3), running.View().Usage.Allocated)
	assert.Equal(t, retried.Attempt, retried.View().Attempt.ID)
	assert.NoError(t, r.Submit(rig.Owner, refused))
}

func TestRefusedSubmissionCanBeMadeAgain(t *testing.T) {
	r := rig.New(t, rig.Options{})
	ctx := r.Submission()
	r.Store.Err = errFull
	require.Error(t, r.Submit(rig.Owner, ctx))
	r.Store.Err = nil
	require.NoError(t, r.Submit(rig.Owner, ctx))
	assert.Len(t, r.Store.Names(store.KindApp), 1, "the refusal's deletion does not undo it")
}

func TestAnEndIsStoredBeforeAnyoneIsToldOfIt(t *testing.T) {
	for name, read := range map[string]func(*rig.Rig, *rig.App) model.App{
		"report": func(_ *rig.Rig, app *rig.App) model.App { return app.View() },
		"list":   func(r *rig.Rig, _ *rig.App) model.App { return r.Apps(rig.Owner, model.Filter{})[0] },
	} {
		r, _ := oneNode(t, rig.Options{})
		app := r.Accept(func(s *submission) { s.MaxAppAttempts = new(int32(1)) })
		r.LaunchFailed(app.Attempt, errors.New("refused"))
		require.Equal(t, model.AppFailed, read(r, app).State)
		r.Restart(rig.Options{})
		assert.Equal(t, model.AppFailed, app.View().State, name)
	}
}

func TestParallelSubmissionsAreEachAcceptedOnce(t *testing.T) {
	r := rig.New(t, rig.Options{})
	var clients sync.WaitGroup
	for range 20 {
		ctx := r.Submission()
		for range 3 {
			clients.Go(func() { assert.NoError(t, r.Submit(rig.Owner, ctx)) })
		}
	}
	clients.Wait()
	assert.Equal(t, 20, r.Metrics().Submitted)
	assert.Len(t, r.Store.Names(store.KindApp), 20)
}

func TestCorruptRecordIsSetAsideAndTheRestRecovered(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	lost, kept := r.Start(), r.Start()
	r.Store.Records[store.AppKey(lost.ID)] = []byte("\xff junk")
	var log bytes.Buffer
	r.Restart(rig.Options{Log: &log})
	rejoin(t, node)

	assert.Contains(t, log.String(), "[ERROR] A STORED RECORD CANNOT BE READ")
	assert.Len(t, r.Store.Aside, 2, "the application and its attempt")
	assert.Contains(t, node.Heard.Stop, lost.AM.ID)
	kept.Register()
}

// Hadoop writes an attempt's end and its application's one after the other.
func TestApplicationWhoseLastAttemptEndedIsCarriedToItsEnd(t *testing.T) {
	for want, end := range map[model.AppState]func(*rig.Rig, *rig.App){
		model.AppFinished: func(_ *rig.Rig, app *rig.App) { app.Succeed() },
		model.AppKilled:   func(r *rig.Rig, app *rig.App) { require.NoError(t, r.Kill(rig.Owner, app.ID, "")) },
		model.AppFailed:   func(_ *rig.Rig, app *rig.App) { app.Exit(1, "") },
	} {
		r, _ := oneNode(t, rig.Options{Site: site{"yarn.resourcemanager.am.max-attempts": "1"}})
		app := r.Start()
		require.NoError(t, r.Flush())
		running := r.Store.Records[store.AppKey(app.ID)]
		end(r, app)
		status := app.View().FinalStatus
		r.Store.Records[store.AppKey(app.ID)] = running
		r.Restart(rig.Options{Site: site{"yarn.resourcemanager.am.max-attempts": "1"}})
		assert.Equal(t, want, app.View().State)
		assert.Equal(t, status, app.View().FinalStatus)
	}
}

func BenchmarkRecoverTenThousandApplications(b *testing.B) {
	options := rig.Options{Unaudited: true}
	r := rig.New(b, options)
	for range 10000 {
		r.Accept()
	}
	for b.Loop() {
		r.Restart(options)
	}
	require.Equal(b, 10000, r.Metrics().Submitted)
}

func TestAttemptWhoseRecordIsCorruptGetsNoSecondAM(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Start()
	first := app.AM
	r.Store.Records[store.AttemptKey(app.Attempt)] = []byte("\xff junk")
	r.Restart(withRecovery)
	r.Restart(withRecovery)
	rejoin(t, node)

	app.Launch()
	assert.EqualValues(t, 2, app.Attempt.Number)
	assert.False(t, r.Alive(first.ID.Attempt))
	assert.Contains(t, node.Heard.Stop, first.ID)
}
