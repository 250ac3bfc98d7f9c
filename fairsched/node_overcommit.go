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
	n := s.nodes.byID[id]
	if n == nil {
		return fmt.Errorf("node %s: %w", id, ErrNotFound)
	}
	if err := s.nodes.CheckCapacity(id, capacity); err != nil {
		return err
	}
	n.part.countSize(n.Capacity, -1)
	n.Capacity = capacity
	n.part.countSize(n.Capacity, +1)

	s.nodes.MakeRoomOn(n)
	s.timers.stop(&n.eviction)
	if n.shrunk && overcommitTimeout >= 0 {
		s.timers.set(&n.eviction, s.now.Add(overcommitTimeout))
	}
	s.nodes.Touch(n)
	s.gangs.Reconsider()
	return nil
}

// MakeRoomOn gives up whatever on the node can be given up without a kill, if the
// node no longer fits all that it carries.
func (ns *nodeSet) MakeRoomOn(n *node) {
	if w := n.wait; w != nil && (n.free().HasNegative() || !w.size.FitsIn(n.Capacity)) {
		ns.ledger.End(w)
	}
	if !n.free().HasNegative() {
		return
	}
	ns.ledger.EndAllOn(n)
	n.shrunk = true
	for c := range n.containers.Backward() {
		// From here on only the node's own shortage decides who is warned there.
		ns.ledger.Withdraw(c)
		if c.state == uncollected && n.free().HasNegative() {
			ns.containers.TakeBack(c)
		}
	}
}

// reviewOvercommit keeps exactly those containers of a shrunken node warned that
// would have to die if the timeout fell now.
func (ns *nodeSet) reviewOvercommit(n *node) {
	if n.shrunk = n.free().HasNegative(); !n.shrunk {
		ns.timers.stop(&n.eviction)
	}
	var excess []*container
	if n.eviction.armed() {
		excess = n.excess()
	}
	for c := range n.containers.All() {
		switch evicted := slices.Contains(excess, c); {
		case evicted && !c.warned():
			ns.containers.Warn(c)
		case !evicted && c.warned():
			ns.containers.Reprieve(c)
		}
	}
}

// excess picks containers whose end would make the node fit, none of which
// could be left out: tasks before AMs, and the youngest first.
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

func (ns *nodeSet) Evict(n *node) {
	cause := evictionCause(n)
	for _, c := range n.excess() {
		ns.containers.Kill(c, cause)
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
