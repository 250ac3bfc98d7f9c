package cluster

import (
	"errors"
	"maps"
	"slices"

	"github.com/fairisle/fairisle/rm/internal/cluster/nodelabels"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// changeLabels runs an administrator's command, which changes all or nothing,
// and then gives each node the label that follows from it.
func (svc *AdminService) changeLabels(user string, command func() error) error {
	if err := svc.c.access.CheckAdmin(user); err != nil {
		return err
	}
	if !svc.c.opts.Labels {
		return nodelabels.ErrDisabled
	}
	return svc.c.durably(ofKind(store.KindLabels), func() error {
		lent := svc.c.labels.NonExclusive()
		if err := command(); err != nil {
			return err
		}
		svc.c.lendLabels(lent)
		svc.c.journal.saveLabels()
		svc.c.publisher.publishLabels()
		// Sorted, so that the scheduler sees the same events on every run.
		for _, id := range slices.Sorted(maps.Keys(svc.c.nodes.byID)) {
			svc.c.relabel(svc.c.nodes.byID[id])
		}
		return nil
	})
}

// lendLabels tells the scheduler which labels are non-exclusive, given those that were.
func (c *Cluster) lendLabels(before []string) {
	now := c.labels.NonExclusive()
	for _, label := range slices.Concat(before, now) {
		c.sched.SetExclusive(label, !slices.Contains(now, label))
	}
}

// AddLabels makes labels known. Each is a partition.
func (svc *AdminService) AddLabels(user string, labels []model.LabelSpec) error {
	return svc.changeLabels(user, func() error { return svc.c.labels.Add(labels) })
}

// RemoveLabels also takes the labels off their nodes.
func (svc *AdminService) RemoveLabels(user string, labels []string) error {
	return svc.changeLabels(user, func() error { return svc.c.labels.Remove(labels) })
}

// AssignLabels replaces the labels of nodes, named by id or by host:0. The nodes
// need not have registered, unless mustExist is set.
func (svc *AdminService) AssignLabels(user string, labelsOf map[string][]string, mustExist bool) error {
	return svc.changeLabels(user, func() error {
		if svc.c.opts.NodesReportLabels {
			return errors.New("each node reports its own label, because yarn.node-labels.configuration-type is distributed")
		}
		exists := map[string]bool{}
		for _, n := range svc.c.nodes.byID {
			exists[n.ID], exists[nodelabels.WholeHost(n.Host)] = true, true
		}
		return svc.c.labels.Assign(labelsOf, func(id string) bool { return !mustExist || exists[id] })
	})
}
