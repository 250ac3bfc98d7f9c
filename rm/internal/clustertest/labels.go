package clustertest

import (
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Exclusive returns exclusive labels with these names.
func Exclusive(names ...string) (labels []model.LabelSpec) {
	for _, name := range names {
		labels = append(labels, model.LabelSpec{Name: name, Exclusive: true})
	}
	return labels
}

// AddLabelledNode is AddNode for a host with a label, which it adds if need be.
func (r *Rig) AddLabelledNode(host string, gigabytes int64, label model.LabelSpec) *Node {
	require.NoError(r.t, r.AddLabels("yarn", []model.LabelSpec{label}))
	require.NoError(r.t, r.AssignLabels("yarn", map[string][]string{host + ":0": {label.Name}}, false))
	return r.AddNode(host, gigabytes)
}
