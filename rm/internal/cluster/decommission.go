package cluster

import (
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/rm/internal/store"
)

// HostRules are the include and exclude files. An entry is a host name, an IP
// address, or the host:port of one node, in lower case. The zero value admits every node.
type HostRules struct {
	// Include, unless it is empty, names the only nodes that may join.
	Include, Exclude map[string]HostEntry
}

// HostEntry is what a file says of a host.
type HostEntry struct {
	// Timeout, if HasTimeout, bounds a graceful decommission. Negative is never.
	Timeout    time.Duration
	HasTimeout bool
}

// lookUp finds a node under any of its names.
func lookUp(hosts map[string]HostEntry, names ...string) (HostEntry, bool) {
	for _, name := range names {
		if entry, ok := hosts[strings.ToLower(name)]; ok {
			return entry, true
		}
	}
	return HostEntry{}, false
}

func (r *HostRules) admits(names ...string) bool {
	_, included := lookUp(r.Include, names...)
	_, excluded := lookUp(r.Exclude, names...)
	return !excluded && (included || len(r.Include) == 0)
}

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
		n := &node{Node: Node{ID: id, Host: host, HTTPAddress: unknownPort(host), Version: "unknown", State: NodeNew}}
		c.nodes[id] = n
		c.setNodeState(n, NodeDecommissioned)
	}
}

// SetHosts applies new host rules. With graceful, a node that they bar finishes
// its work first, for at most its own timeout or else the given one.
func (c *Cluster) SetHosts(rules HostRules, graceful bool, timeout time.Duration) {
	c.lock()
	defer c.unlock()
	c.hosts = rules
	if !graceful {
		maps.DeleteFunc(c.recovery.draining, func(_ string, stored store.Node) bool { return !stored.ByHand })
	}
	for _, n := range c.nodes {
		entry, excluded := lookUp(rules.Exclude, n.ID, n.Host, n.ip)
		switch {
		case !n.State.Active():
		case rules.admits(n.ID, n.Host, n.ip) && n.drainedByHand:
		case rules.admits(n.ID, n.Host, n.ip):
			c.recommission(n)
		case graceful && n.State.Scheduled() && entry.HasTimeout:
			c.startDrain(n, c.now, entry.Timeout)
		case graceful && n.State.Scheduled():
			c.startDrain(n, c.now, timeout)
		case excluded || n.State == NodeDecommissioning:
			c.deactivate(n, NodeDecommissioned)
		default:
			// Hadoop's name for a node that is in neither file.
			c.deactivate(n, NodeShutdown)
		}
	}
}

// startDrain also changes the timeout of a drain in progress, which still runs
// from the start.
func (c *Cluster) startDrain(n *node, started time.Time, timeout time.Duration) {
	n.DrainTimeout = timeout
	c.mark().nodes[n.ID] = struct{}{}
	if n.State != NodeDecommissioning {
		n.drainStarted = started
		c.sched.SetDraining(n.ID, true)
		c.setNodeState(n, NodeDecommissioning)
	}
	c.deadlines.clear(&n.drain)
	if timeout >= 0 {
		c.deadlines.set(&n.drain, n.drainStarted.Add(timeout), func() { c.deactivate(n, NodeDecommissioned) })
	}
}

func (c *Cluster) recommission(n *node) {
	if n.State == NodeDecommissioning {
		n.DrainTimeout = 0
		c.deadlines.clear(&n.drain)
		c.sched.SetDraining(n.ID, false)
		c.setNodeState(n, NodeRunning)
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
		if n.State == NodeDecommissioning {
			c.deactivate(n, NodeDecommissioned)
		}
	}
}
