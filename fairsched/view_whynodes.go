package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// absence is AbsentNodes with what the diagnosis needs besides.
type absence struct {
	AbsentNodes
	// failingWithRoom are those of the failing that have room for the ask now.
	failingWithRoom int
	// capacity is what the unhealthy and the draining have.
	capacity resource.Vector
}

func (c *NodeCount) add(id string) {
	if c.Count++; c.Count == 1 || id < c.Example {
		c.Example = id
	}
}

func (in *inspector) absentNodes(k *ask) (a absence) {
	p, app := k.account.part, k.account.app
	if len(in.nodes.unhealthy) == 0 && p.draining == 0 && p.failures.failing.Len() == 0 && !app.failures.timer.armed() {
		return a
	}
	suits := func(n *node) bool {
		return k.size.FitsIn(n.Capacity) && k.distanceTo(n) < forbidden && !app.blacklists(n)
	}
	for _, spec := range in.nodes.unhealthy {
		if spec.Label == p.label && suits(&node{NodeSpec: spec}) {
			a.Unhealthy.add(spec.ID)
			a.capacity = a.capacity.Plus(spec.Capacity)
		}
	}
	for _, n := range p.nodes {
		switch {
		case !suits(n):
		case n.draining:
			a.Draining.add(n.ID)
			a.capacity = a.capacity.Plus(n.Capacity.Beyond(n.countedCapacity))
		case n.passedOver() || k.passesOver(n):
			a.Failing.add(n.ID)
			a.failingWithRoom += oneIf(k.size.FitsIn(n.free()))
		default:
			a.InService++
		}
	}
	return a
}

// decisive reports whether every node that could run the ask is absent.
func (a *absence) decisive() bool {
	return a.InService == 0 && a.Unhealthy.Count+a.Draining.Count+a.Failing.Count > 0
}

// code names the commonest kind of absence.
func (a *absence) code() ReasonCode {
	switch {
	case a.Failing.Count > max(a.Draining.Count, a.Unhealthy.Count):
		return ReasonNodesFailing
	case a.Draining.Count > a.Unhealthy.Count:
		return ReasonNodesDraining
	}
	return ReasonNodesUnhealthy
}
