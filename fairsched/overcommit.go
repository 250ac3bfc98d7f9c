package fairsched

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// ResizeNode changes a node's capacity. If it is left with more running than it
// has, the excess is warned, and killed after overcommitTimeout unless that is
// negative. Until there is real room the node is given nothing.
func (s *Scheduler) ResizeNode(id string, capacity resource.Vector, overcommitTimeout time.Duration) error {
	n := s.nodes[id]
	if n == nil {
		return fmt.Errorf("node %s: %w", id, ErrNotFound)
	}
	if err := s.checkCapacity(id, capacity); err != nil {
		return err
	}
	n.part.countSize(n.Capacity, -1)
	n.Capacity = capacity
	n.part.countSize(n.Capacity, +1)

	s.makeRoomOn(n)
	s.timers.stop(&n.eviction)
	if n.shrunk && overcommitTimeout >= 0 {
		s.timers.set(&n.eviction, s.now.Add(overcommitTimeout))
	}
	s.touchNode(n)
	s.gangs.reconsider()
	return nil
}

// makeRoomOn gives up whatever on the node can be given up without a kill, if the
// node no longer fits all that it carries.
func (s *Scheduler) makeRoomOn(n *node) {
	if w := n.wait; w != nil && (n.free().HasNegative() || !w.size.FitsIn(n.Capacity)) {
		s.endReservation(w)
	}
	if !n.free().HasNegative() {
		return
	}
	s.endReservationsOn(n)
	n.shrunk = true
	for c := range n.containers.Backward() {
		// From here on only the node's own shortage decides who is warned there.
		if v := c.victim; v != nil && c.warned() {
			s.unbind(v)
			s.balance(v.reservation)
			s.touchNode(v.reservation.node)
		}
		if c.state == uncollected && n.free().HasNegative() {
			s.takeBack(c)
		}
	}
}

// reviewOvercommit keeps exactly those containers of a shrunken node warned that
// would have to die if the timeout fell now.
func (s *Scheduler) reviewOvercommit(n *node) {
	if n.shrunk = n.free().HasNegative(); !n.shrunk {
		s.timers.stop(&n.eviction)
	}
	var excess []*container
	if n.eviction.armed() {
		excess = n.excess()
	}
	for c := range n.containers.All() {
		switch evicted := slices.Contains(excess, c); {
		case evicted && !c.warned():
			s.warn(c)
		case !evicted && c.warned():
			s.reprieve(c)
		}
	}
}

// excess picks containers whose end would make the node fit, none of which
// could be left out: workers before masters, and the youngest first.
func (n *node) excess() []*container {
	var live []*container
	over := n.running.Minus(n.Capacity)
	for c := range n.containers.Backward() {
		if c.state == stopping {
			over = over.Minus(*c.size)
		} else {
			live = append(live, c)
		}
	}
	slices.SortStableFunc(live, func(a, b *container) int { return cmp.Compare(oneIf(a.am), oneIf(b.am)) })
	return keepNeeded(live, over, func(c *container) resource.Vector { return *c.size })
}

func (s *Scheduler) evict(n *node) {
	cause := evictionCause(n)
	for _, c := range n.excess() {
		s.kill(c, cause)
	}
}

// keepNeeded drops items, last first, for as long as the rest still cover need.
func keepNeeded[T any](items []T, need resource.Vector, size func(T) resource.Vector) []T {
	var total resource.Vector
	for _, item := range items {
		total = total.Plus(size(item))
	}
	for i := len(items) - 1; i >= 0; i-- {
		if rest := total.Minus(size(items[i])); need.FitsIn(rest) {
			total, items = rest, slices.Delete(items, i, i+1)
		}
	}
	return items
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
