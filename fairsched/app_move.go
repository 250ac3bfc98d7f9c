package fairsched

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched/policy"
)

// Move takes an application, with its containers, asks and reservations, to an
// existing leaf, and returns that queue's full name.
func (s *Scheduler) Move(id AppID, queueName string) (string, error) {
	app, err := s.apps.Known(id)
	if err != nil {
		return "", err
	}
	from, to := app.queue, s.queues.Find(queueName)
	if to == nil || to.IsParent {
		return "", fmt.Errorf("target queue %s is not found or is not a leaf queue", queueName)
	}
	if to == from {
		return to.Name, nil
	}
	s.settle()
	if err := s.apps.checkMove(app, to); err != nil {
		return "", fmt.Errorf("%s cannot move to %s: %w", id, to.Name, err)
	}

	s.ledger.DropClaimsUnderLimits(app)
	s.admission.CountApp(app, -1)
	app.queue = to
	s.admission.CountApp(app, +1)
	for _, a := range app.accounts {
		a.part.readmitAMs()
		a.detach()
		if leaf := to.accounts[a.part.number]; leaf.PendingContainers == 0 {
			leaf.restartClocks(s.now)
		}
		a.attach(to)
		a.allowWait()
	}
	s.ledger.FollowMove(app)
	s.queues.CountResident(to, +1)
	s.queues.CountResident(from, -1)
	s.admission.Admit()
	s.gangs.Reconsider()
	return to.Name, nil
}

// checkMove holds the application against the limits of the queues that it is
// not already in.
func (as *appSet) checkMove(app *app, to *queue) error {
	if _, err := as.admission.Terms(to.path(), policy.Submission{User: app.user, Moved: true}); err != nil {
		return err
	}
	for _, a := range app.accounts {
		if a == app.home || a.hasOwnBusiness() {
			if err := checkLabel(to.Queue, a.part.label); err != nil {
				return err
			}
		}
	}
	for q := to; app.running && !q.contains(app.queue); q = q.parent {
		if q.running >= q.MaxApps {
			return fmt.Errorf("queue %s already runs %d applications, and its %s is %d", q.Name, q.running, q.Names.MaxApps, q.MaxApps)
		}
		for _, a := range app.accounts {
			target := q.accounts[a.part.number]
			if i := firstExcess(a.Used(), target.room()); i >= 0 {
				return fmt.Errorf("it uses %s, and queue %s already has %s of its %s", as.settings.Types.FormatAmount(i, a.Used()[i]),
					q.Name, as.settings.Types.FormatPart(i, promised(target)[i], target.max[i]), q.Names.Max)
			}
		}
	}
	return nil
}
