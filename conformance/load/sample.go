package load

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// Sample is what a ResourceManager served in a stretch of time.
type Sample struct {
	Elapsed time.Duration
	// Containers counts those that AMs received.
	Containers int
	// Heartbeats and Allocates hold the round trip of each answered call.
	Heartbeats, Allocates Latencies
}

// Latencies are times in rising order.
type Latencies []time.Duration

// Percentile returns the least time that p percent do not exceed, or 0 if there is none.
func (l Latencies) Percentile(p float64) time.Duration {
	if len(l) == 0 {
		return 0
	}
	return l[max(0, int(math.Ceil(p*float64(len(l))/100))-1)]
}

func (l Latencies) String() string {
	ms := func(p float64) float64 { return l.Percentile(p).Seconds() * 1000 }
	return fmt.Sprintf("median %.2f ms, p99 %.2f ms, longest %.1f ms", ms(50), ms(99), ms(100))
}

// meter gathers the current sample.
type meter struct {
	mu     sync.Mutex
	since  time.Time
	sample Sample
}

func (m *meter) heartbeat(took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sample.Heartbeats = append(m.sample.Heartbeats, took)
}

func (m *meter) allocate(took time.Duration, containers int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sample.Allocates = append(m.sample.Allocates, took)
	m.sample.Containers += containers
}

func (m *meter) take() Sample {
	m.mu.Lock()
	s, now := m.sample, time.Now()
	s.Elapsed = now.Sub(m.since)
	m.sample, m.since = Sample{}, now
	m.mu.Unlock()
	slices.Sort(s.Heartbeats)
	slices.Sort(s.Allocates)
	return s
}
