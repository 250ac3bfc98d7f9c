package cluster_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// world plays random but possible histories of nodes, AMs and users.
type world struct {
	*rig.Rig
	t       *testing.T
	rand    *rand.Rand
	options rig.Options
	// ids are those of all the containers ever granted.
	ids   map[yarnid.Container]bool
	nodes []*rig.Node
	apps  []*rig.App
	// held are the containers that AMs were given and have not heard the end of.
	held []model.Issued
	// told are the ends that AMs have heard since they registered.
	told map[yarnid.Container]bool
}

func pick[T any](w *world, items []T) T { return items[w.rand.IntN(len(items))] }

func (w *world) submit() {
	edits := []rig.Edit{rig.InQueue(pick(w, []string{"a", "b", "c.d"}))}
	for _, edit := range []rig.Edit{rig.Unmanaged, keepContainers, rig.Tagged("gang:w=3x1g", "gang-timeout:5s", "gang-style:hard")} {
		if w.rand.IntN(4) == 0 {
			edits = append(edits, edit)
		}
	}
	w.apps = append(w.apps, w.Accept(edits...))
}

// drive takes an application's next natural step.
func (w *world) drive(app *rig.App) {
	view, err := w.App(rig.Owner, app.ID)
	if err != nil {
		return
	}
	// A restart may have lost the launch, and then no AM is there to register.
	if view.Attempt.State == model.AttemptLaunched && view.Attempt.ID != app.Attempt {
		return
	}
	switch view.Attempt.State {
	case model.AttemptAllocated:
		for app.TakeLaunch(); app.Attempt != view.Attempt.ID; {
			app.TakeLaunch()
		}
		w.NodeOf(app.AM.Node).Running[app.AM.ID] = true
		w.Launched(app.Attempt)
	case model.AttemptLaunched:
		app.Register()
		maps.DeleteFunc(w.told, func(id yarnid.Container, _ bool) bool { return id.Attempt.App == app.ID })
	case model.AttemptRunning:
		w.allocate(app)
	}
}

func (w *world) allocate(app *rig.App) {
	call := rig.Ask(w.rand.IntN(5))
	if call.Progress = w.rand.Float32(); call.Progress < 0.1 {
		call.Blacklist = []string{"n9"}
	}
	for _, ct := range w.held {
		switch roll := w.rand.IntN(12); {
		case ct.ID.Attempt != app.Attempt:
		case roll == 0:
			call.Release = append(call.Release, ct.ID)
		case roll == 1:
			call.Resizes = append(call.Resizes, cluster.Resize{ID: ct.ID, Size: rig.GB(2), Grow: true})
		}
	}
	reply, err := app.Try(call)
	if errors.Is(err, model.ErrNoAttempt) {
		return
	}
	require.NoError(w.t, err)
	for _, ct := range reply.Granted {
		require.False(w.t, w.ids[ct.ID], "%s was granted twice", ct.ID)
		w.ids[ct.ID] = true
		if w.held = append(w.held, ct); w.rand.IntN(5) > 0 {
			w.NodeOf(ct.Node).Running[ct.ID] = true
		}
	}
	for _, done := range reply.Completed {
		require.False(w.t, w.told[done.ID], "the end of %s was told twice", done.ID)
		w.told[done.ID] = true
		w.held = slices.DeleteFunc(w.held, func(ct model.Issued) bool { return ct.ID == done.ID })
	}
	for _, ct := range w.held {
		// A restart forgets a container that no node reports.
		if ct.ID.Attempt == app.Attempt && !ct.At.Before(w.Info().Started) {
			require.NoError(w.t, rig.Err(w.Container(rig.Owner, ct.ID)), "%s ended, and its AM was not told", ct.ID)
		}
	}
}

