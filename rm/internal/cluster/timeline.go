package cluster

import (
	"context"
	"time"

	"github.com/fairisle/fairisle/rm/internal/timeline"
)

// Timeline returns the queues' recent past. It has a lock of its own.
func (c *Cluster) Timeline() *timeline.Timeline { return c.timeline }

// SampleQueues adds the present to the timeline.
func (c *Cluster) SampleQueues() { c.timeline.Record(c.Now(), c.Queues()) }

func (c *Cluster) samplePeriodically(ctx context.Context) {
	ticker := time.NewTicker(timeline.Interval)
	defer ticker.Stop()
	for {
		c.SampleQueues()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
