package view

import (
	"maps"
	"sync"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/accounting"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Totals holds the figures of the queues and of the whole cluster. They share a mutex, so
// that a reader finds that they add up.
type Totals struct {
	mu   sync.Mutex
	sums Sums
}

// Sums is what Totals holds.
type Sums struct {
	Cluster fairsched.ClusterView
	// Free has an entry for each partition.
	Free      []resource.Vector
	Utilized  resource.Vector
	Allocated accounting.Rate
	Status    Status

	queues table[fairsched.QueueState]
	counts table[model.Counts]
}

// Status is the part of Sums that no container's start or end changes. What it points to
// must not be changed.
type Status struct {
	Ready         bool
	Store         model.StoreHealth
	NodesIn       map[model.NodeState]int
	MaxPriority   int32
	MaxAllocation resource.Vector
	Allocations   policy.Config
}

// Update keeps readers out while the writer makes its changes.
func (t *Totals) Update(change func(*Sums)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.sums)
}

func (t *Totals) status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sums.Status
}

func (t *Totals) capacity() resource.Vector {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sums.Cluster.Capacity
}

// SetCounts replaces a queue's counts, or drops them if counts is nil.
func (s *Sums) SetCounts(queue string, counts *model.Counts) {
	if counts == nil {
		delete(s.counts.rows, queue)
	} else {
		*s.counts.overwrite(queue) = *counts
	}
}

// Ready reports whether containers can be scheduled, which they cannot while a
// restart waits for its nodes.
func (r *Reader) Ready() bool { return r.from.Published.Totals.status().Ready }

// StoreHealth returns the outcome of the latest writes.
func (r *Reader) StoreHealth() model.StoreHealth { return r.from.Published.Totals.status().Store }

// MaxAllocation is the largest container of any queue.
func (r *Reader) MaxAllocation() resource.Vector {
	return r.from.Published.Totals.status().MaxAllocation
}

// Allocations returns the configuration of the queues in force, which must not be changed.
func (r *Reader) Allocations() policy.Config { return r.from.Published.Totals.status().Allocations }

// Metrics returns the state of the whole cluster.
func (r *Reader) Metrics() model.Metrics {
	now, t := r.Now(), &r.from.Published.Totals
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.sums
	m := model.Metrics{
		ClusterView: s.Cluster, NodesIn: maps.Clone(s.Status.NodesIn), Utilized: s.Utilized,
		MaxPriority: s.Status.MaxPriority, ContainersPerSecond: s.Allocated.LastSecond(now),
	}
	if root := s.counts.rows["root"]; root != nil {
		m.Counts = root.value
	}
	return m
}

// QueueCounts is keyed by full queue name. A queue that has had no application is absent.
func (r *Reader) QueueCounts() map[string]model.Counts {
	t := &r.from.Published.Totals
	t.mu.Lock()
	rows := t.sums.counts.snapshot()
	t.mu.Unlock()
	counts := make(map[string]model.Counts, len(rows))
	for name, row := range rows {
		counts[name] = row.value
	}
	return counts
}