func (w *world) upset(node *rig.Node) {
	running := slices.SortedFunc(maps.Keys(node.Running), yarnid.Container.Compare)
	node.Next.NodeUtilization.PhysicalMB = w.rand.Int64N(2) * 1024
	switch roll := w.rand.IntN(14); {
	case roll == 0:
		node.Next.Unhealthy = !node.Next.Unhealthy
	case roll == 1:
		node.Silent = true
	case roll == 2:
		node.Stubborn = !node.Stubborn
	case roll == 3:
		w.options.Hosts = hostrules.Rules{Exclude: hosts(node.Registration.Host)}
		w.SetHosts(w.options.Hosts, w.rand.IntN(2) == 0, 4*time.Second)
	case roll == 4:
		_ = w.ResizeNode("yarn", node.ID(), rig.GB(2), time.Second) // It may have left.
	case roll < 9:
		node.Silent = node.Register() != nil
	case len(running) == 0:
	case roll == 9:
		delete(node.Running, pick(w, running))
	default:
		node.End(pick(w, running), 1, "")
	}
}

func (w *world) step() {
	app := pick(w, w.apps[max(len(w.apps)-6, 0):])
	// The commands may be refused, because the application may have ended.
	switch roll := w.rand.IntN(40); {
	case roll < 3:
		w.submit()
	case roll == 3:
		_ = w.Kill(rig.Owner, app.ID, "")
	case roll == 4:
		_ = w.FailAttempt(rig.Owner, app.Attempt)
	case roll == 5:
		_ = w.FinishAM(app.Attempt, cluster.FinishRequest{Status: model.StatusSucceeded})
	case roll == 6:
		_ = w.Move(rig.Owner, app.ID, pick(w, []string{"a", "b"}))
	case roll == 7 && w.rand.IntN(3) == 0:
		w.Restart(w.options)
	case roll == 8 && w.rand.IntN(2) == 0:
		w.Reload(rig.Queues(w.t, pick(w, []string{preempting.Queues, preempting.Queues, guarded})))
	case roll < 12:
		w.upset(pick(w, w.nodes))
	case roll < 18:
		w.Pass(time.Second)
	default:
		w.drive(app)
	}
}

// guarded declares a queue that is otherwise made for its applications, and gives it ACLs.
const guarded = `<queue name="root"><aclSubmitApps>alice</aclSubmitApps><aclAdministerApps> </aclAdministerApps>
	<queue name="c"><aclAdministerApps>bob</aclAdministerApps><queue name="d"><aclSubmitApps>carol</aclSubmitApps></queue></queue></queue>`

const seeds = 40

func TestAnyHistoryEndsWithNothingLeft(t *testing.T) {
	options := rig.Options{Queues: preempting.Queues, Site: site{
		"yarn.scheduler.fair.preemption":                                  "true",
		"yarn.scheduler.fair.waitTimeBeforeKill":                          "1000",
		"yarn.resourcemanager.max-completed-applications":                 "2",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                     "5000",
		"yarn.am.liveness-monitor.expiry-interval-ms":                     "15000",
		"yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "6000",
	}}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{Rig: rig.New(t, options), t: t, options: options, ids: map[yarnid.Container]bool{}, told: map[yarnid.Container]bool{}, rand: rand.New(rand.NewPCG(seed, 0))}
			w.nodes = []*rig.Node{w.AddNode("n1", 4), w.AddNode("n2", 4), w.AddNode("n3", 4)}
			w.submit()
			for range 400 {
				w.step()
				w.RequirePublished(t)
			}
			for _, app := range w.Apps(rig.Owner, model.Filter{}) {
				_ = w.Kill(rig.Owner, app.ID, "") // An earlier kill may have pushed it out of the history.
			}
			for _, node := range w.nodes {
				node.Stubborn = false
			}
			w.Pass(15 * time.Second)
			requireEmpty(t, w.Rig)
			m := w.Metrics()
			assert.Equal(t, m.Submitted, m.Completed+m.Failed+m.Killed)
			assert.Len(t, w.Store.Names(store.KindApp), 2, "the store holds the history and no more")
			assert.Len(t, w.Store.Names(store.KindNode), m.Nodes)
			_, err := store.Recover(w.Store, resource.Standard(), hclog.NewNullLogger())
			require.NoError(t, err)
			assert.Empty(t, w.Store.Aside, "no record was left without its application")
			assert.Zero(t, m.ActiveUsers)
			assert.Equal(t, len(w.Nodes(model.NodeRunning, model.NodeUnhealthy, model.NodeDecommissioning)), w.Deadlines(), "only nodes are watched")
		})
	}
}
