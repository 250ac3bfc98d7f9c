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
	violations = append(violations, snapshot.Audit()...)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.audits.Run, c.audits.Violations = c.audits.Run+1, len(violations)
	if len(violations) > 0 {
		c.audits.Failed++
	}
	return violations
}

// Audits counts the audits so far, and the violations that the last one found.
type Audits struct{ Run, Failed, Violations int }

// Audits returns what audits have found, without running one.
func (c *Cluster) Audits() Audits {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.audits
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
