package cluster

import (
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// MoveToRack corrects the rack of an active node. The scheduler takes a rack only
// from a node that joins, and to leave would end the node's containers and
// reservations. So one that has any stays where it is, and the caller must ask again.
func (c *Cluster) MoveToRack(id, rack string) {
	c.lock()
	defer c.unlock()
	n := c.nodes[id]
	if n == nil || !n.State.Active() || n.Rack == rack {
		return
	}
	if view, scheduled := c.sched.Node(id); scheduled {
		if view.Draining || view.Containers > 0 || view.Reserved != (resource.Vector{}) {
			return
		}
		c.sched.RemoveNode(id)
		view.Rack = rack
		if err := c.sched.AddNode(view.NodeSpec); err != nil {
			c.fault(fmt.Sprintf("node %s could not join its rack: %v", id, err))
		}
	}
	n.Rack = rack
	c.note(hclog.Info, "moved a node to its rack", "node", id, "rack", rack)
}
