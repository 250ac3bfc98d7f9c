package cluster

import (
	"time"

	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// SetHosts applies new host rules. With graceful, a node that they bar finishes
// its work first, for at most its own timeout or else the given one.
func (svc *AdminService) SetHosts(rules hostrules.Rules, graceful bool, timeout time.Duration) {
	svc.c.lock()
	defer svc.c.unlock()
	svc.c.hosts = rules
	if !graceful {
		svc.c.recovery.forgetExcludedDrains()
	}
	for _, n := range svc.c.nodes.byID {
		entry, excluded := rules.Excludes(n.ID, n.Host, n.ip)
		switch {
		case !n.State.Active():
		case rules.Admits(n.ID, n.Host, n.ip) && n.drainedByHand:
		case rules.Admits(n.ID, n.Host, n.ip):
			svc.recommission(n)
		case graceful && n.State.Scheduled() && entry.HasTimeout:
			svc.c.startDrain(n, svc.c.now, entry.Timeout)
		case graceful && n.State.Scheduled():
			svc.c.startDrain(n, svc.c.now, timeout)
		case excluded || n.State == model.NodeDecommissioning:
			svc.c.deactivate(n, model.NodeDecommissioned)
		default:
			// Hadoop's name for a node that is in neither file.
			svc.c.deactivate(n, model.NodeShutdown)
		}
	}
}

func (svc *AdminService) recommission(n *node) {
	if n.State == model.NodeDecommissioning {
		n.DrainTimeout = 0
		svc.c.timers.Clear(&n.drain)
		svc.c.sched.SetDraining(n.ID, false)
		svc.c.setNodeState(n, model.NodeRunning)
	}
}

// ForceDecommission stops waiting for the nodes that are being drained.
func (svc *AdminService) ForceDecommission() {
	svc.c.lock()
	defer svc.c.unlock()
	svc.c.recovery.forgetDrains()
	for _, n := range svc.c.nodes.byID {
		if n.State == model.NodeDecommissioning {
			svc.c.deactivate(n, model.NodeDecommissioned)
		}
	}
}
