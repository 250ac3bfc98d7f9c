package cluster

import (
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// record is what the store keeps of an application.
func (a *app) record() store.App {
	r := store.App{
		ID: a.id, User: a.user, Submission: a.submission, Queue: a.queue, Priority: a.priority, Label: a.label,
		Started: a.started, Launched: a.launched, Finished: a.finished, Expires: a.expires, Diagnostics: a.diagnostics, Unread: a.unread,
	}
	if a.state.Ended() {
		r.Outcome = string(a.state)
	}
	return r
}

// record is nil for a node that is not there, or takes no containers.
func (n *node) record() *store.Node {
	switch {
	case n == nil || !n.State.Scheduled():
		return nil
	case n.State == model.NodeDecommissioning:
		return &store.Node{DrainStarted: n.drainStarted, DrainTimeout: n.DrainTimeout, ByHand: n.drainedByHand}
	}
	return &store.Node{}
}

func (j *Journal) attemptRecord(a *app, at *attempt) store.Attempt {
	used := at.used
	if !at.State.Ended() {
		used = a.meter.Read(j.c.now).Since(&at.before)
	}
	r := store.Attempt{
		ID: at.ID, Container: at.Container, Node: at.Node, NodeHTTP: at.NodeHTTP, Size: at.size,
		Started: at.Started, Finished: at.Finished, Diagnostics: at.Diagnostics, TrackingURL: at.OriginalURL, Exit: at.exit,
		Seconds: used.Seconds, PreemptedSeconds: used.PreemptedSeconds, Secrets: at.secrets, Unread: at.unread,
	}
	switch at.State {
	case model.AttemptFinishing, model.AttemptFinished:
		r.Outcome, r.FinalStatus = string(model.AttemptFinished), string(a.finalStatus)
	case model.AttemptFailed, model.AttemptKilled:
		r.Outcome = string(at.State)
	}
	return r
}
