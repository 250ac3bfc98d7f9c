package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// QueueView is the state of a queue. Amounts are summed over all partitions.
type QueueView struct {
	Usage
	// Settings is shared with the scheduler and must not be changed.
	Settings *policy.Queue
	Parent   bool
	Dynamic  bool
	// Max is clipped to the cluster, and Demand, which includes usage, to Max.
	Min, Max, Demand   resource.Vector
	Share, SteadyShare resource.Vector
	MaxContainer       resource.Vector
	// AMLimit is zero on a parent.
	AMLimit resource.Vector
	// PendingApps are over a limit on running applications or have never had a container; ActiveApps are the
	// rest. Both include the queues below.
	PendingApps, ActiveApps int
	Children                []*QueueView
}

// Queues returns the whole tree.
func (s *Scheduler) Queues() *QueueView {
	view, _ := s.Queue("root")
	return view
}

// Queue returns a queue, named with or without "root.", and all below it.
func (s *Scheduler) Queue(name string) (*QueueView, bool) {
	q := s.queues.byName[fullName(name)]
	if q == nil {
		return nil, false
	}
	free := s.AppendFree(nil)
	var state QueueState
	var view func(q *queue) *QueueView
	view = func(q *queue) *QueueView {
		var children []*QueueView
		for _, child := range q.children {
			children = append(children, view(child))
		}
		s.inspector.readQueue(q, &state)
		return state.View(children, free)
	}
	return view(q), true
}

// QueueState is a copy of one queue's own figures. The rest of its view depends on its
// children and on the free space, which change without it.
type QueueState struct {
	// Children are full names. The slice is never changed, and may be kept.
	Children []string

	own QueueView
	// limit sums the maximums, not clipped to the cluster.
	limit resource.Vector
	// amBases has one entry for each partition.
	amBases []amBase
}

type amBase struct{ share, max, capacity resource.Vector }

// ReadQueue overwrites the state with that of the queue with this full name, and reports
// whether there is one. It reuses the state's memory.
func (s *Scheduler) ReadQueue(name string, state *QueueState) bool {
	q := s.queues.byName[name]
	if q != nil {
		s.inspector.readQueue(q, state)
	}
	return q != nil
}

func (in *inspector) readQueue(q *queue, state *QueueState) {
	*state = QueueState{Children: q.childNames, amBases: state.amBases[:0], own: QueueView{
		Settings: q.Queue, Parent: q.IsParent, Dynamic: !q.declared,
		MaxContainer: in.settings.knownTypes(in.settings.maxContainer(q.Queue)),
		PendingApps:  q.pendingApps, ActiveApps: q.activeApps,
	}}
	view := &state.own
	var capacity resource.Vector
	for _, a := range q.accounts {
		capacity = capacity.Plus(a.part.capacity)
		view.add(&a.Usage, +1)
		view.Max, state.limit = view.Max.Plus(a.limit()), state.limit.Plus(a.max).Min(resource.All(resource.Unbounded))
		view.Share, view.SteadyShare = view.Share.Plus(a.share), view.SteadyShare.Plus(a.steadyShare)
		if !q.IsParent {
			state.amBases = append(state.amBases, amBase{a.share, a.max, a.part.capacity})
		}
	}
	least, _ := q.Rules.Limits("", capacity)
	view.Min = in.settings.knownTypes(least)
}

// AppendFree appends the free space of each partition, for QueueState.View.
func (s *Scheduler) AppendFree(free []resource.Vector) []resource.Vector {
	for _, p := range s.partitions {
		free = append(free, p.free)
	}
	return free
}

// View completes the state by the views of its children and by the free space. It needs no
// scheduler.
func (q *QueueState) View(children []*QueueView, free []resource.Vector) *QueueView {
	view := q.own
	view.Children = children
	for i, base := range q.amBases[:min(len(q.amBases), len(free))] {
		view.AMLimit = view.AMLimit.Plus(amPartOf(view.Settings, view.Settings.Rules.AMBase(base.share, base.max, free[i])).Min(base.capacity))
	}
	if !view.Parent {
		view.Demand = view.Used().Plus(view.Pending)
	}
	for _, child := range children {
		view.Demand = view.Demand.Plus(child.Demand)
	}
	view.Demand = view.Demand.Min(q.limit)
	return &view
}
