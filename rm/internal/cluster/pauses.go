package cluster

import (
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
)

// pause is a time in which the ResourceManager could hear nobody: its process or
// its machine was stopped, or its scheduler did not answer.
type pause struct {
	end    time.Time
	length time.Duration
}

// pauses holds the latest ones, in order.
type pauses []pause

const maxPauses = 64

// notePause takes a missed tick for a pause. It runs before any deadline is
// looked at, whichever command is the first after waking.
func (c *Cluster) notePause(now time.Time) {
	gap := now.Sub(c.now)
	if c.opts.TickInterval == 0 || gap <= 2*c.opts.TickInterval {
		return
	}
	c.note(hclog.Warn, "the ResourceManager was paused, which does not count against nodes and ApplicationMasters", "for", gap.Round(time.Millisecond))
	if c.pauses = append(c.pauses, pause{now, gap}); len(c.pauses) > maxPauses {
		c.pauses[1].length += c.pauses[0].length
		c.pauses = c.pauses[1:]
	}
}

// due returns when the ResourceManager will have listened for limit since start.
func (p pauses) due(start time.Time, limit time.Duration) time.Time {
	due := start.Add(limit)
	for _, one := range slices.Backward(p) {
		if !one.end.After(start) {
			break
		}
		due = due.Add(one.length)
	}
	return due
}
