package cluster

import (
	"github.com/hashicorp/go-hclog"
)

// MoveToRack corrects the rack of an active node.
func (c *Cluster) MoveToRack(id, rack string) {
	c.lock()
	defer c.unlock()
	n := c.nodes[id]
	if n == nil || !n.State.Active() || n.Rack == rack {
		return
	}
	n.Rack = rack
	c.sched.SetNodeRack(id, rack)
	c.note(hclog.Info, "moved a node to its rack", "node", id, "rack", rack)
}
