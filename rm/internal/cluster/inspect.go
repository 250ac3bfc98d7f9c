package cluster

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// inspector answers the questions of view.Live and view.Writer, which describe them. It
// changes no lifecycle, and holds the writer's lock for one small copy at a time.
type inspector struct {
	c *Cluster
	// turn lets one batch at a time wait for the writer's lock, so that a heartbeat
	// does not queue behind every client that is listing something.
	turn sync.Mutex
}

// batch runs one part of a long answer under the writer's lock.
func (i *inspector) batch(step func()) {
	i.turn.Lock()
	defer i.turn.Unlock()
	i.c.mu.do(step)
}

// inBatches calls visit under the writer's lock for each item.
func inBatches[T any](i *inspector, items []T, visit func(T)) {
	for batch := range slices.Chunk(items, view.BatchSize) {
		i.batch(func() {
			for _, item := range batch {
				visit(item)
			}
		})
	}
}

func (i *inspector) Ready() bool {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return !i.c.recovery.paused()
}

func (i *inspector) Metrics() model.Metrics {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	m := model.Metrics{ClusterView: i.c.sched.Cluster(), NodesIn: maps.Clone(i.c.nodes.inState), Utilized: i.c.nodes.utilized, MaxPriority: int32(i.c.policy.MaxPriority)}
	m.ContainersPerSecond = i.c.counts.AllocatedPerSecond(i.c.opts.Now())
	m.Counts, _ = i.c.counts.Of("root")
	return m
}

func (i *inspector) Queues() *fairsched.QueueView {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.sched.Queues()
}

func (i *inspector) Queue(name string) (*fairsched.QueueView, bool) {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.sched.Queue(name)
}

func (i *inspector) MaxAllocation(queue string) resource.Vector {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.sched.MaxAllocation(queue)
}

func (i *inspector) Reservations() []fairsched.ReservationView {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.sched.Reservations()
}

func (i *inspector) Node(id string) (model.Node, error) {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	n := i.c.nodes.byID[id]
	if n == nil {
		return model.Node{}, model.Refuse(model.ErrNotFound, "nodeId, %s, is not found", id)
	}
	return n.report(i.c.sched), nil
}

func (i *inspector) Allocations() *fair.Config {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.allocations
}

func (i *inspector) QueueAccess(queue, user string, groups []string) (submit, administer bool) {
	i.batch(func() { submit, administer = i.c.sched.QueueAccess(queue, user, groups) })
	return submit, administer
}

func (i *inspector) QueueCounts() map[string]model.Counts {
	var names []string
	i.batch(func() { names = i.c.counts.Names() })
	counts := make(map[string]model.Counts, len(names))
	inBatches(i, names, func(name string) {
		if of, ok := i.c.counts.Of(name); ok {
			counts[name] = of
		}
	})
	return counts
}

func (i *inspector) Nodes(states ...model.NodeState) []model.Node {
	var all []*node
	i.batch(func() { all = slices.AppendSeq(make([]*node, 0, len(i.c.nodes.byID)), maps.Values(i.c.nodes.byID)) })
	slices.SortFunc(all, func(a, b *node) int { return strings.Compare(a.ID, b.ID) })
	nodes := make([]model.Node, 0, len(all))
	inBatches(i, all, func(n *node) {
		if len(states) == 0 || slices.Contains(states, n.State) {
			nodes = append(nodes, n.report(i.c.sched))
		}
	})
	return nodes
}

func (i *inspector) LabelAssignments() (names []string, labelOf map[string]string) {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.labels.Names(), i.c.labels.Assignments()
}

func (i *inspector) Audits() model.Audits {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.auditor.results
}

func (i *inspector) StoreHealth() model.StoreHealth {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.journal.health()
}
