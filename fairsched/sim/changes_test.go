package sim

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
)

// mirror is an owner's copy of the views, fed by TakeChanges alone.
type mirror struct {
	sched  *fairsched.Scheduler
	apps   map[fairsched.AppID]fairsched.Usage
	nodes  map[string]fairsched.NodeView
	queues map[string]*fairsched.QueueState
}

func (m *mirror) AppChanged(id fairsched.AppID) {
	view, _ := m.sched.App(id)
	m.apps[id] = view.Usage
}

func (m *mirror) NodeChanged(id string) { m.nodes[id], _ = m.sched.Node(id) }

func (m *mirror) QueueChanged(name string) {
	m.queues[name] = &fairsched.QueueState{}
	m.sched.ReadQueue(name, m.queues[name])
}

func (m *mirror) queue(name string) *fairsched.QueueView {
	var children []*fairsched.QueueView
	for _, child := range m.queues[name].Children {
		children = append(children, m.queue(child))
	}
	return m.queues[name].View(children, m.sched.AppendFree(nil))
}

func TestTheReportedChangesKeepACopyOfTheViewsCurrent(t *testing.T) {
	for seed := range *seeds / 3 {
		m := mirror{}
		meddled(t, seed, 1, func(w *world, stepped bool) {
			if !stepped {
				return
			}
			if m.sched != w.sched {
				m = mirror{w.sched, map[fairsched.AppID]fairsched.Usage{}, map[string]fairsched.NodeView{}, map[string]*fairsched.QueueState{}}
			}
			w.sched.TakeChanges(&m)
			require.Equal(t, w.sched.Queues(), m.queue("root"), "seed %d", seed)
			for _, a := range w.apps {
				if view, known := w.sched.App(a.id); known {
					require.Equal(t, view.Usage, m.apps[a.id], "seed %d", seed)
				}
			}
			for _, n := range w.nodes {
				if view, known := w.sched.Node(n.ID); known {
					require.Equal(t, view, m.nodes[n.ID], "seed %d", seed)
				}
			}
		})
	}
}
