package fairsched

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/internal/numbered"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

type app struct {
	id       AppID
	serial   uint64
	user     string
	priority int32
	label    string
	queue    *queue
	// amRows is the master's ask, and empty if the master is unmanaged.
	amRows []Ask
	// master is the newest master container, until that is freed.
	master *container
	gang   *gang

	// An application is held or running from its first attempt on. A finished
	// one is neither, and lingers only until its containers have stopped.
	held, running, finished bool
	// served is set once it has been granted a container.
	served bool
	// singleAttempt is set if the end of its AM would fail it.
	singleAttempt bool
	stall         stall
	failures      appFailures

	// home is the account in the partition of the application's own label.
	home     *account
	accounts []*account

	attempt       int32
	inAttempt     bool
	lastContainer int64
	// asks are sorted by kind and key, which is the order they are served in.
	asks []*ask
	// spentAsks is how many of the first asks are known to want nothing.
	spentAsks int
	blacklist map[string]bool
	avoid     []string

	containers          numbered.Table[container]
	uncollected, warned chain.List[*container]
	inChangeLog         chain.Link[*app]
}

func (s *Scheduler) knownApp(id AppID) (*app, error) {
	if app := s.apps[id]; app != nil && !app.finished {
		return app, nil
	}
	return nil, fmt.Errorf("%s: %w", id, ErrNotFound)
}

// liveApp returns an application that has an attempt under way.
func (s *Scheduler) liveApp(id AppID) (*app, error) {
	app, err := s.knownApp(id)
	if err == nil && !app.inAttempt {
		return nil, fmt.Errorf("a running attempt of %s: %w", id, ErrNotFound)
	}
	return app, err
}

// Submit places an application in a queue and returns the queue's full name. A
// refusal leaves nothing behind.
func (s *Scheduler) Submit(spec AppSpec) (string, error) {
	if s.apps[spec.ID] != nil {
		return "", fmt.Errorf("%s has already been submitted", spec.ID)
	}
	name, err := s.config.Place(mapping.Request{User: spec.User, Groups: spec.Groups, Queue: spec.Queue}, s.queueState)
	if err != nil {
		return "", err
	}
	path, err := s.pathTo(name)
	if err != nil {
		return "", err
	}
	leaf := path[len(path)-1]
	if submit, _ := s.QueueAccess(leaf.Name, spec.User, spec.Groups); !submit {
		return "", fmt.Errorf("%w: user %s cannot submit applications to queue %s", ErrDenied, spec.User, leaf.Name)
	}
	if err := checkLabel(leaf, spec.Label); err != nil {
		return "", err
	}
	app := newApp(spec)
	if app.amRows, err = s.checkMaster(path, spec); err != nil {
		return "", err
	}
	if app.gang, err = s.checkGang(app, path, spec.Gang); err != nil {
		return "", err
	}
	s.admitTo(path, app)
	return leaf.Name, nil
}

func newApp(spec AppSpec) *app {
	a := &app{
		id: spec.ID, user: spec.User, priority: spec.Priority, label: spec.Label, singleAttempt: spec.SingleAttempt, blacklist: map[string]bool{},
	}
	a.failures.timer.owner = a
	return a
}

func (s *Scheduler) admitTo(path []*policy.Queue, app *app) {
	app.serial, app.queue = s.nextSerial(), s.makePath(path)
	app.home = s.accountOf(app, s.partition(app.label))
	s.apps[app.id] = app
	s.countResident(app.queue, +1)
	s.countApp(app, +1)
}

// masterRows returns the master's ask with the key and count that Hadoop gives it.
func masterRows(spec AppSpec) []Ask {
	rows := slices.Clone(spec.AM)
	for i := range rows {
		rows[i].Key, rows[i].Count, rows[i].Label = AskKey{Priority: 0, RequestID: -1}, 1, cmp.Or(rows[i].Label, spec.Label)
	}
	return rows
}

