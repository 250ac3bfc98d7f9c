package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// NewApp returns an id that no application has, or has had.
func (c *Cluster) NewApp() yarnid.App {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		c.lastApp++
		if id := (yarnid.App{Cluster: c.info.Started.UnixMilli(), Seq: c.lastApp}); c.apps[id] == nil && c.saving[id] == nil && !c.usedIDs.has(id) {
			return id
		}
	}
}

// Submit accepts an application, or refuses it and leaves nothing behind.
// Submitting an id again does nothing.
func (c *Cluster) Submit(user string, sub *model.Submission) error {
	a, spec, err := c.opts.checkSubmission(user, sub)
	if err == nil {
		spec.Groups = c.opts.Groups(user)
		err = c.admitWithTokens(a, func() error { return c.admit(a, spec, sub.Lifetime) })
	}
	if err != nil {
		c.log.Warn("refused application", "app", sub.ID, "user", user, "cause", err)
	}
	return err
}

// admit places the application, stores it, and only then lets it be seen and
// start, so that a failure to store it leaves nothing to undo but its place.
func (c *Cluster) admit(a *app, spec fairsched.AppSpec, lifetime time.Duration) error {
	a, t, err := c.place(a, spec, lifetime)
	if err != nil {
		return err
	}
	err = c.awaitSubjects(t, ofApp(a.id))

	c.lock()
	defer c.unlock()
	switch {
	case a.erased && a.state == model.AppNew:
		return cmp.Or(err, errors.New("the same submission has just been refused; try again"))
	case a.state != model.AppNew:
		return nil
	}
	delete(c.saving, a.id)
	if err != nil {
		c.sched.RemoveApp(a.id)
		c.charge(a, storedBytes{})
		c.eraseApp(a)
		return err
	}
	c.remember(a)
	c.enterQueue(a, a.queue)
	if !a.expires.IsZero() {
		c.limitLifetime(a, a.expires)
	}
	c.setAppState(a, model.AppAccepted)
	c.startAttempt(a, 1)
	return nil
}

// place returns the application that has the id, which may be an earlier one,
// and the ticket to wait for.
func (c *Cluster) place(a *app, spec fairsched.AppSpec, lifetime time.Duration) (_ *app, _ ticket, err error) {
	c.lock()
	defer c.unlock()
	if earlier := cmp.Or(c.apps[a.id], c.saving[a.id]); earlier != nil {
		if earlier.user != a.user {
			return nil, 0, fmt.Errorf("the id %s belongs to another user's application", a.id)
		}
		return earlier, earlier.ticket, nil
	}
	tooMuch := c.checkUserBytes(a.user, "submissions", c.userBytes[a.user].submissions, a.size)
	if err := cmp.Or(c.checkFresh(a.id), c.checkAppLimit(a.user), tooMuch, c.checkLabel(a.label), c.checkAMLabel(a.amLabel)); err != nil {
		return nil, 0, err
	}
	spec.Priority = c.policy.MaxPriority.Limit(spec.Priority)
	if a.queue, err = c.sched.Submit(spec); err != nil {
		return nil, 0, err
	}
	a.priority, a.started = spec.Priority, c.now
	if lifetime > 0 {
		a.expires = c.now.Add(lifetime)
	}
	c.saving[a.id] = a
	c.charge(a, storedBytes{submissions: a.size})
	c.saveApp(a)
	return a, a.ticket, nil
}
