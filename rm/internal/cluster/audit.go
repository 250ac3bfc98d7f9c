package cluster

import (
	"context"
	"sync"
	"time"
)

// auditTurn lets one audit run at a time, and spaces them out. Anyone may ask for
// one, and the copy of 200,000 containers holds the lock for some 20 ms.
type auditTurn struct {
	sync.Mutex
	// The last copy was made between these.
	began, copied time.Time
}

// rest is how long the next audit waits, so that copies hold the lock for a
// twentieth of the time at most.
func (t *auditTurn) rest(now time.Time) time.Duration {
	const share, longest = 20, 2 * time.Second
	return max(t.began.Add(min(share*t.copied.Sub(t.began), longest)).Sub(now), 0)
}

// Audit checks the scheduler's accounting and returns the violations, with any
// forbidden transition so far. Only the copy is made under the lock.
func (c *Cluster) Audit() []string {
	c.auditing.Lock()
	defer c.auditing.Unlock()
	time.Sleep(c.auditing.rest(c.opts.Now()))

	var auditCopy func() []string
	violations := []string{}
	c.mu.do(func() {
		c.auditing.began = c.opts.Now()
		auditCopy, violations = c.sched.Snapshot().Audit, append(violations, c.faults...)
		c.auditing.copied = c.opts.Now()
	})
	violations = append(violations, auditCopy()...)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.audits.Run, c.audits.Violations = c.audits.Run+1, len(violations)
	if len(violations) > 0 {
		c.audits.Failed++
	}
	return violations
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
