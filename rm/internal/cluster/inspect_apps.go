package cluster

import (
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

func (i *inspector) Figures(batch []view.Figures, shares view.MemoryShares) {
	now := i.c.opts.Now()
	i.batch(func() {
		for k := range batch {
			if f := &batch[k]; f.App != nil {
				// One that has been forgotten since keeps the record that the reader has.
				if a := i.c.apps.byID[f.App.Report.ID]; a != nil {
					i.fillFigures(f, a, now, shares)
				}
			}
		}
	})
}

func (i *inspector) fillFigures(f *view.Figures, a *app, now time.Time, shares view.MemoryShares) {
	f.App, f.Progress, f.Diagnostics, f.Totals = a.published, a.progress, i.diagnostics(a), a.meter.Read(now)
	if a.state.Ended() {
		return
	}
	scheduled, _ := i.c.sched.App(a.id)
	f.Usage = scheduled.Usage
	if used := f.Usage.Allocated[resource.Memory]; used > 0 {
		f.ClusterPercent = percent(used, i.c.sched.Cluster().Capacity[resource.Memory])
		f.QueuePercent = percent(used, i.memoryShare(a.queue, shares))
	}
}

func (i *inspector) memoryShare(queue string, known view.MemoryShares) int64 {
	if _, found := known[queue]; !found {
		if q, ok := i.c.sched.Queue(queue); ok {
			known[queue] = q.Share[resource.Memory]
		}
	}
	return known[queue]
}

func percent(part, whole int64) float32 {
	if whole <= 0 {
		return 0
	}
	return float32(100 * float64(part) / float64(whole))
}

// diagnostics says how an application ended, or else what its AM waits for.
func (i *inspector) diagnostics(a *app) string {
	if a.state.Ended() {
		return a.diagnostics
	}
	var lines []string
	state := a.current().State
	if state == model.AttemptScheduled || a.gang {
		for _, reason := range i.why(a) {
			switch {
			case reason.AM:
				lines = append(lines, "Application is waiting for its AM container: "+reason.Message)
			case reason.Code == fairsched.ReasonGangMismatch:
				lines = append(lines, reason.Message)
			}
		}
	}
	if state == model.AttemptAllocated || state == model.AttemptLaunched && !a.unmanaged {
		lines = append(lines, "AM container is launched, waiting for AM container to Register with RM")
	}
	return strings.Join(lines, "\n")
}

func (i *inspector) Usage(apps []yarnid.App) []fairsched.Usage {
	used := make([]fairsched.Usage, len(apps))
	i.batch(func() {
		for k, id := range apps {
			// A backlog of applications that have nothing yet need not trouble the scheduler.
			if a := i.c.apps.byID[id]; a != nil && !a.state.Ended() && (a.state != model.AppAccepted || !a.meter.Idle()) {
				scheduled, _ := i.c.sched.App(id)
				used[k] = scheduled.Usage
			}
		}
	})
	return used
}

func (i *inspector) Blacklist(id yarnid.App) []string {
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	return i.c.sched.Blacklist(id)
}

func (i *inspector) AwaitOutcome(outcome uint64) { i.c.journal.awaitOutcome(ticket(outcome)) }

func (i *inspector) Asks(user string, id yarnid.App) []fairsched.Ask {
	who := i.c.access.User(user)
	i.c.mu.Lock()
	defer i.c.mu.Unlock()
	if _, err := i.c.find(who, access.View, id); err != nil {
		return nil
	}
	return i.c.sched.Asks(id)
}
