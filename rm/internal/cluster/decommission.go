package cluster

import (
	"maps"
	"net"
	"slices"
	"time"

	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// unknownPort is Hadoop's id for an excluded host that has not been seen.
func unknownPort(host string) string { return host + ":-1" }

// listExcludedHosts shows as decommissioned the hosts that were excluded before
// we started, as Hadoop does.
func (c *Cluster) listExcludedHosts() {
	for _, entry := range slices.Sorted(maps.Keys(c.hosts.Exclude)) {
		id, host := unknownPort(entry), entry
		if name, _, err := net.SplitHostPort(entry); err == nil {
			id, host = entry, name
		}
		n := &node{Node: model.Node{ID: id, Host: host, HTTPAddress: unknownPort(host), Version: "unknown", State: model.NodeNew}}
		c.nodes[id] = n
		c.setNodeState(n, model.NodeDecommissioned)
	}
}

// SetHosts applies new host rules. With graceful, a node that they bar finishes
// its work first, for at most its own timeout or else the given one.
func (c *Cluster) SetHosts(rules hostrules.Rules, graceful bool, timeout time.Duration) {
	c.lock()
	defer c.unlock()
	c.hosts = rules
	if !graceful {
		maps.DeleteFunc(c.recovery.draining, func(_ string, stored store.Node) bool { return !stored.ByHand })
	}
	for _, n := range c.nodes {
		entry, excluded := rules.Excludes(n.ID, n.Host, n.ip)
		switch {
		case !n.State.Active():
		case rules.Admits(n.ID, n.Host, n.ip) && n.drainedByHand:
		case rules.Admits(n.ID, n.Host, n.ip):
			c.recommission(n)
		case graceful && n.State.Scheduled() && entry.HasTimeout:
			c.startDrain(n, c.now, entry.Timeout)
		case graceful && n.State.Scheduled():
			c.startDrain(n, c.now, timeout)
		case excluded || n.State == model.NodeDecommissioning:
			c.deactivate(n, model.NodeDecommissioned)
		default:
			// Hadoop's name for a node that is in neither file.
			c.deactivate(n, model.NodeShutdown)
		}
	}
}

// startDrain also changes the timeout of a drain in progress, which still runs
// from the start.
func (c *Cluster) startDrain(n *node, started time.Time, timeout time.Duration) {
	n.DrainTimeout = timeout
	c.mark().nodes[n.ID] = struct{}{}
	if n.State != model.NodeDecommissioning {
		n.drainStarted = started
		c.sched.SetDraining(n.ID, true)
		c.setNodeState(n, model.NodeDecommissioning)
	}
	c.deadlines.clear(&n.drain)
	if timeout >= 0 {
		c.deadlines.set(&n.drain, n.drainStarted.Add(timeout), func() { c.deactivate(n, model.NodeDecommissioned) })
	}
}

func (c *Cluster) recommission(n *node) {
	if n.State == model.NodeDecommissioning {
		n.DrainTimeout = 0
		c.deadlines.clear(&n.drain)
		c.sched.SetDraining(n.ID, false)
		c.setNodeState(n, model.NodeRunning)
	}
}

// drained waits for applications as well as containers, because the node may be
// serving their shuffle data. It then leaves the node one heartbeat in which to
// hear that they have ended, so that it cleans up after them.
func (c *Cluster) drained(n *node) bool {
	scheduled, _ := c.sched.Node(n.ID)
	return n.apps.empty() && scheduled.Containers == 0 && len(n.orders.EndedApps) == 0
}

// ForceDecommission stops waiting for the nodes that are being drained.
func (c *Cluster) ForceDecommission() {
	c.lock()
	defer c.unlock()
	clear(c.recovery.draining)
	for _, n := range c.nodes {
		if n.State == model.NodeDecommissioning {
			c.deactivate(n, model.NodeDecommissioned)
		}
	}
}
