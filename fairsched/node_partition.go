package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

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
		p.noteNewCapacity()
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
