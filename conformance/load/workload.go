package load

import (
	"context"
	"fmt"
	"time"
)

// slotMB is the memory of every container. Each also has one vcore.
const slotMB = 1024

// Workload is a cluster and what its applications want. A task is reported as
// running at its node's next heartbeat, and as complete at the one after.
type Workload struct {
	// Each node has room for Slots containers, and reports every Heartbeat.
	Nodes, Slots int
	Heartbeat    time.Duration
	// The applications are dealt over the queues, which must exist.
	Apps, Queues int
	// An AM calls every Interval, and asks for Ask more containers unless two
	// of its asks are still open.
	Ask      int
	Interval time.Duration
}

// Base returns the workload of the comparison with Hadoop.
func Base() Workload {
	return Workload{Nodes: 2000, Slots: 48, Heartbeat: time.Second, Apps: 200, Queues: 20, Ask: 100, Interval: 200 * time.Millisecond}
}

// Check says what is wrong with a workload that cannot be played.
func (w Workload) Check() error {
	if min(w.Nodes, w.Slots, w.Queues) < 1 || min(w.Heartbeat, w.Interval) < time.Millisecond || min(w.Apps, w.Ask) < 0 {
		return fmt.Errorf("a workload needs a node, a slot, a queue, intervals of 1ms or more and no negative count, unlike %s", w)
	}
	return nil
}

// Queue returns the name of the ith application's queue, a child of the root.
func (w Workload) Queue(i int) string { return fmt.Sprintf("q%d", i%w.Queues) }

func (w Workload) String() string {
	return fmt.Sprintf("%d nodes of %d slots, reporting every %s; %d applications in %d queues, each asking for %d more every %s",
		w.Nodes, w.Slots, w.Heartbeat, w.Apps, w.Queues, w.Ask, w.Interval)
}

// rhythm is one player's turns. A turn that a slow reply has overrun is left
// out, so players neither catch up in a burst nor drift into step.
type rhythm struct {
	origin   time.Time
	interval time.Duration
	timer    *time.Timer
}

// newRhythm spreads players evenly over the interval.
func newRhythm(start time.Time, interval time.Duration, player, players int) *rhythm {
	phase := interval * time.Duration(player) / time.Duration(players)
	return &rhythm{origin: start.Add(phase - interval), interval: interval, timer: time.NewTimer(interval)}
}

func (r *rhythm) untilNext(now time.Time) time.Duration {
	return r.interval - now.Sub(r.origin)%r.interval
}

// wait reports whether the next turn came before the end of ctx.
func (r *rhythm) wait(ctx context.Context) bool {
	r.timer.Reset(r.untilNext(time.Now()))
	select {
	case <-r.timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// Pause waits for a time, or returns the cause with which ctx ended.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
