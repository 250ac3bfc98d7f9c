package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// maxDeparted bounds the nodes that are remembered after they have left. A
// node on an ephemeral port leaves a record at each restart.
const maxDeparted = 10000

type node struct {
	// Node holds all but the figures that the scheduler keeps.
	model.Node
	ip string
	// session differs for each registration.
	session  uint64
	liveness liveness
	// beats counts the heartbeats that were not duplicates.
	beats uint64
	// orders gathers the next reply. last is kept for a node that lost it.
	orders, last Orders

	containers containerSet
	// started counts the containers that the node must list.
	started int
	// apps have files on the node. slot is its own while it is active.
	apps slotSet
	slot int

	// utilized is the node's part of Metrics.Utilized.
	utilized resource.Vector
	// reportedLabel is the node's own choice, where nodes choose.
	reportedLabel string
	drainStarted  time.Time
	drain         deadline
	// drainedByHand is set by Drain, for a node that the host rules admit.
	drainedByHand bool
}

// Registration is a node's request to join, or to join again.
type Registration struct {
	// IP is the address of Host, if it has one.
	ID, Host, IP, Rack   string
	HTTPAddress, Version string
	Capacity, Physical   resource.Vector
	// Apps have files on the node.
	Apps []yarnid.App
	Report
}

// RegisterNode returns an error if the node must shut down, and otherwise any
// reason for which its labels were refused.
func (c *Cluster) RegisterNode(r *Registration) (labelRefusal string, err error) {
	if least := c.opts.Scheduler.MinAllocation; r.Capacity[resource.Memory] < least[resource.Memory] || r.Capacity[resource.VCores] < least[resource.VCores] {
		return "", fmt.Errorf("NodeManager from %s doesn't satisfy minimum allocations: it has %s, and the smallest container is %s",
			r.Host, c.info.Types.Format(r.Capacity), c.info.Types.Format(least))
	}
	c.lock()
	defer c.unlock()
	n := c.nodes[r.ID]
	_, wasDraining := c.recovery.draining[r.ID]
	if draining := wasDraining || n != nil && n.State == model.NodeDecommissioning; !draining && !c.hosts.Admits(r.ID, r.Host, r.IP) {
		return "", disallowed(r.ID)
	}
	if n == nil || !n.State.Active() {
		n = c.newNode(r)
	} else if n.Capacity != r.Capacity {
		if err := c.resizeNode(n, r.Capacity, -1); err != nil {
			return "", err
		}
	}
	// Whoever has mended a node restarts it.
	c.sched.ForgetFailures(n.ID)
	c.sessions++
	n.session, n.HTTPAddress, n.Version, n.Physical = c.sessions, r.HTTPAddress, r.Version, cmp.Or(r.Physical, r.Capacity)
	c.announce(&nodeChange{node: n, registered: true})
	// The node may not have received the last reply, and will not ask again.
	n.orders.Forget = append(n.orders.Forget, n.last.Forget...)
	n.last = Orders{}
	c.watch(&n.liveness, c.opts.NodeExpiry, func() { c.deactivate(n, model.NodeLost) })
	for _, id := range r.Apps {
		c.appOnNode(id, n)
	}
	labelRefusal = c.applyReport(n, &r.Report)
	c.nodeReregistered(n)
	// Its first heartbeat lists them again.
	n.orders.Stop = nil
	return labelRefusal, nil
}

func disallowed(id string) error {
	return fmt.Errorf("disallowed NodeManager %s: it is in the exclude file, or not in the include file", id)
}

func (c *Cluster) newNode(r *Registration) *node {
	for _, id := range []string{r.ID, unknownPort(r.Host), unknownPort(r.IP)} {
		if old := c.nodes[id]; old != nil && !old.State.Active() {
			c.forgetNode(old)
		}
	}
	n := &node{
		Node:       model.Node{ID: r.ID, Host: r.Host, Rack: r.Rack, State: model.NodeNew, Capacity: r.Capacity, HealthUpdated: c.now},
		ip:         r.IP,
		containers: containerSet{chain: onNode},
	}
	n.Label, n.slot = c.labels.of(n), c.nodeSlots.take(n)
	c.nodes[n.ID] = n
	return n
}

func (c *Cluster) forgetNode(n *node) {
	if c.nodes[n.ID] == n {
		delete(c.nodes, n.ID)
		c.nodesIn[n.State]--
	}
}

// UnregisterNode records that a node has shut down in good order.
func (c *Cluster) UnregisterNode(id string) {
	c.lock()
	defer c.unlock()
	switch n := c.nodes[id]; {
	case n == nil || !n.State.Active():
	case n.State == model.NodeDecommissioning:
		c.deactivate(n, model.NodeDecommissioned)
	default:
		c.deactivate(n, model.NodeShutdown)
	}
}

