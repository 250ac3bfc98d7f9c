package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

type (
	site       = map[string]string
	submission = yarnpb.ApplicationSubmissionContext
)

// oneNode returns a cluster of one node of 8 GB.
func oneNode(t *testing.T, options rig.Options) (*rig.Rig, *rig.Node) {
	r := rig.New(t, options)
	return r, r.AddNode("n1", 8)
}

// requireEmpty lets the nodes carry out their orders, and then demands that all
// space is free.
func requireEmpty(t *testing.T, r *rig.Rig) {
	t.Helper()
	r.Pass(3 * time.Second)
	m := r.Metrics()
	require.Equal(t, fairsched.Usage{}, m.Usage)
	require.Equal(t, m.Capacity, m.Free)
	require.Equal(t, m.ContainersAllocated, m.ContainersReleased)
	require.Zero(t, r.TrackedContainers())
}

func TestManagedApplicationRunsToItsEnd(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Accept()
	assert.Equal(t, model.AttemptAllocated, app.View().Attempt.State)
	app.Launch()
	assert.Equal(t, model.AppAccepted, app.View().State)
	assert.Contains(t, app.View().Diagnostics, "waiting for AM container to Register")

	app.Register()
	tasks := app.Run(2)
	r.Pass(10 * time.Second)
	view := app.View()
	assert.Equal(t, model.AppRunning, view.State)
	assert.Equal(t, "root.default", view.Queue)
	assert.Equal(t, rig.GB(3), view.Usage.Allocated)
	assert.InDelta(t, 37.5, view.ClusterPercent, 0.01)
	assert.Equal(t, "am:4040", view.Attempt.OriginalURL)
	assert.Equal(t, "http://rm:8088/proxy/application_1700000000000_0001/", view.Attempt.TrackingURL)

	app.Succeed()
	app.Succeed()
	r.Beat()
	assert.Equal(t, model.AppFinished, app.View().State)
	assert.Empty(t, node.Heard.Stop, "the AM is left to clean up")
	assert.Empty(t, node.Heard.EndedApps)
	assert.Empty(t, app.Call(rig.Ask(1)).Granted, "a late heartbeat is answered")

	app.Exit(0, "")
	assert.ElementsMatch(t, []yarnid.Container{tasks[0].ID, tasks[1].ID}, node.Heard.Stop)
	assert.Equal(t, []yarnid.App{app.ID}, node.Heard.EndedApps)
	requireEmpty(t, r)
	view = app.View()
	assert.Equal(t, model.StatusSucceeded, view.FinalStatus)
	assert.Equal(t, model.AttemptFinished, view.Attempt.State)
	assert.Equal(t, rig.GB(30), view.Seconds)
	assert.Equal(t, model.Counts{Submitted: 1, Completed: 1, ContainersAllocated: 3, ContainersReleased: 3}, r.Metrics().Counts)
}

func TestWaitingAMSaysWhy(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Queues: `<queue name="a"><maxRunningApps>1</maxRunningApps></queue>`})
	first, second := r.Start(rig.InQueue("a")), r.Accept(rig.InQueue("a"))
	reasons, err := r.Why(rig.Owner, second.ID)
	require.NoError(t, err)
	require.Len(t, reasons, 1)
	assert.Equal(t, fairsched.ReasonQueueAppLimit, reasons[0].Code)
	assert.Contains(t, second.View().Diagnostics, reasons[0].Message)
	assert.Equal(t, 1, r.QueueCounts()["root.a"].Pending)
	r.Admin().Reload(rig.Queues(t, `<queue name="a"><maxRunningApps>0</maxRunningApps></queue>`))
	assert.Contains(t, second.View().Diagnostics, "1 of 0 applications", "a reload shows at once")
	r.Admin().Reload(rig.Queues(t, `<queue name="a"><maxRunningApps>1</maxRunningApps></queue>`))

	require.NoError(t, r.Kill(rig.Owner, first.ID, ""))
	second.Launch()
}

func TestKillInEveryState(t *testing.T) {
	steps := map[model.AttemptState]func(*rig.Rig, *rig.App){
		model.AttemptScheduled: func(*rig.Rig, *rig.App) {},
		model.AttemptAllocated: func(r *rig.Rig, _ *rig.App) { r.AddNode("n1", 8) },
		model.AttemptLaunched:  func(r *rig.Rig, a *rig.App) { r.AddNode("n1", 8); a.Launch() },
		model.AttemptRunning: func(r *rig.Rig, a *rig.App) {
			r.AddNode("n1", 8)
			a.Launch()
			a.Register()
			a.Run(2)
			a.Call(rig.Ask(9))
		},
	}
	for state, reach := range steps {
		t.Run(string(state), func(t *testing.T) {
			r := rig.New(t, rig.Options{})
			app := r.Accept()
			reach(r, app)
			require.Equal(t, state, app.View().Attempt.State)

			require.NoError(t, r.Kill("bob", app.ID, " wrong input "))
			require.NoError(t, r.Kill("carol", app.ID, ""))
			view := app.View()
			assert.Equal(t, model.AppKilled, view.State)
			assert.Equal(t, model.StatusKilled, view.FinalStatus)
			assert.Equal(t, "Application application_1700000000000_0001 was killed by user bob with diagnostic message: wrong input", view.Diagnostics)
			assert.Equal(t, "http://rm:8088/cluster/app/application_1700000000000_0001", view.Attempt.TrackingURL)
			assert.False(t, r.Alive(app.Attempt))
			requireEmpty(t, r)
		})
	}
}

