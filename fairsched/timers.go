package fairsched

import (
	"cmp"
	"container/heap"
	"time"
)

// timer is a deadline on the scheduler's clock, embedded in what it belongs to.
type timer struct {
	fire func()
	at   time.Time
	// order breaks ties: the timer set first fires first.
	order uint64
	// position is one more than the index in the heap, and zero when unarmed.
	position int
}

func (t *timer) armed() bool { return t.position > 0 }

// timers is a heap with the earliest deadline on top.
type timers struct {
	heap []*timer
	sets uint64
}

func (ts *timers) set(t *timer, at time.Time) {
	if t.armed() && t.at.Equal(at) {
		return
	}
	ts.stop(t)
	ts.sets++
	t.at, t.order = at, ts.sets
	heap.Push(ts, t)
}

func (ts *timers) stop(t *timer) {
	if t.armed() {
		heap.Remove(ts, t.position-1)
	}
}

func (ts *timers) next() (time.Time, bool) {
	if len(ts.heap) == 0 {
		return time.Time{}, false
	}
	return ts.heap[0].at, true
}

func (ts *timers) due(now time.Time) bool {
	at, ok := ts.next()
	return ok && !at.After(now)
}

func (ts *timers) fireNext(now time.Time) {
	if ts.due(now) {
		t := ts.heap[0]
		ts.stop(t)
		t.fire()
	}
}

func (ts *timers) Len() int { return len(ts.heap) }

func (ts *timers) Less(i, j int) bool {
	a, b := ts.heap[i], ts.heap[j]
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.order, b.order)) < 0
}

func (ts *timers) Swap(i, j int) {
	ts.heap[i], ts.heap[j] = ts.heap[j], ts.heap[i]
	ts.heap[i].position, ts.heap[j].position = i+1, j+1
}

func (ts *timers) Push(x any) {
	t := x.(*timer)
	ts.heap = append(ts.heap, t)
	t.position = len(ts.heap)
}

func (ts *timers) Pop() any {
	last := len(ts.heap) - 1
	t := ts.heap[last]
	ts.heap[last], ts.heap, t.position = nil, ts.heap[:last], 0
	return t
}
