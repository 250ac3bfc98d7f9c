package cluster

import (
	"context"
	"time"
)

// Audit checks the scheduler's books and returns the violations, with any
// forbidden transition so far. Only the copy is made under the lock.
func (c *Cluster) Audit() []string {
	c.mu.Lock()
	snapshot := c.sched.Snapshot()
	violations := append([]string{}, c.faults...)
	c.mu.Unlock()
	return append(violations, snapshot.Audit()...)
}

func (c *Cluster) auditPeriodically(ctx context.Context) {
	ticker := time.NewTicker(c.opts.AuditInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if violations := c.Audit(); len(violations) > 0 {
			c.log.Error("AUDIT FAILED: the scheduler's books are wrong; please report this",
				"violations", len(violations), "first", violations[:min(len(violations), 10)])
		}
	}
}
