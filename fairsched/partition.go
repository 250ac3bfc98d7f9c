package fairsched

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// partition is the nodes with one label, scheduled as a cluster of their own.
type partition struct {
	label string
	// number is its position in Scheduler.partitions and queue.accounts.
	number int
	root   *account

	nodes []*node
	// sites lists the nodes of each host and each rack.
	sites map[string][]*node
	// nodeSizes counts the nodes of each capacity.
	nodeSizes map[resource.Vector]int
	// draining counts the nodes that are.
	draining int
	index    nodeIndex

	capacity, free resource.Vector
	// withheld is the part of free that is on silent and passed-over nodes.
	withheld resource.Vector
	// scale is the capacity that DRF ranks by. It follows capacity at a
	// distance, because changing it re-ranks every application.
	scale resource.Vector

	shapes shapeTable
	// parked are asks whose shape fits some node, but none that they may use.
	parked chain.List[*ask]
	// wanting are the accounts of applications with something pending.
	wanting chain.List[*account]
	// amBarred are the leaves that have turned a master away.
	amBarred chain.List[*account]
	// amShort are those of them for which more free space could be enough.
	amShort chain.List[*account]
	// suspects are queues whose limits may now bar a claim below them.
	suspects chain.List[*account]
	// spare are the preemption reservations whose victims give more than
	// their claims need.
	spare    chain.List[*reservation]
	round    round
	waits    waitBook
	failures failureBook

	limitsStale, sharesStale bool
	// exhausted is set when a search found nothing to place, until something
	// changes.
	exhausted bool
	// gained is set when space has come free that claims have not been offered.
	gained bool
	// gains counts the times that a node has gained space.
	gains uint64
}

// partition returns the partition of a label, making it on first use.
func (s *Scheduler) partition(label string) *partition {
	for _, p := range s.partitions {
		if p.label == label {
			return p
		}
	}
	p := &partition{
		label:       label,
		number:      len(s.partitions),
		sites:       map[string][]*node{},
		nodeSizes:   map[resource.Vector]int{},
		index:       newNodeIndex(s.settings.Pack),
		shapes:      shapeTable{byKey: map[shapeKey]*shape{}},
		limitsStale: true,
	}
	s.partitions = append(s.partitions, p)
	for q := range s.root.subtree() {
		q.openAccount(p)
	}
	p.root = s.root.accounts[p.number]
	return p
}

func (p *partition) addNode(n *node) {
	n.part, n.position = p, len(p.nodes)
	p.nodes = append(p.nodes, n)
	p.sites[n.Host] = append(p.sites[n.Host], n)
	p.sites[n.Rack] = append(p.sites[n.Rack], n)
	p.countSize(n.Capacity, +1)
	p.draining += oneIf(n.draining)
}

func (p *partition) removeNode(n *node) {
	last := p.nodes[len(p.nodes)-1]
	p.nodes[n.position], last.position = last, n.position
	p.nodes = p.nodes[:len(p.nodes)-1]
	for _, name := range [...]string{n.Host, n.Rack} {
		if p.sites[name] = without(p.sites[name], n); len(p.sites[name]) == 0 {
			delete(p.sites, name)
		}
	}
	p.countSize(n.Capacity, -1)
	p.draining -= oneIf(n.draining)
	p.recount(n, resource.Vector{}, resource.Vector{})
	p.index.remove(n)
}

func (p *partition) countSize(capacity resource.Vector, change int) {
	if p.nodeSizes[capacity] += change; p.nodeSizes[capacity] == 0 {
		delete(p.nodeSizes, capacity)
	}
}

// recount replaces what the node adds to the partition's totals.
func (p *partition) recount(n *node, capacity, free resource.Vector) {
	if capacity != n.countedCapacity {
		p.capacity = p.capacity.Minus(n.countedCapacity).Plus(capacity)
		p.limitsStale = true
	}
	p.free = p.free.Minus(n.countedFree).Plus(free)
	if n.countedWithheld {
		p.withheld = p.withheld.Minus(n.countedFree)
	}
	n.countedCapacity, n.countedFree, n.countedWithheld = capacity, free, n.Silent || n.passedOver()
	if n.countedWithheld {
		p.withheld = p.withheld.Plus(free)
	}
}

// largestNode returns the most that any one node has of each resource.
func (p *partition) largestNode() (largest resource.Vector) {
	for capacity := range p.nodeSizes {
		largest = largest.Max(capacity)
	}
	return largest
}

// couldHold reports whether some node would fit the size if it were empty.
func (p *partition) couldHold(size resource.Vector) bool {
	for capacity := range p.nodeSizes {
		if size.FitsIn(capacity) {
			return true
		}
	}
	return false
}

// utilisation is the fullest resource's share that is running or held. Free
// space on a silent or passed-over node is nobody's to have, and is left out.
func (p *partition) utilisation() (highest float64) {
	for i, total := range p.capacity {
		if total > p.withheld[i] {
			highest = max(highest, float64(total-p.free[i])/float64(total-p.withheld[i]))
		}
	}
	return highest
}

// without removes the item from the slice, keeping the order of the rest.
func without[T comparable](items []T, item T) []T {
	for i := len(items) - 1; i >= 0; i-- {
		if items[i] == item {
			return slices.Delete(items, i, i+1)
		}
	}
	return items
}
