package fairsched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

// Submit places an application in a queue and returns the queue's full name. A
// refusal leaves nothing behind.
func (s *Scheduler) Submit(spec AppSpec) (string, error) {
	if s.apps.byID[spec.ID] != nil {
		return "", fmt.Errorf("%s has already been submitted", spec.ID)
	}
	name, err := s.queues.config.Place(mapping.Request{User: spec.User, Groups: spec.Groups, Queue: spec.Queue, Name: spec.Name}, &s.queues)
	if err != nil {
		return "", err
	}
	path, err := s.queues.PathTo(name)
	if err != nil {
		return "", err
	}
	leaf := path[len(path)-1]
	if submit, _ := s.QueueAccess(leaf.Name, spec.User, spec.Groups); !submit {
		return "", fmt.Errorf("%w: user %s cannot submit applications to queue %s", ErrDenied, spec.User, leaf.Name)
	}
	submission := policy.Submission{User: spec.User, Groups: spec.Groups, Tags: spec.Tags, Lifetime: spec.Lifetime}
	if !spec.NoPriority {
		submission.Priority = &spec.Priority
	}
	terms, err := s.admission.Terms(path, submission)
	if err != nil {
		return "", err
	}
	spec.Priority, spec.Lifetime, spec.Label = terms.Priority, terms.Lifetime, cmp.Or(spec.Label, leaf.DefaultLabel)
	if err := checkLabel(leaf, spec.Label); err != nil {
		return "", err
	}
	app := newApp(spec)
	if app.amRows, err = s.apps.checkAM(path, spec); err != nil {
		return "", err
	}
	if app.gang, err = s.gangs.Check(app, path, spec.Gang); err != nil {
		return "", err
	}
	s.apps.add(path, app)
	return leaf.Name, nil
}

// StartAttempt begins an attempt, and asks for its AM if that is managed.
// The AM keeps off the nodes in avoid unless no other sound one fits.
func (s *Scheduler) StartAttempt(id AttemptID, avoid []string) error {
	app, err := s.apps.beginAttempt(id)
	if err != nil {
		return err
	}
	app.avoid = slices.Clone(avoid)
	var am *ask
	if len(app.amRows) > 0 {
		am = s.asks.ApplyRows(app, AMAsk, app.amRows)
	}
	s.gangs.Start(app.gang, am)
	if !app.running && !app.overAppLimit {
		s.admission.Enqueue(app)
	}
	return nil
}

// EndAttempt cancels the attempt's asks and reservations, and releases its
// AM's container. Its other containers are released too, unless they are
// kept for the next attempt.
func (s *Scheduler) EndAttempt(id AppID, keepContainers bool) {
	if app, err := s.apps.Known(id); err == nil {
		s.apps.EndAttempt(app, keepContainers)
	}
}

// RemoveApp ends an application. Its started containers stay charged to its
// queue until they have Exited.
func (s *Scheduler) RemoveApp(id AppID) {
	app, err := s.apps.Known(id)
	if err != nil {
		return
	}
	s.apps.EndAttempt(app, false)
	freedSlot := app.running
	s.admission.Finish(app)
	for _, a := range app.accounts {
		a.touch()
		// The next gang may gather this space as it comes free.
		s.containers.LeaveGang(a)
	}
	s.apps.ForgetIfGone(app)
	if freedSlot {
		s.admission.Admit()
	}
	s.gangs.Reconsider()
}

// SetPriority changes an application's place among those of its queue.
func (s *Scheduler) SetPriority(id AppID, priority int32) error {
	app, err := s.apps.Known(id)
	if err != nil {
		return err
	}
	app.priority = priority
	s.admission.FollowPriority(app)
	return nil
}
