package fairsched

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Reload replaces the queue configuration. Nothing is killed for being
// over a lowered limit, and a queue that is no longer declared lives on with
// default settings until it is empty. A queue with applications cannot turn from
// leaf to parent or back: it does so once it is empty, and its name is returned.
func (s *Scheduler) Reload(config policy.Config) (postponed []string) {
	s.config, s.postponed = config, nil
	s.declare(s.root, config.RootQueue())
	for _, p := range s.partitions {
		p.limitsStale = true
		for a := range p.wanting.All() {
			a.touch()
		}
	}
	s.admit()
	s.gangs.reconsider()
	return slices.Clone(s.postponed)
}

func (s *Scheduler) declare(q *queue, settings *policy.Queue) {
	if q.IsParent != settings.IsParent {
		s.postponed = append(s.postponed, q.Name)
		settings = settings.Rules.KeepKindOf(q.Queue)
	}
	q.Queue, q.declared = settings, true

	declared := map[*queue]bool{}
	for _, childSettings := range settings.Rules.Declared() {
		child := s.queues[childSettings.Name]
		if child != nil && child.IsParent != childSettings.IsParent && child.residents == 0 {
			s.removeQueue(child)
			child = nil
		}
		if child == nil {
			child = s.addQueue(q, childSettings)
		}
		declared[child] = true
		s.declare(child, childSettings)
	}
	for _, child := range slices.Clone(q.children) {
		if !declared[child] {
			s.undeclare(child)
		}
	}
}

func (s *Scheduler) undeclare(q *queue) {
	if q.residents == 0 {
		s.removeQueue(q)
		return
	}
	q.Queue, q.declared = s.config.Dynamic(q.parent.Queue, q.Name, q.IsParent), false
	for _, child := range slices.Clone(q.children) {
		s.undeclare(child)
	}
}

// SetMaxAllocation changes the largest ask that is accepted from now on.
func (s *Scheduler) SetMaxAllocation(limit resource.Vector) error {
	settings := s.settings
	settings.MaxAllocation = limit
	if err := settings.validate(); err != nil {
		return err
	}
	s.settings = settings
	for q := range s.root.subtree() {
		s.changes.noteQueue(q)
	}
	return nil
}
