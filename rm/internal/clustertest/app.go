package clustertest

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/requests"
)

// Owner is the user who submits the rig's applications.
const Owner = "alice"

// Edit changes a submission.
type Edit = func(*yarnpb.ApplicationSubmissionContext)

// Unmanaged is an Edit for an AM that takes no container.
func Unmanaged(ctx *yarnpb.ApplicationSubmissionContext) { ctx.UnmanagedAm = new(true) }

// InQueue returns an Edit that names a queue.
func InQueue(queue string) Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.Queue = &queue }
}

// Tagged returns an Edit that sets tags.
func Tagged(tags ...string) Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.ApplicationTags = tags }
}

// Submission returns the submission of a new application with an AM of 1 GB.
func (r *Rig) Submission(edits ...Edit) *yarnpb.ApplicationSubmissionContext {
	ctx := &yarnpb.ApplicationSubmissionContext{
		ApplicationId:   yarnconv.AppPB(r.NewApp()),
		AmContainerSpec: &yarnpb.ContainerLaunchContext{},
		Resource:        yarnconv.ResourcePB(r.Info().Types, GB(1)),
	}
	for _, edit := range edits {
		edit(ctx)
	}
	return ctx
}

// App is an application and the AM of its current attempt.
type App struct {
	ID      yarnid.App
	Attempt yarnid.Attempt
	// AM is the AM's own container.
	AM           model.Issued
	Registration *cluster.AMRegistration

	rig        *Rig
	responseID int32
}

// Accept submits an application.
func (r *Rig) Accept(edits ...Edit) *App {
	ctx := r.Submission(edits...)
	require.NoError(r.t, r.Submit(Owner, ctx))
	r.audit()
	id := yarnconv.App(ctx.GetApplicationId())
	return &App{ID: id, Attempt: yarnid.Attempt{App: id, Number: 1}, rig: r}
}

// Start submits an application and brings it to RUNNING.
func (r *Rig) Start(edits ...Edit) *App {
	a := r.Accept(edits...)
	if !a.View().Unmanaged {
		a.Launch()
	}
	a.Register()
	return a
}

// View returns the application as its owner sees it.
func (a *App) View() model.App {
	view, err := a.rig.App(Owner, a.ID)
	require.NoError(a.rig.t, err)
	return view
}

// TakeLaunch takes the application's launch from the rig, and starts nothing.
func (a *App) TakeLaunch() {
	r := a.rig
	r.audit()
	i := slices.IndexFunc(r.Launches, func(l model.Issued) bool { return l.ID.Attempt.App == a.ID })
	require.GreaterOrEqual(r.t, i, 0, "no AM of %s is to be launched", a.ID)
	a.AM, a.Attempt = r.Launches[i], r.Launches[i].ID.Attempt
	r.granted[a.AM.ID] = a.AM
	r.Launches = slices.Delete(r.Launches, i, i+1)
}

// Launch starts the AM on its node.
func (a *App) Launch() {
	a.TakeLaunch()
	a.rig.NodeOf(a.AM.Node).Running[a.AM.ID] = true
	a.rig.Launched(a.Attempt)
}

// Register registers the AM.
func (a *App) Register() {
	var err error
	a.Registration, err = a.rig.RegisterAM(a.Attempt, cluster.AMAddress{Host: "am", RPCPort: 7, TrackingURL: "am:4040"}, 1)
	require.NoError(a.rig.t, err)
	a.responseID = 0
}

// Try makes the AM's next call, and starts nothing.
func (a *App) Try(call cluster.AllocateCall) (*cluster.Allocation, error) {
	call.Attempt, call.ResponseID = a.Attempt, a.responseID
	reply, err := a.rig.Allocate(&call)
	if err == nil {
		a.responseID = reply.ResponseID
		for _, ct := range reply.Granted {
			a.rig.granted[ct.ID] = ct
		}
	}
	a.rig.audit()
	return reply, err
}

// Call is Try for a call that must succeed.
func (a *App) Call(call cluster.AllocateCall) *cluster.Allocation {
	reply, err := a.Try(call)
	require.NoError(a.rig.t, err)
	return reply
}

// Poll makes a call that changes nothing.
func (a *App) Poll() *cluster.Allocation { return a.Call(cluster.AllocateCall{}) }

// Ask returns a call that asks for containers of 1 GB.
func Ask(count int) cluster.AllocateCall {
	return cluster.AllocateCall{Asks: []fairsched.Ask{{Location: fairsched.Anywhere, Size: GB(1), Count: count}}}
}

// Run asks for containers of 1 GB, starts them and has their nodes report them.
// They must be granted at once.
func (a *App) Run(count int) []model.Issued {
	granted := a.Call(Ask(count)).Granted
	require.Len(a.rig.t, granted, count)
	for _, ct := range granted {
		a.rig.NodeOf(ct.Node).Running[ct.ID] = true
	}
	a.rig.Beat()
	return granted
}

// Exit ends the AM's process, and has its node report that.
func (a *App) Exit(status int32, diagnostics string) {
	node := a.rig.NodeOf(a.AM.Node)
	node.End(a.AM.ID, status, diagnostics)
	node.Beat()
}

// Succeed unregisters the AM.
func (a *App) Succeed() {
	require.NoError(a.rig.t, a.rig.FinishAM(a.Attempt, cluster.FinishRequest{Status: model.StatusSucceeded}))
	a.rig.audit()
}

// Submit reads a submission as the services do, and submits it.
func (r *Rig) Submit(user string, ctx *yarnpb.ApplicationSubmissionContext) error {
	return r.ClientService.Submit(user, requests.Submission(r.Info().Types, ctx))
}
