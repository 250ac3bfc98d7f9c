// Package timers holds what the cluster must do at a later time. It reads no clock
// and starts no goroutine: its owner says what time it is.
package timers

import (
	"container/heap"
	"time"
)

// Timer is something to do at a given time. It is embedded in its owner, and the
// zero value is not set.
type Timer struct {
	at   time.Time
	fire func()
	// index is the position in the heap, while fire is not nil.
	index int
}

// IsSet reports whether the timer has yet to fire.
func (t *Timer) IsSet() bool { return t.fire != nil }

// At is the time for which the timer was last set.
func (t *Timer) At() time.Time { return t.at }

// Queue holds every timer that is set. The zero value is empty.
type Queue struct {
	heap   timerHeap
	pauses []pause
	// firing is the time that FireDue was last given.
	firing time.Time
}

// Set replaces whatever the timer was set to do.
func (q *Queue) Set(t *Timer, at time.Time, fire func()) {
	q.Clear(t)
	t.at, t.fire = at, fire
	heap.Push(&q.heap, t)
}

// Clear passes over a timer that is not set.
func (q *Queue) Clear(t *Timer) {
	if t.IsSet() {
		heap.Remove(&q.heap, t.index)
		t.fire = nil
	}
}

// Len counts the timers that are set.
func (q *Queue) Len() int { return len(q.heap) }

// Next returns the time of the earliest timer, if one is set.
func (q *Queue) Next() (at time.Time, ok bool) {
	if len(q.heap) == 0 {
		return at, false
	}
	return q.heap[0].at, true
}

// FireDue fires, in order, the timers that are due.
func (q *Queue) FireDue(now time.Time) {
	q.firing = now
	for len(q.heap) > 0 && !q.heap[0].at.After(now) {
		t := q.heap[0]
		fire := t.fire
		q.Clear(t)
		fire()
	}
}

type timerHeap []*Timer

func (h *timerHeap) Len() int           { return len(*h) }
func (h *timerHeap) Less(i, j int) bool { return (*h)[i].at.Before((*h)[j].at) }

func (h *timerHeap) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	d := x.(*Timer)
	d.index = len(*h)
	*h = append(*h, d)
}

func (h *timerHeap) Pop() any {
	s := *h
	d := s[len(s)-1]
	s[len(s)-1] = nil
	*h = s[:len(s)-1]
	return d
}
