package fairsched

import (
	"cmp"
	"slices"
)

// compareSeniority orders applications by priority, then by age.
func compareSeniority(a, b *app) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.serial, b.serial))
}

// countApp adds the application to the counts of its user and queues, or takes
// it out. A change to its state goes between the two.
func (s *Scheduler) countApp(app *app, sign int) {
	active := app.running && app.served
	for q := app.queue; q != nil; q = q.parent {
		s.changes.noteQueue(q)
		q.running += sign * oneIf(app.running)
		q.activeApps += sign * oneIf(active)
		q.pendingApps += sign * oneIf(!active)
	}
	if s.runningBy[app.user] += sign * oneIf(app.running); s.runningBy[app.user] == 0 {
		delete(s.runningBy, app.user)
	}
}

// fullQueue returns the lowest queue above the application that runs as many
// as it may, or nil.
func (a *app) fullQueue() *queue {
	for q := a.queue; q != nil; q = q.parent {
		if q.running >= q.MaxApps {
			return q
		}
	}
	return nil
}

// enqueue starts the application, or holds it if maxRunningApps says so. It
// keeps its slot from one attempt to the next.
func (s *Scheduler) enqueue(app *app) {
	if !s.tryToRun(app) {
		app.held = true
		i, _ := slices.BinarySearchFunc(s.held, app, compareSeniority)
		s.held = slices.Insert(s.held, i, app)
	}
}

// admit starts the held applications that now have a slot, passing over those
// that are still blocked.
func (s *Scheduler) admit() {
	s.held = slices.DeleteFunc(s.held, s.tryToRun)
}

func (s *Scheduler) tryToRun(app *app) bool {
	if app.fullQueue() != nil || s.runningBy[app.user] >= s.config.MaxAppsOf(app.user) {
		return false
	}
	s.run(app)
	return true
}

func (s *Scheduler) run(app *app) {
	s.countApp(app, -1)
	app.held, app.running = false, true
	s.countApp(app, +1)
	for _, a := range app.accounts {
		a.restartClocks(s.now)
		a.touch()
	}
	s.gangs.wake()
}
