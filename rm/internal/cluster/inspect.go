package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/alloc"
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

// pointersOf copies the values of one of the cluster's maps.
func pointersOf[K comparable, V any](i *inspector, m map[K]*V) (values []*V) {
	i.batch(func() { values = slices.AppendSeq(make([]*V, 0, len(m)), maps.Values(m)) })
	return values
}

func (i *inspector) Ready() bool {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return !i.c.recovery.paused()
}

func (i *inspector) Metrics() model.Metrics {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	m := model.Metrics{ClusterView: i.c.sched.Cluster(), NodesIn: maps.Clone(i.c.nodesIn), Utilized: i.c.utilized, MaxPriority: int32(i.c.policy.MaxPriority)}
	m.ContainersPerSecond = i.c.grants.lastSecond(i.c.opts.Now())
	if root := i.c.tallies["root"]; root != nil {
		m.Counts = root.Counts
	}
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
	n := i.c.nodes[id]
	if n == nil {
		return model.Node{}, model.Refuse(model.ErrNotFound, "nodeId, %s, is not found", id)
	}
	return n.report(i.c.sched), nil
}

func (i *inspector) Allocations() *alloc.Config {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.allocations
}

func (i *inspector) QueueAccess(queue, user string, groups []string) (submit, administer bool) {
	i.batch(func() { submit, administer = i.c.sched.QueueAccess(queue, user, groups) })
	return submit, administer
}

func (i *inspector) QueueCounts() map[string]model.Counts {
	tallies := pointersOf(i, i.c.tallies)
	counts := make(map[string]model.Counts, len(tallies))
	inBatches(i, tallies, func(t *tally) { counts[t.name] = t.Counts })
	return counts
}

func (i *inspector) Nodes(states ...model.NodeState) []model.Node {
	all := pointersOf(i, i.c.nodes)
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
	return slices.Sorted(maps.Keys(i.c.labels.known)), maps.Clone(i.c.labels.assigned)
}

func (i *inspector) Audits() model.Audits {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.audits
}

func (i *inspector) StoreHealth() model.StoreHealth {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	j := &i.c.journal
	health := model.StoreHealth{Failures: j.failures, HeldBack: len(j.held.causes)}
	if j.failure != nil {
		health.Err = fmt.Errorf("%w: %w", model.ErrStore, j.failure)
	}
	return health
}
