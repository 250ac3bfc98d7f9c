package cluster

import (
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster/timers"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// LogReport is a node's progress in aggregating an application's logs.
type LogReport struct {
	App    yarnid.App
	Status model.LogStatus
}

// logProgress sums up the reports of an application's nodes.
type logProgress struct {
	// waiting holds the ids of the nodes that have yet to finish.
	waiting                 map[string]struct{}
	begun, failed, timedOut bool
	// uploadFailed is true once an upload has failed on a node that carries on.
	uploadFailed bool
	timeout      timers.Timer
}

// cleanup follows what nodes do for an application after its end: they aggregate its
// logs, and need its tokens until they have.
type cleanup struct {
	c *Cluster
	// renewer is nil if security is off.
	renewer model.Renewer
}

func (cl *cleanup) expectLogs(a *app, n *node) {
	if !cl.c.opts.LogAggregation {
		return
	}
	if a.logs.waiting == nil {
		a.logs.waiting = map[string]struct{}{}
	}
	a.logs.waiting[n.ID] = struct{}{}
}

// awaitLogs gives the nodes of an ended application a limited time to report.
func (cl *cleanup) awaitLogs(a *app) {
	if p := &a.logs; len(p.waiting) > 0 {
		cl.c.timers.Set(&p.timeout, cl.c.now.Add(cl.c.opts.LogTimeout), func() {
			p.waiting, p.timedOut = nil, true
			cl.c.publisher.note(a)
		})
	}
}

func (cl *cleanup) reportedLogs(n *node, report LogReport) {
	a := cl.c.apps.byID[report.App]
	if a == nil {
		return
	}
	p := &a.logs
	before := p.status(a.live != nil)
	p.begun = p.begun || report.Status != model.LogNotStarted
	p.uploadFailed = p.uploadFailed || report.Status == model.LogRunningWithFailure
	p.failed = p.failed || report.Status == model.LogFailed
	if report.Status == model.LogSucceeded || report.Status == model.LogFailed {
		if delete(p.waiting, n.ID); len(p.waiting) == 0 {
			p.waiting = nil
			cl.c.timers.Clear(&p.timeout)
		}
	}
	if p.status(a.live != nil) != before {
		cl.c.publisher.note(a)
	}
	cl.reviewTokens(a)
}

func (p *logProgress) status(live bool) model.LogStatus {
	over := !live && len(p.waiting) == 0
	switch {
	case over && p.failed:
		return model.LogFailed
	case p.timedOut:
		return model.LogTimedOut
	case !p.begun:
		return model.LogNotStarted
	case over:
		return model.LogSucceeded
	case p.uploadFailed || p.failed:
		return model.LogRunningWithFailure
	}
	return model.LogRunning
}
