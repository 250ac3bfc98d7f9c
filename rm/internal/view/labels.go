package view

import (
	"maps"
	"slices"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Labels is the published record of the cluster's labels.
type Labels struct {
	// Names are sorted.
	Names []string
	// Assigned is keyed by node id, or by host:0.
	Assigned map[string]string
}

// NodeLabels maps node ids, and host:0 for whole hosts, to their labels.
func (r *Reader) NodeLabels() map[string]string {
	_, labelOf := r.labelsAndNodes(r.Nodes(model.NodeRunning, model.NodeDecommissioning, model.NodeUnhealthy))
	return labelOf
}

func (r *Reader) labelsAndNodes(nodes []model.Node) (names []string, labelOf map[string]string) {
	labels := r.from.Published.Labels.Load()
	names, labelOf = labels.Names, maps.Clone(labels.Assigned)
	for i := range nodes {
		labelOf[nodes[i].ID] = nodes[i].Label
	}
	maps.DeleteFunc(labelOf, func(_, label string) bool { return label == "" })
	return names, labelOf
}

// Labels lists the cluster's labels by name.
func (r *Reader) Labels() []model.Label {
	nodes := r.Nodes(model.NodeRunning, model.NodeDecommissioning, model.NodeUnhealthy)
	names, labelOf := r.labelsAndNodes(nodes)
	labels := make([]model.Label, len(names))
	byName := make(map[string]*model.Label, len(names))
	for i, name := range names {
		labels[i].Name, byName[name] = name, &labels[i]
	}
	for _, id := range slices.Sorted(maps.Keys(labelOf)) {
		if label := byName[labelOf[id]]; label != nil {
			label.Nodes = append(label.Nodes, id)
		}
	}
	for i := range nodes {
		if label := byName[nodes[i].Label]; label != nil && nodes[i].State.Scheduled() {
			label.ActiveNodes++
			label.Capacity = label.Capacity.Plus(nodes[i].Capacity)
		}
	}
	return labels
}
