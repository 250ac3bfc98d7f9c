package cluster

import (
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// batchSize is how many records a reader copies before it lets others in.
const batchSize = 64

// inBatches calls visit under the lock for each item, until it returns false.
func inBatches[T any](c *Cluster, items []T, visit func(T) bool) {
	for start := 0; start < len(items); start += batchSize {
		if start > 0 {
			// The mutex is not fair: without this we would take it straight back.
			runtime.Gosched()
		}
		var stopped bool
		c.locked(func() {
			stopped = slices.ContainsFunc(items[start:min(start+batchSize, len(items))], func(item T) bool { return !visit(item) })
		})
		if stopped {
			return
		}
	}
}

// readerPause is the least time between two batches of long lists, whoever reads
// them. A batch takes less than half of it to copy and to encode, so readers leave
// most of a core to nodes and AMs however hard they poll.
const readerPause = time.Millisecond

// paced cuts a list into batches, and waits for a turn before each but the first.
func paced[T any](c *Cluster, items []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for start := 0; start < len(items); start += batchSize {
			if start > 0 {
				c.readers <- struct{}{}
				time.Sleep(readerPause)
				<-c.readers
			}
			if !yield(items[start:min(start+batchSize, len(items))]) {
				return
			}
		}
	}
}

// pointersOf copies the values of one of the cluster's maps.
func pointersOf[K comparable, V any](c *Cluster, m map[K]*V) []*V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.AppendSeq(make([]*V, 0, len(m)), maps.Values(m))
}

// Info returns what stays the same while the ResourceManager runs.
func (c *Cluster) Info() model.Info { return c.info }

// Now is the time by the cluster's clock.
func (c *Cluster) Now() time.Time { return c.opts.Now() }

// Ready reports whether containers can be scheduled, which they cannot while a
// restart waits for its nodes.
func (c *Cluster) Ready() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.recovery.paused()
}

// Metrics returns the state of the whole cluster.
func (c *Cluster) Metrics() model.Metrics {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := model.Metrics{ClusterView: c.sched.Cluster(), NodesIn: maps.Clone(c.nodesIn), Utilized: c.utilized, MaxPriority: int32(c.policy.MaxPriority)}
	m.ContainersPerSecond = c.grants.lastSecond(c.opts.Now())
	if root := c.tallies["root"]; root != nil {
		m.Counts = root.Counts
	}
	return m
}

// Queues returns the tree of queues.
func (c *Cluster) Queues() *fairsched.QueueView {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sched.Queues()
}

// Queue returns a queue, named with or without "root.", and those below it.
func (c *Cluster) Queue(name string) (*fairsched.QueueView, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sched.Queue(name)
}

// QueueCounts is keyed by full queue name. A queue that has had no application
// is absent.
func (c *Cluster) QueueCounts() map[string]model.Counts {
	tallies := pointersOf(c, c.tallies)
	counts := make(map[string]model.Counts, len(tallies))
	inBatches(c, tallies, func(t *tally) bool {
		counts[t.name] = t.Counts
		return true
	})
	return counts
}

// MaxAllocation is the largest container of a queue, or of any if queue is empty.
func (c *Cluster) MaxAllocation(queue string) resource.Vector {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sched.MaxAllocation(queue)
}

// Reservations returns the ledger.
func (c *Cluster) Reservations() []fairsched.ReservationView {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sched.Reservations()
}

// Nodes lists, by id, the nodes in the given states, or all if none is given.
func (c *Cluster) Nodes(states ...model.NodeState) []model.Node {
	all := pointersOf(c, c.nodes)
	slices.SortFunc(all, func(a, b *node) int { return strings.Compare(a.ID, b.ID) })
	nodes := make([]model.Node, 0, len(all))
	for batch := range paced(c, all) {
		inBatches(c, batch, func(n *node) bool {
			if len(states) == 0 || slices.Contains(states, n.State) {
				nodes = append(nodes, c.nodeView(n))
			}
			return true
		})
	}
	return nodes
}

// Node returns the node with the id host:port.
func (c *Cluster) Node(id string) (model.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.nodes[id]
	if n == nil {
		return model.Node{}, model.Refuse(model.ErrNotFound, "nodeId, %s, is not found", id)
	}
	return c.nodeView(n), nil
}

func (c *Cluster) nodeView(n *node) model.Node {
	v := n.Node
	if !n.State.Scheduled() {
		return v
	}
	if s, ok := c.sched.Node(n.ID); ok {
		v.Used, v.Free, v.Reserved, v.Containers = s.Running, s.Free, s.Reserved, s.Containers
		if v.Failing = s.Failing; v.Failing {
			v.HealthReport = strings.TrimSpace(failingReport(s.PassedOverUntil) + " " + v.HealthReport)
		}
	}
	return v
}

// failingReport goes into the health report, which is where Hadoop's own commands and
// monitors look for what is wrong with a node.
func failingReport(until time.Time) string {
	const cause = "containers of several applications failed here as soon as they were started."
	if until.IsZero() {
		return "On trial with one container: " + cause
	}
	return "Passed over until " + until.UTC().Format(time.RFC3339) + ": " + cause
}
