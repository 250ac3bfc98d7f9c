package view

import (
	"maps"
	"slices"
	"sync"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Node is the published record of a node.
type Node struct {
	// ID never changes.
	ID string
	Cell[model.Node]
}

// Nodes holds the nodes that are in the cluster or are remembered.
type Nodes struct {
	// mu is held for one look-up, or to copy the pointers.
	mu   sync.Mutex
	byID map[string]*Node
}

// Add replaces any node with the same id.
func (t *Nodes) Add(n *Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[string]*Node{}
	}
	t.byID[n.ID] = n
}

// Remove drops the node with the id, if there is one.
func (t *Nodes) Remove(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, id)
}

func (t *Nodes) get(id string) *Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

func (t *Nodes) all() map[string]*Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.byID)
}

// Node returns the node with the id host:port.
func (r *Reader) Node(id string) (model.Node, error) {
	n := r.from.Published.Nodes.get(id)
	if n == nil {
		return model.Node{}, model.Refuse(model.ErrNotFound, "nodeId, %s, is not found", id)
	}
	return n.Load(), nil
}

// Nodes lists, by id, the nodes in the given states, or all if none is given.
func (r *Reader) Nodes(states ...model.NodeState) []model.Node {
	all := r.from.Published.Nodes.all()
	nodes := make([]model.Node, 0, len(all))
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if n := all[id].Load(); len(states) == 0 || slices.Contains(states, n.State) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
