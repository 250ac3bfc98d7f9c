package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// recover takes back what an earlier ResourceManager stored. Its containers come
// back as their nodes register; see adopt.go.
func (c *Cluster) recover(state *store.State) {
	if c.opts.Labels {
		for _, label := range state.Labels.Known {
			c.labels.known[label] = true
		}
		maps.Copy(c.labels.assigned, state.Labels.Assigned)
	}
	// Paused first, so that nothing is decided on half of the applications.
	c.sched.SetPaused(true)
	c.recovery.absence = c.absence(state)
	var running []*store.Recovered
	for _, stored := range state.Apps {
		if stored.Outcome == "" {
			running = append(running, stored)
		} else {
			c.recoverEnded(stored)
		}
	}
	slices.SortStableFunc(c.ended, func(a, b *app) int { return a.finished.Compare(b.finished) })
	c.trimHistory()

	// Applications that had an AM keep their places under maxRunningApps.
	var waiting []*app
	for _, stored := range running {
		if a := c.recoverRunning(stored); a != nil && !c.resumeAM(a) {
			waiting = append(waiting, a)
		}
	}
	for _, a := range waiting {
		c.restartAM(a)
	}
	if len(state.Apps) > 0 {
		c.note(hclog.Info, "recovered applications", "running", len(running), "ended", len(state.Apps)-len(running), "epoch", state.Epoch)
	}
	c.awaitNodes(state, len(running) > 0)
}

// rebuild makes an application from its records, whatever today's rules say.
func (c *Cluster) rebuild(stored *store.Recovered) (*app, *model.Submission) {
	sub := c.opts.ReadSubmission(c.info.Types, stored.Submission)
	a := c.opts.newApp(stored.User, sub)
	a.priority, a.started, a.launched, a.expires = stored.Priority, stored.Started, stored.Launched, stored.Expires
	a.gang, a.unread = stored.Gang != nil, stored.Unread
	for i, r := range stored.Attempts {
		at := newAttempt(r.ID, r.Started)
		at.State, at.Finished, at.Diagnostics = model.AttemptState(r.Outcome), r.Finished, r.Diagnostics
		at.exit, at.secrets, at.unread = r.Exit, r.Secrets, r.Unread
		at.before, at.used = a.meter.read(c.now), model.Totals{Seconds: r.Seconds, PreemptedSeconds: r.PreemptedSeconds}
		if r.Node != "" {
			at.placeAM(&model.Issued{ID: r.Container, Node: r.Node, NodeHTTP: r.NodeHTTP, ContainerSpec: &model.ContainerSpec{Size: r.Size, User: a.user}})
		}
		switch {
		case at.State == model.AttemptFinished:
			a.finalStatus, at.OriginalURL = cmp.Or(model.FinalStatus(r.FinalStatus), model.StatusUndefined), trackingAddress(r.TrackingURL)
		case at.State != "":
		case i < len(stored.Attempts)-1:
			at.State = model.AttemptFailed
		default:
			// What it has used so far is counted again as its containers are adopted.
			at.State, at.Diagnostics, at.used = model.AttemptNew, "", model.Totals{}
		}
		a.meter.credit(&at.used)
		a.attempts = append(a.attempts, at)
	}
	c.remember(a)
	c.charge(a, storedBytes{submissions: a.size})
	return a, sub
}

func (c *Cluster) recoverEnded(stored *store.Recovered) {
	a, _ := c.rebuild(stored)
	a.state, a.finished, a.diagnostics = model.AppState(stored.Outcome), stored.Finished, stored.Diagnostics
	if !a.launched.IsZero() {
		a.progress = 1
	}
	if a.state != model.AppFinished {
		a.finalStatus = model.FinalStatus(stored.Outcome)
	}
	if len(a.attempts) == 0 {
		a.attempts = []*attempt{newAttempt(yarnid.Attempt{App: a.id, Number: 1}, a.started)}
	}
	if at := a.current(); !at.State.Ended() {
		at.State = model.AttemptState(stored.Outcome)
	}
	a.current().unconfirmed = a.state == model.AppFinished
	a.live, a.submission = nil, store.Prune(a.submission)
	c.chargeKept(a)
	c.enterQueue(a, stored.Queue)
	c.recount(a)
	c.ended = append(c.ended, a)
}