func TestAMThatStartsAfterItsKillIsStopped(t *testing.T) {
	r, node := oneNode(t, rig.Options{})
	app := r.Accept()
	require.NoError(t, r.Kill(rig.Owner, app.ID, ""))
	app.Launch()
	orders := node.Beat()
	assert.Equal(t, []yarnid.Container{app.AM.ID}, orders.Stop)
	assert.Equal(t, []yarnid.App{app.ID}, orders.EndedApps)
	requireEmpty(t, r)
}

func TestSpaceComesBackAfterTheApplicationIsForgotten(t *testing.T) {
	r, node := oneNode(t, rig.Options{Site: site{"yarn.resourcemanager.max-completed-applications": "1"}})
	app := r.Start(rig.InQueue("passing"))
	tasks := app.Run(2)
	node.Stubborn = true
	require.NoError(t, r.Kill(rig.Owner, app.ID, ""))
	r.Start(rig.Unmanaged).Succeed()
	_, err := r.App(rig.Owner, app.ID)
	require.ErrorIs(t, err, model.ErrNoApp)
	assert.NotContains(t, r.QueueCounts(), "root.passing")
	assert.Equal(t, 2, r.Metrics().Submitted)

	r.Pass(2 * time.Second)
	assert.Equal(t, rig.GB(3), r.Metrics().Allocated)
	assert.Len(t, node.Beat().Stop, 3, "the order is repeated")

	node.End(tasks[0].ID, 143, "")
	delete(node.Running, tasks[1].ID)
	node.Beat()
	assert.Equal(t, rig.GB(1), r.Metrics().Allocated, "one was reported, and one is no longer listed")
	r.UnregisterNode(node.ID())
	requireEmpty(t, r)
}

func TestRefusedSubmissionLeavesNothing(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Queues: `<queue name="parent"><queue name="leaf"/></queue>`})
	for cause, edit := range map[string]rig.Edit{
		"no application id":    func(s *submission) { s.ApplicationId = nil },
		"no launch context":    func(s *submission) { s.AmContainerSpec = nil },
		"needs a size":         func(s *submission) { s.Resource = nil },
		"maximum":              func(s *submission) { s.Resource.Memory = new(int64(9000)) },
		"Invalid resource":     func(s *submission) { s.Resource.Memory = new(int64(-1)) },
		"credentials":          func(s *submission) { s.AmContainerSpec.Tokens = []byte("junk") },
		"reservation system":   func(s *submission) { s.ReservationId = &yarnpb.ReservationId{} },
		"labels are disabled":  func(s *submission) { s.NodeLabelExpression = new("gpu") },
		"root.parent":          rig.InQueue("parent"),
		"too many":             rig.Tagged(strings.Split("a b c d e f g h i j k", " ")...),
		"too long":             rig.Tagged(strings.Repeat("x", 101)),
		"printable ASCII":      rig.Tagged("é"),
		"gang:exec=4x2g+2vcor": rig.Tagged("gang:exec=many"),
	} {
		assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(edit)), cause)
	}
	assert.Empty(t, r.Apps(rig.Owner, model.Filter{}))
	assert.Empty(t, r.QueueCounts())
	requireEmpty(t, r)
}

func TestSubmissionIsIdempotent(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	ctx := r.Submission(func(s *submission) { s.ApplicationId.Id = new(int32(2)) })
	require.NoError(t, r.Submit("alice", ctx))
	require.NoError(t, r.Submit("alice", ctx))
	assert.ErrorContains(t, r.Submit("bob", ctx), "another user")
	assert.Len(t, r.Launches, 1)
	assert.EqualValues(t, 3, r.NewApp().Seq, "an id that was taken early is skipped")
}