// link notes that the application has files on the node.
func (c *Cluster) link(a *app, n *node) {
	if !a.nodes.add(n.slot) {
		return
	}
	if a.slot == 0 {
		a.slot = c.appSlots.take(a)
	}
	n.apps.add(a.slot)
	c.expectLogs(a, n)
}

func (n *node) spec() fairsched.NodeSpec {
	return fairsched.NodeSpec{ID: n.ID, Host: n.Host, Rack: n.Rack, Label: n.Label, Capacity: n.Capacity, Silent: true}
}

// schedule adds a node that gets nothing until a heartbeat: one that has just
// registered has no keys with which to check a token until it has our reply.
func (c *Cluster) schedule(n *node) {
	if err := c.sched.AddNode(n.spec()); err != nil {
		c.fault(fmt.Sprintf("node %s could not join the scheduler: %v", n.ID, err))
	}
	c.setNodeState(n, model.NodeRunning)
}

// unschedule gives up every container on the node. If the node is heard from
// again, they are unknown and it is told to stop them.
func (c *Cluster) unschedule(n *node, to model.NodeState) {
	if n.State.Scheduled() {
		c.sched.RemoveNode(n.ID)
	}
	c.setNodeState(n, to)
	why := fmt.Sprintf("Container released on a *lost* node: %s is %s", n.ID, to)
	if to == model.NodeUnhealthy {
		why += ": " + n.HealthReport
		c.sched.NoteUnhealthy(n.spec())
	} else {
		c.sched.ForgetUnhealthy(n.ID)
	}
	for ct := range n.containers.all() {
		c.remove(ct)
		if ct.app != nil {
			c.reportCompletion(c.detachFromApp(ct, yarn.ExitAborted, why), ct, yarn.ExitAborted, why)
		}
	}
}

// deactivate takes a node out of the cluster for good.
func (c *Cluster) deactivate(n *node, to model.NodeState) {
	c.unschedule(n, to)
	for a := range c.appSlots.in(n.apps) {
		a.nodes.remove(n.slot)
	}
	c.nodeSlots.release(n.slot)
	c.deadlines.clear(&n.liveness.deadline)
	c.deadlines.clear(&n.drain)
	c.measure(n, model.Utilization{}, model.Utilization{})
	n.containers, n.apps, n.orders, n.last, n.DrainTimeout = containerSet{}, nil, Orders{}, Orders{}, 0

	c.departed = append(c.departed, n)
	if len(c.departed) > maxDeparted {
		c.forgetNode(c.departed[0])
		c.departed[0] = nil
		c.departed = c.departed[1:]
	}
}

// NodeSize is a new capacity for a node. Containers that no longer fit are
// killed after Overcommit, or never if that is negative.
type NodeSize struct {
	ID         string
	Capacity   resource.Vector
	Overcommit time.Duration
}

// ResizeNodes changes no node unless it knows them all.
func (c *Cluster) ResizeNodes(sizes ...NodeSize) error {
	c.lock()
	defer c.unlock()
	for _, size := range sizes {
		if n := c.nodes[size.ID]; n == nil || !n.State.Active() {
			return model.Refuse(model.ErrNotFound, "there is no active node %s", size.ID)
		}
		if size.Capacity.HasNegative() || !size.Capacity.FitsIn(resource.All(resource.MaxAmount)) {
			return fmt.Errorf("%s is not a possible capacity for %s", c.info.Types.Format(size.Capacity), size.ID)
		}
	}
	for _, size := range sizes {
		n := c.nodes[size.ID]
		if err := c.resizeNode(n, size.Capacity, size.Overcommit); err != nil {
			return err
		}
		n.orders.Capacity = &size.Capacity
		c.note(hclog.Info, "resized node", "node", n.ID, "capacity", c.info.Types.Format(size.Capacity))
	}
	return nil
}

// ResizeNode is ResizeNodes for one node, if the user is an administrator.
func (c *Cluster) ResizeNode(user, id string, capacity resource.Vector, overcommit time.Duration) error {
	if err := c.access.CheckAdmin(user); err != nil {
		return err
	}
	return c.ResizeNodes(NodeSize{id, capacity, overcommit})
}

func (c *Cluster) resizeNode(n *node, capacity resource.Vector, overcommit time.Duration) error {
	if n.State.Scheduled() {
		if err := c.sched.ResizeNode(n.ID, capacity, overcommit); err != nil {
			return err
		}
	}
	n.Capacity = capacity
	return nil
}

func (n *node) report(sched *fairsched.Scheduler) model.Node {
	v := n.Node
	if !n.State.Scheduled() {
		return v
	}
	if s, ok := sched.Node(n.ID); ok {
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
