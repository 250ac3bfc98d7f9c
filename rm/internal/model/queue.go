package model

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// QueueState says whether a queue takes applications.
type QueueState string

// The states of a queue. A draining one is stopped, and still has applications.
const (
	QueueRunning  QueueState = "RUNNING"
	QueueDraining QueueState = "DRAINING"
	QueueStopped  QueueState = "STOPPED"
)

// StateOf returns a queue's state.
func StateOf(q *fairsched.QueueView) QueueState {
	switch {
	case !q.Settings.Stopped:
		return QueueRunning
	case q.ActiveApps+q.PendingApps > 0:
		return QueueDraining
	}
	return QueueStopped
}

// HasGuarantee reports whether the queue is under the capacity policy.
func HasGuarantee(q *fairsched.QueueView) bool {
	_, is := capacity.Of(q.Settings)
	return is
}

// Owed is what people measure a queue's use against: its guarantee under the capacity policy,
// and otherwise its fair share. It is zero in the types that are not shared out.
func Owed(q *fairsched.QueueView) resource.Vector {
	if HasGuarantee(q) {
		return Guarantee(q, q.Min)
	}
	return q.Share
}

// Guarantee returns the part of a capacity queue's minimum that its resource calculator upholds.
func Guarantee(q *fairsched.QueueView, minimum resource.Vector) resource.Vector {
	if q.Settings.AllResources {
		return minimum
	}
	return resource.Of(minimum[resource.Memory], 0)
}

// Available is CapacityScheduler's figure for what is left of a whole. Where vcores limit
// nothing, more of them can be in use than there are, and the figure is negative.
func Available(whole resource.Vector, u *fairsched.Usage) resource.Vector {
	left := whole.Minus(u.Allocated).Minus(u.Reserved)
	if left[resource.Memory] <= 0 {
		return left.Max(resource.Vector{})
	}
	return left
}