func (s *Scheduler) checkMaster(path []*policy.Queue, spec AppSpec) ([]Ask, error) {
	totals := 0
	for _, row := range spec.AM {
		totals += oneIf(row.Location == Anywhere)
	}
	if len(spec.AM) > 0 && totals != 1 {
		return nil, fmt.Errorf("%w: the ApplicationMaster's request needs exactly one row at %s, and has %d", ErrInvalidAsk, Anywhere, totals)
	}
	return s.checkRows(path, spec.Label, masterRows(spec))
}

// StartAttempt begins an attempt, and asks for its master if that is managed.
// The master keeps off the nodes in avoid unless no other sound one fits.
func (s *Scheduler) StartAttempt(id AttemptID, avoid []string) error {
	app, err := s.beginAttempt(id)
	if err != nil {
		return err
	}
	app.avoid = slices.Clone(avoid)
	var master *ask
	if len(app.amRows) > 0 {
		master = s.applyRows(app, AMAsk, app.amRows)
	}
	s.startGang(app.gang, master)
	if !app.running && !app.held {
		s.enqueue(app)
	}
	return nil
}

func (s *Scheduler) beginAttempt(id AttemptID) (*app, error) {
	app, err := s.knownApp(id.App)
	if err != nil {
		return nil, err
	}
	if id.Number <= app.attempt {
		return nil, fmt.Errorf("%s does not follow attempt %d", id, app.attempt)
	}
	if app.inAttempt {
		s.EndAttempt(id.App, true)
	}
	app.attempt, app.inAttempt, app.lastContainer = id.Number, true, 0
	return app, nil
}

// EndAttempt cancels the attempt's asks and reservations, and releases its
// master's container. Its other containers are released too, unless they are
// kept for the next attempt.
func (s *Scheduler) EndAttempt(id AppID, keepContainers bool) {
	app, err := s.knownApp(id)
	if err != nil {
		return
	}
	app.inAttempt = false
	s.dissolve(app.gang)
	for len(app.asks) > 0 {
		s.removeAsk(app.asks[len(app.asks)-1])
	}
	clear(app.blacklist)
	for _, a := range app.accounts {
		for c := range a.containers.All() {
			if c.am || !keepContainers {
				s.stop(c)
			}
		}
	}
}

// RemoveApp ends an application. Its started containers stay charged to its
// queue until they have Exited.
func (s *Scheduler) RemoveApp(id AppID) {
	app, err := s.knownApp(id)
	if err != nil {
		return
	}
	s.EndAttempt(id, false)
	s.countApp(app, -1)
	freedSlot := app.running
	if app.held {
		s.held = without(s.held, app)
	}
	app.held, app.running, app.finished = false, false, true
	for _, a := range app.accounts {
		a.touch()
		// The next gang may gather this space as it comes free.
		for c := range a.containers.All() {
			s.change(c, func() { c.ganged = false })
		}
	}
	s.forgetIfGone(app)
	if freedSlot {
		s.admit()
	}
	s.gangs.reconsider()
}

func (s *Scheduler) forgetIfGone(app *app) {
	if !app.finished || slices.ContainsFunc(app.accounts, func(a *account) bool { return a.Containers > 0 }) {
		return
	}
	s.reviewAM(app)
	s.timers.stop(&app.failures.timer)
	for _, a := range app.accounts {
		a.detach()
	}
	delete(s.apps, app.id)
	app.inChangeLog.Leave()
	s.countResident(app.queue, -1)
}

// SetPriority changes an application's place among those of its queue.
func (s *Scheduler) SetPriority(id AppID, priority int32) error {
	app, err := s.knownApp(id)
	if err != nil {
		return err
	}
	app.priority = priority
	for _, a := range app.accounts {
		a.parent.senior = nil
		a.touch()
	}
	if app.held {
		slices.SortFunc(s.held, compareSeniority)
	}
	return nil
}
