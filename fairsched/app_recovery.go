package fairsched

import (
	"cmp"
	"fmt"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// After a restart the owner pauses placement, recovers its stored applications,
// and adopts the containers that nodes report. AMs send their asks again.

// Recover takes back an application that was accepted before a restart, and
// returns its queue. spec.Queue is the queue that it was in. No rule, ACL or
// limit can refuse it; if that queue can no longer hold applications, it goes to
// root.recovery. gang is nil if none was stored. The only error is a duplicate.
func (s *Scheduler) Recover(spec AppSpec, gang *GangState) (string, error) {
	if s.apps.byID[spec.ID] != nil {
		return "", fmt.Errorf("%s has already been submitted", spec.ID)
	}
	path := s.queues.RecoveryPath(s.queues.Resolve(spec.Queue))
	spec.Label = cmp.Or(spec.Label, path[len(path)-1].DefaultLabel)
	app := newApp(spec)
	app.amRows = amRowsOf(spec)
	for i := range app.amRows {
		app.amRows[i].Size = s.settings.normalise(app.amRows[i].Size, resource.All(resource.MaxAmount))
	}
	if spec.Gang != nil {
		app.gang = s.gangs.New(app, spec.Gang, func(asked resource.Vector) resource.Vector {
			return s.settings.normalise(asked, asked.Max(s.settings.maxContainer(nil)))
		})
		if gang != nil {
			app.gang.restore(gang)
		}
	}
	s.apps.add(path, app)
	return app.queue.Name, nil
}

// ResumeAttempt is StartAttempt for an attempt whose AM was already running.
// It asks for no AM, and maxRunningApps does not hold it back.
func (s *Scheduler) ResumeAttempt(id AttemptID) error {
	app, err := s.apps.beginAttempt(id)
	if err != nil {
		return err
	}
	s.gangs.Resume(app.gang)
	s.admission.RunRegardless(app)
	return nil
}
