package cluster

import (
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// publisher gives readers a new record of each application that a command has changed.
// Progress and usage are not in the record, so a change to those is not noted.
type publisher struct {
	catalog        view.Catalog
	changed        []*app
	info           *model.Info
	logAggregation bool
}

// note may come before the change, or after it, in the same command.
func (p *publisher) note(a *app) {
	if !a.unpublished {
		a.unpublished, p.changed = true, append(p.changed, a)
	}
}

// publish ends a command. It passes over submissions that are not yet stored.
func (p *publisher) publish(remembered map[yarnid.App]*app, now time.Time) {
	for _, a := range p.changed {
		a.unpublished = false
		switch remembered[a.id] {
		case a:
			a.published = p.record(a, now)
			p.catalog.Publish(a.published)
		case nil:
			p.catalog.Remove(a.id)
		}
	}
	clear(p.changed)
	p.changed = p.changed[:0]
}

func (p *publisher) record(a *app, now time.Time) *view.App {
	r := &view.App{Live: a.live != nil, ACL: *a.acl(), Attempts: make([]model.Attempt, len(a.attempts))}
	for i, at := range a.attempts {
		r.Attempts[i] = p.attemptReport(a, at)
		if at.Node != "" && at.State.Ended() {
			r.EndedAMs = append(r.EndedAMs, model.Ending{Ended: at.Finished, Exit: at.exit, Container: model.Container{
				ID: at.Container, Node: at.Node, NodeHTTP: at.NodeHTTP, Size: at.size, AM: true, Created: at.Started, State: model.ContainerGone, User: a.user,
			}})
		}
	}
	r.Report = model.App{
		ID: a.id, User: a.user, Name: a.name, Queue: a.queue, Type: a.kind, Tags: a.tags,
		Priority: a.priority, Unmanaged: a.unmanaged, Label: a.label, AMLabel: a.amLabel, LabelGiven: a.labelGiven,
		State: a.state, FinalStatus: a.finalStatus,
		Started: a.started, Launched: a.launched, Finished: a.finished, Expires: a.expires,
		Attempt: r.Attempts[len(r.Attempts)-1], LogAggregation: model.LogDisabled,
	}
	if p.logAggregation {
		r.Report.LogAggregation = a.logs.status(r.Live)
	}
	if !r.Live {
		r.Report.Progress, r.Report.Diagnostics, r.Report.Totals = a.progress, a.diagnostics, a.meter.Read(now)
	}
	if a.state.Ended() {
		r.Outcome = uint64(a.ticket)
	}
	if at := a.current(); at.State == model.AttemptLaunched || at.State == model.AttemptRunning || at.State == model.AttemptFinishing {
		r.ClientKey = at.clientKey
	}
	return r
}

func (p *publisher) attemptReport(a *app, at *attempt) model.Attempt {
	v := at.Attempt
	switch {
	case at.State == model.AttemptFailed || at.State == model.AttemptKilled:
		v.TrackingURL = p.info.WebURL + "/cluster/app/" + a.id.String()
	case a.unmanaged:
		v.TrackingURL = at.OriginalURL
	default:
		v.TrackingURL = p.info.ProxyURL + "/proxy/" + a.id.String() + "/"
	}
	return v
}
