package fairsched

import (
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

type node struct {
	NodeSpec
	part     *partition
	position int

	running, held resource.Vector
	// ganged is the part of running and held that belongs to gangs.
	ganged resource.Vector
	// stalled is the part of running that is stalled AMs.
	stalled      resource.Vector
	containers   chain.List[*container]
	reservations []*reservation
	// wait is the node's one wait reservation. After one has timed out, the
	// node takes no other while resting is armed.
	wait    *reservation
	resting timer

	heardAt  time.Time
	draining bool
	// shrunk is set while a resize has left the node overcommitted, and
	// eviction is armed if containers are to be killed for that.
	shrunk   bool
	eviction timer
	// strikes counts the rounds of kills that the node has left unconfirmed
	// since it last confirmed one.
	strikes  int
	struckAt time.Time
	failures nodeFailures

	countedCapacity, countedFree                        resource.Vector
	countedWithheld                                     bool
	class                                               *nodeClass
	inClass, inHeard, inDirty, inGangNodes, inChangeLog chain.Link[*node]
}

func (n *node) free() resource.Vector { return n.Capacity.Minus(n.running).Minus(n.held) }

// usable reports whether the node may be given anything new.
func (n *node) usable() bool { return !n.Silent && !n.draining && !n.shrunk && !n.passedOver() }

// offers reports whether the index has the node down as fitting the size.
func (n *node) offers(size resource.Vector, why purpose) bool {
	return n.class != nil && size.FitsIn(n.class.offer[why])
}

// AddNode adds an empty node.
func (s *Scheduler) AddNode(spec NodeSpec) error {
	if s.nodes[spec.ID] != nil {
		return fmt.Errorf("node %s is already in the cluster", spec.ID)
	}
	if err := s.checkCapacity(spec.ID, spec.Capacity); err != nil {
		return err
	}
	n := &node{NodeSpec: spec, heardAt: s.now}
	n.resting.owner, n.eviction.owner, n.failures.timer.owner = n, n, n
	delete(s.unhealthy, spec.ID)
	s.nodes[spec.ID] = n
	s.heard.Push(&n.inHeard, n)
	s.partition(spec.Label).addNode(n)
	s.touchNode(n)
	return nil
}

func (s *Scheduler) checkCapacity(id string, capacity resource.Vector) error {
	if capacity.HasNegative() || !capacity.FitsIn(resource.All(resource.MaxAmount)) {
		return fmt.Errorf("node %s states a capacity of %s; each amount must lie between 0 and %d",
			id, s.settings.Types.Format(capacity), int64(resource.MaxAmount))
	}
	return nil
}

// RemoveNode drops a node and all that is on it. The owner reports the loss of
// the containers that had been collected; the others are asked for again.
func (s *Scheduler) RemoveNode(id string) {
	n := s.nodes[id]
	if n == nil {
		return
	}
	s.endReservationsOn(n)
	for c := range n.containers.All() {
		if c.state == uncollected {
			s.takeBack(c)
		} else {
			s.free(c)
		}
	}
	s.clearFailures(n)
	s.timers.stop(&n.resting)
	s.timers.stop(&n.eviction)
	n.inHeard.Leave()
	n.inDirty.Leave()
	n.inChangeLog.Leave()
	n.part.removeNode(n)
	delete(s.nodes, id)
	s.gangs.reconsider()
}

// Heartbeat notes that the node is alive.
func (s *Scheduler) Heartbeat(id string) {
	n := s.nodes[id]
	if n == nil {
		return
	}
	n.heardAt = s.now
	s.heard.Push(&n.inHeard, n)
	if n.Silent {
		n.Silent = false
		s.touchNode(n)
	}
}

// silenceUnheardNodes shuts out the nodes that have missed their heartbeats: a
// dead node looks empty, and would otherwise attract every container.
func (s *Scheduler) silenceUnheardNodes() {
	limit := s.settings.silenceLimit()
	for n := s.heard.First(); n != nil && s.now.Sub(n.heardAt) > limit; n = s.heard.First() {
		n.inHeard.Leave()
		n.Silent = true
		if n.wait != nil {
			s.endReservation(n.wait)
		}
		s.touchNode(n)
	}
}

// SetDraining stops or resumes giving a node new work. What runs there stays.
func (s *Scheduler) SetDraining(id string, draining bool) {
	n := s.nodes[id]
	if n == nil || n.draining == draining {
		return
	}
	n.part.draining += oneIf(draining) - oneIf(n.draining)
	n.draining = draining
	s.endReservationsOn(n)
	s.touchNode(n)
}

// SetNodeLabel moves a node to another partition. What runs there stays, and is
// charged to its queue in the new one.
func (s *Scheduler) SetNodeLabel(id, label string) {
	n := s.nodes[id]
	if n == nil || n.Label == label {
		return
	}
	s.endReservationsOn(n)
	s.clearFailures(n)
	n.part.removeNode(n)
	n.Label = label
	s.partition(label).addNode(n)
	for c := range n.containers.All() {
		if c.state == uncollected {
			s.takeBack(c)
			continue
		}
		s.cancelGrowth(c)
		s.change(c, func() { s.chargeTo(c, s.accountOf(c.account.app, n.part)) })
	}
	s.touchNode(n)
}

// SetNodeRack moves a node to another rack. What runs there stays.
func (s *Scheduler) SetNodeRack(id, rack string) {
	n := s.nodes[id]
	if n == nil || n.Rack == rack {
		return
	}
	// Claims and uncollected grants were made by the old rack's rows and blacklists.
	s.endReservationsOn(n)
	s.takeBackOn(n)
	n.part.removeNode(n)
	n.Rack = rack
	n.part.addNode(n)
	s.touchNode(n)
}

func (s *Scheduler) takeBackOn(n *node) {
	for c := range n.containers.All() {
		if c.state == uncollected {
			s.takeBack(c)
		}
	}
}

func (s *Scheduler) endReservationsOn(n *node) {
	for _, r := range slices.Clone(n.reservations) {
		s.endReservation(r)
	}
}

func (s *Scheduler) touchNode(n *node) {
	if !n.inDirty.Linked() {
		s.dirtyNodes.Push(&n.inDirty, n)
	}
}

// tendNode gives a changed node's free space to its reservations, and offers
// what is left to everyone.
func (s *Scheduler) tendNode(n *node) {
	n.inDirty.Leave()
	s.changes.noteNode(n)
	if n.shrunk {
		s.reviewOvercommit(n)
	}
	if len(n.reservations) > 0 {
		for _, r := range slices.Clone(n.reservations) {
			if r.kind == Preemption {
				s.tendPreemption(r)
			}
		}
		if n.wait != nil {
			s.tendWait(n.wait)
		}
	}
	if n.part.waits.onNodes.Len() > 0 {
		s.attractWait(n)
	}
	s.publish(n)
}

// publish enters the node's present state in its partition's totals and index.
func (s *Scheduler) publish(n *node) {
	p, free := n.part, n.free().Max(resource.Vector{})
	if n.draining {
		// Space that nobody may have must not raise shares or hide a shortage.
		p.recount(n, n.running.Min(n.Capacity), resource.Vector{})
	} else {
		p.recount(n, n.Capacity, free)
	}
	if !n.usable() {
		p.index.remove(n)
		return
	}
	gained := !n.offers(free, toPlace)
	o := offer{toPlace: free}
	if n.wait == nil && !n.resting.armed() {
		o[toReserve] = n.Capacity
	}
	p.index.put(n, o)
	if gained {
		s.wakeFor(n)
	}
}

// NoteUnhealthy records a node that is out of the cluster for its health, so that Why can
// name it. AddNode and ForgetUnhealthy end that.
func (s *Scheduler) NoteUnhealthy(spec NodeSpec) { s.unhealthy[spec.ID] = spec }

// ForgetUnhealthy drops a node that has gone for good.
func (s *Scheduler) ForgetUnhealthy(id string) { delete(s.unhealthy, id) }
