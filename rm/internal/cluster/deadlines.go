package cluster

import (
	"container/heap"
	"time"
)

// deadline is something to do at a given time. It is embedded in its owner,
// and the zero value is not set.
type deadline struct {
	at   time.Time
	fire func()
	// index is the position in the heap, while fire is not nil.
	index int
}

// deadlineHeap holds every deadline that is set, the earliest first.
type deadlineHeap []*deadline

func (h *deadlineHeap) set(d *deadline, at time.Time, fire func()) {
	h.clear(d)
	d.at, d.fire = at, fire
	heap.Push(h, d)
}

func (h *deadlineHeap) clear(d *deadline) {
	if d.fire != nil {
		heap.Remove(h, d.index)
		d.fire = nil
	}
}

func (h *deadlineHeap) fireDue(now time.Time) {
	for len(*h) > 0 && !(*h)[0].at.After(now) {
		d := (*h)[0]
		fire := d.fire
		h.clear(d)
		fire()
	}
}

func (h *deadlineHeap) Len() int           { return len(*h) }
func (h *deadlineHeap) Less(i, j int) bool { return (*h)[i].at.Before((*h)[j].at) }

func (h *deadlineHeap) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (h *deadlineHeap) Push(x any) {
	d := x.(*deadline)
	d.index = len(*h)
	*h = append(*h, d)
}

func (h *deadlineHeap) Pop() any {
	s := *h
	d := s[len(s)-1]
	s[len(s)-1] = nil
	*h = s[:len(s)-1]
	return d
}

// liveness gives up on a node or an AM that has fallen silent. Hearing from
// it only notes the time; the deadline catches up when it fires.
type liveness struct {
	heard time.Time
	deadline
}

func (c *Cluster) watch(l *liveness, limit time.Duration, expire func()) {
	var check func()
	check = func() {
		if due := c.pauses.due(l.heard, limit); due.After(c.now) {
			c.deadlines.set(&l.deadline, due, check)
			return
		}
		expire()
	}
	l.heard = c.now
	c.deadlines.set(&l.deadline, c.now.Add(limit), check)
}
