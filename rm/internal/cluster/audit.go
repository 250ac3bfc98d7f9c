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
	// faults are transitions that the state tables forbid. They are under the cluster's lock.
	faults []string
}

// auditTurn lets one audit run at a time, and spaces them out. Anyone may ask for
// one, and the copy of 200,000 containers holds the lock for some 20 ms.
type auditTurn struct {
	sync.Mutex
	// The last copy was made between these.
	began, copied time.Time
	violations    []string
	results       model.Audits
}

// rest is how much longer the last audit's answer stands, so that copies hold the lock
// for a twentieth of the time at most.
func (t *auditTurn) rest(now time.Time) time.Duration {
	const share, longest = 20, 2 * time.Second
	return max(t.began.Add(min(share*t.copied.Sub(t.began), longest)).Sub(now), 0)
}

// Audit checks the scheduler's accounting and returns the violations, with any
// forbidden transition so far. Only the copy is made under the lock. A call that comes
// too soon after another gets the same answer, which must not be changed.
func (au *Auditor) Audit() []string {
	t := &au.turn
	t.Lock()
	defer t.Unlock()
	if t.rest(au.c.opts.Now()) > 0 {
		return t.violations
	}

	var auditCopy func() []string
	violations := []string{}
	au.c.mu.do(func() {
		t.began = au.c.opts.Now()
		auditCopy, violations = au.c.sched.Snapshot().Audit, append(violations, au.faults...)
		t.copied = au.c.opts.Now()
	})
	violations = append(violations, auditCopy()...)
	t.violations = violations

	t.results.Run, t.results.Violations = t.results.Run+1, len(t.violations)
	if len(t.violations) > 0 {
		t.results.Failed++
	}
	au.c.publisher.published.Audits.Store(&t.results)
	return t.violations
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
