package fairsched

import (
	"fmt"
)

// AddNode adds an empty node.
func (s *Scheduler) AddNode(spec NodeSpec) error {
	if s.nodes.byID[spec.ID] != nil {
		return fmt.Errorf("node %s is already in the cluster", spec.ID)
	}
	if err := s.nodes.CheckCapacity(spec.ID, spec.Capacity); err != nil {
		return err
	}
	n := &node{NodeSpec: spec, heardAt: s.now}
	n.resting.belongTo(n)
	n.eviction.belongTo(n)
	n.failures.timer.belongTo(n)
	delete(s.nodes.unhealthy, spec.ID)
	s.nodes.byID[spec.ID] = n
	s.nodes.heard.Push(&n.inHeard, n)
	s.partition(spec.Label).addNode(n)
	s.nodes.Touch(n)
	return nil
}

// RemoveNode drops a node and all that is on it. The owner reports the loss of
// the containers that had been collected; the others are asked for again.
func (s *Scheduler) RemoveNode(id string) {
	n := s.nodes.byID[id]
	if n == nil {
		return
	}
	s.ledger.EndAllOn(n)
	for c := range n.containers.All() {
		if c.state == uncollected {
			s.containers.TakeBack(c)
		} else {
			s.containers.Free(c)
		}
	}
	s.failures.Clear(n)
	s.waits.EndRest(n)
	s.timers.stop(&n.eviction)
	n.inHeard.Leave()
	n.inDirty.Leave()
	s.changes.forgetNode(n)
	n.part.removeNode(n)
	delete(s.nodes.byID, id)
	s.gangs.Reconsider()
}

// Heartbeat notes that the node is alive.
func (s *Scheduler) Heartbeat(id string) {
	n := s.nodes.byID[id]
	if n == nil {
		return
	}
	n.heardAt = s.now
	s.nodes.heard.Push(&n.inHeard, n)
	if n.Silent {
		n.Silent = false
		s.nodes.Touch(n)
	}
}

// SetDraining stops or resumes giving a node new work. What runs there stays.
func (s *Scheduler) SetDraining(id string, draining bool) {
	n := s.nodes.byID[id]
	if n == nil || n.draining == draining {
		return
	}
	n.part.draining += oneIf(draining) - oneIf(n.draining)
	n.draining = draining
	s.ledger.EndAllOn(n)
	s.nodes.Touch(n)
}

// SetNodeLabel moves a node to another partition. What runs there stays, and is
// charged to its queue in the new one.
func (s *Scheduler) SetNodeLabel(id, label string) {
	n := s.nodes.byID[id]
	if n == nil || n.Label == label {
		return
	}
	s.ledger.EndAllOn(n)
	// A victim for another node's reservation leaves that partition, which is all that was wanted of it.
	for c := range n.containers.All() {
		s.ledger.Withdraw(c)
	}
	s.failures.Clear(n)
	n.part.removeNode(n)
	n.Label = label
	s.partition(label).addNode(n)
	for c := range n.containers.All() {
		if c.state == uncollected {
			s.containers.TakeBack(c)
			continue
		}
		s.containers.MoveToPartition(c)
	}
	s.nodes.Touch(n)
}

// SetNodeRack moves a node to another rack. What runs there stays.
func (s *Scheduler) SetNodeRack(id, rack string) {
	n := s.nodes.byID[id]
	if n == nil || n.Rack == rack {
		return
	}
	// Claims and uncollected grants were made by the old rack's rows and blacklists.
	s.ledger.EndAllOn(n)
	s.containers.TakeBackOn(n)
	n.part.removeNode(n)
	n.Rack = rack
	n.part.addNode(n)
	s.nodes.Touch(n)
}

// NoteUnhealthy records a node that is out of the cluster for its health, so that Why can
// name it. AddNode and ForgetUnhealthy end that.
func (s *Scheduler) NoteUnhealthy(spec NodeSpec) { s.nodes.unhealthy[spec.ID] = spec }

// ForgetUnhealthy drops a node that has gone for good.
func (s *Scheduler) ForgetUnhealthy(id string) { delete(s.nodes.unhealthy, id) }
