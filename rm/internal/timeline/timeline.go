// Package timeline remembers each queue's usage, share and unmet demand over the
// last day, in a bounded amount of memory.
package timeline

import (
	"slices"
	"sync"
	"time"

	"github.com/fairisle/fairisle/fairsched"
)

const (
	// Interval is how often Record is meant to be called.
	Interval = 5 * time.Second
	// MaxQueues bounds the queues that are remembered. The longest idle go first.
	MaxQueues = 1000

	// slots is the number of points in each span.
	slots = 180
)

// Span is how far back a reader looks.
type Span int

// The spans.
const (
	Quarter Span = iota
	ThreeHours
	Day
	spans
)

// Length is the time that the span covers.
func (s Span) Length() time.Duration {
	return [spans]time.Duration{15 * time.Minute, 3 * time.Hour, 24 * time.Hour}[s]
}

// step numbers the span's equal parts of time since the epoch.
func (s Span) step(t time.Time) int64 { return t.UnixMilli() / (s.Length() / slots).Milliseconds() }

// Point is the mean of one resource over a step, whose last sample was taken At.
type Point struct {
	At                   time.Time
	Used, Share, Pending float64
}

// Timeline is safe for concurrent use.
type Timeline struct {
	types int

	mu sync.Mutex
	// rings say what the slots of every queue stand for.
	rings  [spans][slots]slot
	queues map[string]*series
	// lost is the time of the latest figure that was dropped for want of room.
	// Since then, a queue without a series has been idle.
	lost time.Time
}

type slot struct {
	last    time.Time
	samples int
}

type sum struct{ used, share, pending float32 }

type series struct {
	// sums holds, for each slot, one entry for each resource type.
	sums [spans][]sum
	// Nothing is known up to since. busy is the last sample that was not zero.
	since, busy time.Time
}

// New returns an empty timeline for a cluster with that many resource types.
func New(types int) *Timeline { return &Timeline{types: types, queues: map[string]*series{}} }

// Record takes a sample of a tree of queues.
func (t *Timeline) Record(now time.Time, root *fairsched.QueueView) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for span := range spans {
		t.advance(span, now)
	}
	var unknown []*fairsched.QueueView
	for level := []*fairsched.QueueView{root}; len(level) > 0; level = append(level[1:], level[0].Children...) {
		q := level[0]
		switch s := t.queues[q.Settings.Name]; {
		case q.Used().IsZero() && q.Share.IsZero() && q.Pending.IsZero():
		case s == nil:
			unknown = append(unknown, q)
		default:
			t.add(s, now, q)
		}
	}
	since := t.lost
	t.makeRoom(len(unknown), now)
	for _, q := range unknown {
		if len(t.queues) == MaxQueues {
			t.lost = now
			return
		}
		s := &series{since: since}
		for span := range spans {
			s.sums[span] = make([]sum, slots*t.types)
		}
		t.queues[q.Settings.Name] = s
		t.add(s, now, q)
	}
}

// advance counts a sample, and empties its slot if that still holds an earlier step.
func (t *Timeline) advance(span Span, now time.Time) {
	i := int(span.step(now) % slots)
	current := &t.rings[span][i]
	if span.step(current.last) != span.step(now) {
		current.samples = 0
		for _, s := range t.queues {
			clear(s.sums[span][i*t.types:][:t.types])
		}
	}
	current.last = now
	current.samples++
}

func (t *Timeline) add(s *series, now time.Time, q *fairsched.QueueView) {
	s.busy = now
	used := q.Used()
	for span := range spans {
		first := int(span.step(now)%slots) * t.types
		for r := range t.types {
			total := &s.sums[span][first+r]
			total.used += float32(used[r])
			total.share += float32(q.Share[r])
			total.pending += float32(q.Pending[r])
		}
	}
}

// makeRoom forgets idle queues until that many more fit, or none is idle.
func (t *Timeline) makeRoom(wanted int, now time.Time) {
	excess := len(t.queues) + wanted - MaxQueues
	if excess <= 0 {
		return
	}
	var idle []string
	for name, s := range t.queues {
		if !s.busy.Equal(now) {
			idle = append(idle, name)
		}
	}
	slices.SortFunc(idle, func(a, b string) int { return t.queues[a].busy.Compare(t.queues[b].busy) })
	for _, name := range idle[:min(excess, len(idle))] {
		if busy := t.queues[name].busy; busy.After(t.lost) {
			t.lost = busy
		}
		delete(t.queues, name)
	}
}

// Read returns, oldest first, what is known of one resource type of a queue in
// the span that ends now.
func (t *Timeline) Read(queue string, resource int, span Span, now time.Time) []Point {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, since := t.queues[queue], t.lost
	if s != nil {
		since = s.since
	}
	points := make([]Point, 0, slots+1)
	for step := span.step(now) - slots + 1; step <= span.step(now); step++ {
		i := int(step % slots)
		at := t.rings[span][i]
		if span.step(at.last) != step || !at.last.After(since) {
			continue
		}
		point := Point{At: at.last}
		if s != nil {
			total, n := s.sums[span][i*t.types+resource], float64(at.samples)
			point.Used, point.Share, point.Pending = float64(total.used)/n, float64(total.share)/n, float64(total.pending)/n
		}
		points = append(points, point)
	}
	return points
}