func TestLifetime(t *testing.T) {
	r, _ := oneNode(t, rig.Options{})
	app := r.Start(func(s *submission) {
		s.ApplicationTimeouts = []*yarnpb.ApplicationTimeoutMap{{Timeout: new(int64(10))}}
	})
	r.Pass(9 * time.Second)
	assert.ErrorContains(t, rig.Err(r.SetExpiry(rig.Owner, app.ID, r.Now().Add(-time.Second))), "before the current time")
	require.NoError(t, rig.Err(r.SetExpiry(rig.Owner, app.ID, r.Now().Add(5*time.Second))))
	r.Pass(4 * time.Second)
	assert.Equal(t, model.AppRunning, app.View().State)
	r.Pass(time.Second)
	assert.Equal(t, model.AppKilled, app.View().State)
	assert.Contains(t, app.View().Diagnostics, "exceeded the lifetime")
	ended := app.View()
	assert.NoError(t, rig.Err(r.SetExpiry(rig.Owner, app.ID, r.Now().Add(time.Hour))))
	assert.Zero(t, rig.Must(r.SetPriority(rig.Owner, app.ID, 5)), "the priority in force")
	assert.ErrorContains(t, r.Move(rig.Owner, app.ID, "default"), "is KILLED")
	assert.Equal(t, ended, app.View())

	at, err := model.ParseExpiry("2030-01-02T03:04:05.678+0100")
	require.NoError(t, err)
	assert.Equal(t, "2030-01-02T02:04:05.678+0000", model.FormatExpiry(at.UTC()))
	_, err = model.ParseExpiry("tomorrow")
	assert.ErrorContains(t, err, "ISO 8601")
}

func TestMoveCarriesUsageAndCounts(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Queues: `<queue name="a"/><queue name="b"/>`})
	app := r.Start(rig.InQueue("a"))
	app.Run(2)
	err := r.Move(rig.Owner, app.ID, "nowhere")
	assert.ErrorContains(t, err, "nowhere")
	assert.NotErrorIs(t, err, model.ErrNotFound)

	require.NoError(t, r.Move(rig.Owner, app.ID, "b"))
	b, _ := r.Queue("b")
	assert.Equal(t, rig.GB(3), b.Allocated)
	assert.Equal(t, "root.b", app.View().Queue)
	counts := r.QueueCounts()
	assert.Equal(t, []int{0, 1, 1}, []int{counts["root.a"].Running, counts["root.b"].Running, counts["root"].Running})
}

func TestFilters(t *testing.T) {
	r, _ := oneNode(t, rig.Options{Queues: `<queue name="p"><queue name="a"/></queue><queue name="pp"/>`})
	r.Start(rig.InQueue("p.a"), rig.Tagged("Nightly"), func(s *submission) { s.ApplicationType = new("SPARK") })
	r.Pass(time.Second)
	r.Start(rig.InQueue("pp"), rig.Unmanaged).Succeed()
	require.NoError(t, r.Submit("bob", r.Submission(func(s *submission) { s.ApplicationName = new("etl") })))

	for _, c := range []struct {
		filter model.Filter
		want   []int32
	}{
		{model.Filter{}, []int32{1, 2, 3}},
		{model.Filter{Limit: 2}, []int32{1, 2}},
		{model.Filter{States: []model.AppState{model.AppRunning, model.AppAccepted}}, []int32{1, 3}},
		{model.Filter{FinalStatus: model.StatusSucceeded}, []int32{2}},
		{model.Filter{Users: []string{"bob"}}, []int32{3}},
		{model.Filter{Queues: []string{"p"}}, []int32{1}},
		{model.Filter{Queues: []string{"root.pp", "default"}}, []int32{2, 3}},
		{model.Filter{Types: []string{"spark"}}, []int32{1}},
		{model.Filter{Tags: []string{"nightly", "other"}}, []int32{1}},
		{model.Filter{Name: "etl"}, []int32{3}},
		{model.Filter{StartedFrom: r.Now()}, []int32{2, 3}},
		{model.Filter{StartedTo: r.Now().Add(-time.Millisecond)}, []int32{1}},
		{model.Filter{FinishedFrom: r.Now()}, []int32{2}},
	} {
		var got []int32
		for _, app := range r.Apps(rig.Owner, c.filter) {
			got = append(got, app.ID.Seq)
		}
		assert.Equal(t, c.want, got, "%+v", c.filter)
	}
}

// reentrant is a log destination that reads the cluster, and so would deadlock
// if it were written to under the lock.
type reentrant struct {
	rig   *rig.Rig
	lines []string
}

func (w *reentrant) Write(line []byte) (int, error) {
	w.rig.Metrics()
	w.lines = append(w.lines, string(line))
	return len(line), nil
}

func TestLoggingHappensOutsideTheLock(t *testing.T) {
	w := &reentrant{}
	w.rig = rig.New(t, rig.Options{Log: w})
	w.rig.Accept()
	require.Len(t, w.lines, 1)
	assert.Contains(t, w.lines[0], "application is ACCEPTED: app=application_1700000000000_0001 user=alice queue=root.default")
}
