package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Auditor checks the scheduler's accounting, and keeps the faults of the lifecycles.
type Auditor struct {
	c    *Cluster
	turn auditTurn
	// The rest is under the cluster's lock. faults are transitions that the state tables forbid.
	faults  []string
	results model.Audits
}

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
func (au *Auditor) Audit() []string {
	au.turn.Lock()
	defer au.turn.Unlock()
	time.Sleep(au.turn.rest(au.c.opts.Now()))

	var auditCopy func() []string
	violations := []string{}
	au.c.mu.do(func() {
		au.turn.began = au.c.opts.Now()
		auditCopy, violations = au.c.sched.Snapshot().Audit, append(violations, au.faults...)
		au.turn.copied = au.c.opts.Now()
	})
	violations = append(violations, auditCopy()...)

	au.c.mu.Lock()
	defer au.c.mu.Unlock()
	au.results.Run, au.results.Violations = au.results.Run+1, len(violations)
	if len(violations) > 0 {
		au.results.Failed++
	}
	return violations
}

func (au *Auditor) auditPeriodically(ctx context.Context) {
	ticker := time.NewTicker(au.c.opts.AuditInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if violations := au.Audit(); len(violations) > 0 {
			au.c.opts.Log.Error("AUDIT FAILED: the scheduler's accounting is wrong; please report this",
				"violations", len(violations), "first", violations[:min(len(violations), 10)])
		}
	}
}

func (au *Auditor) check(subject fmt.Stringer, err error) {
	if err != nil {
		au.fault(fmt.Sprintf("%s %v", subject, err))
	}
}

// maxFaults bounds the list; the log has them all.
const maxFaults = 100

// fault records something that cannot happen unless this package is wrong.
func (au *Auditor) fault(what string) {
	au.c.note(hclog.Error, "lifecycle violation; please report this", "violation", what)
	if len(au.faults) < maxFaults {
		au.faults = append(au.faults, "Lifecycle: "+what)
	}
}
