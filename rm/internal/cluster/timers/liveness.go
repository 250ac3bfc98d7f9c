package timers

import (
	"slices"
	"time"
)

// Liveness gives up on a node or an AM that has stopped sending heartbeats. A
// heartbeat only sets Heard, and the timer catches up when it fires.
type Liveness struct {
	Heard time.Time
	Timer
}

// Watch calls expire once nothing has been heard for limit, not counting pauses.
func (q *Queue) Watch(l *Liveness, now time.Time, limit time.Duration, expire func()) {
	var check func()
	check = func() {
		if due := q.Expiry(l.Heard, limit); due.After(q.firing) {
			q.Set(&l.Timer, due, check)
			return
		}
		expire()
	}
	l.Heard = now
	q.Set(&l.Timer, now.Add(limit), check)
}

// pause is a time in which the ResourceManager could hear nobody: its process or
// its machine was stopped, or its scheduler did not answer.
type pause struct {
	end    time.Time
	length time.Duration
}

const maxPauses = 64

// AddPause records a pause that has just ended.
func (q *Queue) AddPause(end time.Time, length time.Duration) {
	if q.pauses = append(q.pauses, pause{end, length}); len(q.pauses) > maxPauses {
		q.pauses[1].length += q.pauses[0].length
		q.pauses = q.pauses[1:]
	}
}

// Expiry returns when the ResourceManager will have listened for limit since start.
func (q *Queue) Expiry(start time.Time, limit time.Duration) time.Time {
	due := start.Add(limit)
	for _, one := range slices.Backward(q.pauses) {
		if !one.end.After(start) {
			break
		}
		due = due.Add(one.length)
	}
	return due
}
