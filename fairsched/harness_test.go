package fairsched

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Rig drives a scheduler as its owner would, and audits after every step.
type Rig struct {
	*Scheduler
	t         testing.TB
	nodeIDs   []string
	submitted int32
	decisions []Decision
}

func GB(n int64) resource.Vector { return resource.Of(n*1024, 1) }

// PreemptingQueues are the defaults of a file in which every queue defends its share.
const PreemptingQueues = `<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>`

func Allocations(t testing.TB, body string) *fair.Config {
	result := allocfile.Parse([]byte("<allocations>"+body+"</allocations>"), allocfile.Options{Types: withGPU()})
	require.NoError(t, result.Err("test.xml"))
	return result.Config
}

func withGPU() resource.Types { return append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"}) }

func NewRig(t testing.TB, allocations string, tweaks ...func(*Settings)) *Rig {
	settings := DefaultSettings()
	settings.Types, settings.MaxAllocation = withGPU(), resource.Vector{64 * 1024, 64, 8}
	settings.Preemption, settings.UtilizationThreshold = true, 0
	for _, tweak := range tweaks {
		tweak(&settings)
	}
	s, err := New(settings, Allocations(t, allocations), time.Unix(1_700_000_000, 0))
	require.NoError(t, err)
	return &Rig{Scheduler: s, t: t}
}

func (r *Rig) Drain() {
	r.t.Helper()
	for more := true; more; more = r.workLeft {
		r.decisions = append(r.decisions, r.Step()...)
		require.Empty(r.t, r.Audit())
	}
}

// Pass lets time go by, with every node sending heartbeats.
func (r *Rig) Pass(d time.Duration) {
	r.t.Helper()
	for end := r.now.Add(d); r.now.Before(end); {
		r.Advance(r.now.Add(min(100*time.Millisecond, end.Sub(r.now))))
		for _, id := range r.nodeIDs {
			r.Heartbeat(id)
		}
		r.Drain()
	}
}

// NewNode adds the next of n1, n2 and so on, which is its host too.
func (r *Rig) NewNode(gigabytes int64, tweaks ...func(*NodeSpec)) string {
	r.t.Helper()
	id := fmt.Sprint("n", len(r.nodeIDs)+1)
	spec := NodeSpec{ID: id, Host: id, Rack: "/r1", Capacity: resource.Of(gigabytes*1024, 100)}
	for _, tweak := range tweaks {
		tweak(&spec)
	}
	require.NoError(r.t, r.AddNode(spec))
	r.nodeIDs = append(r.nodeIDs, id)
	r.Drain()
	return id
}

func (r *Rig) spec(queue string, tweaks ...func(*AppSpec)) AppSpec {
	r.submitted++
	spec := AppSpec{ID: AppID{Cluster: 1, Seq: r.submitted}, User: "u", Queue: queue}
	for _, tweak := range tweaks {
		tweak(&spec)
	}
	return spec
}

func (r *Rig) NewApp(queue string, tweaks ...func(*AppSpec)) AppID {
	r.t.Helper()
	spec := r.spec(queue, tweaks...)
	_, err := r.Submit(spec)
	require.NoError(r.t, err)
	require.NoError(r.t, r.StartAttempt(AttemptID{App: spec.ID, Number: 1}, nil))
	r.Drain()
	return spec.ID
}

func WithAM(size resource.Vector) func(*AppSpec) {
	return func(spec *AppSpec) { spec.AM = []Ask{{Location: Anywhere, Size: size}} }
}

func AnyNode(count int, size resource.Vector) Ask {
	return Ask{Key: AskKey{Priority: int32(size[resource.Memory] / 1024)}, Location: Anywhere, Size: size, Count: count}
}

// At returns the total's row for a host or rack.
func At(location string, total Ask) Ask {
	total.Location = location
	return total
}

func (r *Rig) Request(app AppID, rows ...Ask) {
	r.t.Helper()
	require.NoError(r.t, r.UpdateAsks(app, rows))
	r.Drain()
}

// Start collects the application's containers and has their nodes report them.
func (r *Rig) Start(app AppID) []Grant {
	grants := r.Collect(app)
	for _, g := range grants {
		r.Started(g.ID)
	}
	return grants
}

func (r *Rig) Run(app AppID, rows ...Ask) []Grant {
	r.t.Helper()
	r.Request(app, rows...)
	return r.Start(app)
}

func (r *Rig) Exit(grants ...Grant) {
	r.t.Helper()
	for _, g := range grants {
		r.Exited(g.ID)
	}
	r.Drain()
}

func (r *Rig) Decided(kind DecisionKind) (found []Decision) {
	for _, d := range r.decisions {
		if d.Kind == kind {
			found = append(found, d)
		}
	}
	return found
}

func (r *Rig) UsedGB(app AppID) int64 {
	view, _ := r.App(app)
	return view.Allocated[resource.Memory] / 1024
}

func nodesOf(grants []Grant) (ids []string) {
	for _, g := range grants {
		ids = append(ids, g.Node)
	}
	return ids
}

func WithGang(t testing.TB, tags ...string) func(*AppSpec) {
	gang, err := gangtag.Parse(tags, withGPU())
	require.NoError(t, err)
	return func(spec *AppSpec) { spec.Gang = gang }
}

// Now and Settings are for the tests outside the package.
func (r *Rig) Now() time.Time { return r.now }

func (r *Rig) Settings() *Settings { return &r.settings }

// Crowded returns a node of 12 GB that queue a fills, and an application in queue
// b that asks for more.
func Crowded(t *testing.T, allocations string, want Ask, tweaks ...func(*Settings)) (r *Rig, hog, late AppID) {
	r = NewRig(t, allocations, tweaks...)
	r.NewNode(12)
	hog = r.NewApp("a")
	r.Run(hog, AnyNode(12, GB(1)))
	late = r.NewApp("b")
	r.Run(late, want)
	return r, hog, late
}
