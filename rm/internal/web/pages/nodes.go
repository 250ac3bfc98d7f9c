package pages

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

type nodeRow struct {
	*model.Node
	// Spaces has one for each resource type, or none if the node takes no containers.
	Spaces []space
}

func (s *site) nodeRow(n *model.Node) nodeRow {
	row := nodeRow{Node: n}
	if n.State.Scheduled() {
		for i := range s.types {
			row.Spaces = append(row.Spaces, s.spaceOf(i, n.Used[i], n.Free[i], n.Capacity[i]))
		}
	}
	return row
}

type nodesPage struct {
	List *listing
	Tabs []tab
	// Others names the resource types after memory and vcores.
	Others resource.Types
	Rows   []nodeRow
}

func (s *site) nodes(r *http.Request) (p nodesPage, err error) {
	usual := []model.NodeState{model.NodeRunning, model.NodeUnhealthy, model.NodeLost}
	unusual := []model.NodeState{model.NodeDecommissioning, model.NodeDecommissioned, model.NodeRebooted, model.NodeShutdown}
	state, err := readState(r, usual, unusual)
	if err != nil {
		return p, err
	}
	if p.List, err = readListing(r); err != nil {
		return p, err
	}
	all := search(p.List, pointers(s.view.Nodes()), func(n *model.Node) []string { return []string{n.ID, n.Rack, n.Label, n.HealthReport} })
	p.Tabs, all = stateTabs(p.List, "/cluster/nodes", all, func(n *model.Node) model.NodeState { return n.State }, state, usual, unusual)
	if err := nodeOrders().apply(p.List, all, "node"); err != nil {
		return p, err
	}
	for _, n := range pageOf(p.List, all) {
		p.Rows = append(p.Rows, s.nodeRow(n))
	}
	p.Others = s.types[resource.VCores+1:]
	return p, nil
}

func nodeOrders() orders[*model.Node] {
	type row = *model.Node
	by := func(amount func(row) int64) func(a, b row) int {
		return func(a, b row) int { return cmp.Compare(amount(a), amount(b)) }
	}
	return orders[row]{
		"node":       func(a, b row) int { return strings.Compare(a.ID, b.ID) },
		"state":      func(a, b row) int { return cmp.Compare(a.State, b.State) },
		"containers": func(a, b row) int { return cmp.Compare(a.Containers, b.Containers) },
		"memory":     by(func(n row) int64 { return n.Used[resource.Memory] }),
		"vcores":     by(func(n row) int64 { return n.Used[resource.VCores] }),
		"free":       by(func(n row) int64 { return n.Free[resource.Memory] }),
		"held": by(func(n row) int64 {
			if !n.State.Scheduled() {
				return 0
			}
			return n.Capacity.Minus(n.Used).Minus(n.Free)[resource.Memory]
		}),
	}
}

type nodePage struct {
	Node       nodeRow
	Ledger     ledgerTable
	Containers containerTable
}

func (s *site) node(r *http.Request) (p nodePage, err error) {
	n, err := s.view.Node(r.PathValue("id"))
	if err != nil {
		return p, refusal.NotFound.Errorf("there is no node %q; a node's id is host:port", r.PathValue("id"))
	}
	p.Node = s.nodeRow(&n)
	here := slices.DeleteFunc(pointers(s.view.Reservations()), func(v *fairsched.ReservationView) bool { return v.Node != n.ID })
	if p.Ledger, err = s.readLedgerTable(r, here); err != nil {
		return p, err
	}
	p.Containers, err = readContainerTable(r, s.view.NodeContainers(caller.Name(r), n.ID), nil)
	p.Containers.OnNode = true
	return p, err
}