// recoverRunning returns nil if the application had to be given up.
func (c *Cluster) recoverRunning(stored *store.Recovered) *app {
	a, sub := c.rebuild(stored)
	a.recovered, a.interrupted = map[yarnid.Container]struct{}{}, true
	c.resumeTokens(a)
	// Otherwise it would outrank, until its end, all that are submitted under a lower cap.
	a.priority = c.policy.MaxPriority.Limit(a.priority)
	spec := fairsched.AppSpec{ID: a.id, User: a.user, Queue: stored.Queue, Priority: a.priority, Label: a.label, SingleAttempt: a.maxAttempts == 1}
	var gangErr error
	if spec.Gang, gangErr = gangtag.Parse(a.tags, c.info.Types); gangErr != nil {
		c.note(hclog.Warn, "a recovered application goes on without its gang", "app", a.id, "cause", gangErr)
	}
	a.gang = a.gang || spec.Gang != nil
	spec.AM, a.amLabel = c.opts.amAsks(sub)
	queue, err := c.sched.Recover(spec, (*fairsched.GangState)(stored.Gang))
	c.enterQueue(a, cmp.Or(queue, stored.Queue))
	a.state = model.AppAccepted
	c.recount(a)
	if err = cmp.Or(sub.AM.Invalid, err); err != nil {
		c.endRecovered(a, model.AppFailed, model.StatusFailed, fmt.Sprintf("The application could not be recovered: %v", err))
		return nil
	}
	if queue != stored.Queue {
		c.note(hclog.Warn, "a recovered application's queue can no longer hold it", "app", a.id, "was", stored.Queue, "is", queue)
		c.saveApp(a)
	}
	if !a.expires.IsZero() {
		c.limitLifetime(a, a.expires)
	}
	for _, at := range a.attempts {
		if at.State == model.AttemptFailed {
			a.noteFailure(at)
		}
	}
	return a
}

// endRecovered ends a recovered application that has no attempt under way.
func (c *Cluster) endRecovered(a *app, state model.AppState, status model.FinalStatus, why string) {
	if len(a.attempts) == 0 {
		a.attempts = []*attempt{newAttempt(yarnid.Attempt{App: a.id, Number: 1}, c.now)}
	}
	if at := a.current(); !at.State.Ended() {
		c.closeAttempt(a, model.AttemptFailed, why)
	}
	c.conclude(a, state, status, why)
	c.retire(a)
}

// resumeAM reports whether the application has an AM that may be
// running, which is then given the usual time to register again.
func (c *Cluster) resumeAM(a *app) bool {
	if len(a.attempts) == 0 || a.current().State != model.AttemptNew {
		return false
	}
	at := a.current()
	if at.Node == "" && !a.unmanaged {
		a.attempts = a.attempts[:len(a.attempts)-1]
		return false
	}
	if err := c.sched.ResumeAttempt(at.ID); err != nil {
		c.abort(a, model.AppFailed, fmt.Sprintf("Attempt %s could not be recovered: %v", at.ID, err))
		return true
	}
	at.Avoided = a.avoid
	if c.giveClientKey(at) {
		c.saveAttempt(a, at)
	}
	c.watchAM(a)
	if at.Node != "" {
		c.recovery.ams[at.Node] = append(c.recovery.ams[at.Node], at.ID)
	}
	return true
}

// restartAM does what was next for an application without an AM. Hadoop
// stores an attempt's end before its application's, and may have stopped between.
func (c *Cluster) restartAM(a *app) {
	barred := c.whyNoRelaunch(a)
	if len(a.attempts) == 0 {
		if barred != "" {
			c.endRecovered(a, model.AppFailed, model.StatusFailed, barred)
		} else {
			c.startAttempt(a, 1)
		}
		return
	}
	switch last := a.current(); {
	case last.State == model.AttemptFinished:
		// An application finishes only from RUNNING.
		a.state, last.unconfirmed = model.AppRunning, true
		c.endRecovered(a, model.AppFinished, a.finalStatus, last.Diagnostics)
	case last.State == model.AttemptKilled:
		c.endRecovered(a, model.AppKilled, model.StatusKilled, last.Diagnostics)
	case !c.mayRetry(a):
		c.endRecovered(a, model.AppFailed, model.StatusFailed, a.failureText(last.Diagnostics))
	case barred != "":
		c.endRecovered(a, model.AppFailed, model.StatusFailed, barred+" Its last attempt: "+last.Diagnostics)
	default:
		c.startAttempt(a, last.ID.Number+1)
	}
}
