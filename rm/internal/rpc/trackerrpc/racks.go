package trackerrpc

import (
	"context"
	"time"

	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/config/racks"
	"github.com/fairisle/fairisle/rm/internal/model"
)

const rackInterval = 30 * time.Second

// CorrectRacks keeps looking for the racks of the nodes that registered while the
// look-up failed, until ctx ends.
func CorrectRacks(ctx context.Context, c *cluster.Cluster, topology *racks.Resolver) {
	for ticks := time.Tick(rackInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !topology.HasFailed() {
			continue
		}
		for _, n := range c.View().Nodes(model.NodeRunning, model.NodeUnhealthy) {
			if n.Rack == racks.Default && ctx.Err() == nil {
				c.Tracker().MoveToRack(n.ID, topology.Resolve(n.Host))
			}
		}
	}
}
