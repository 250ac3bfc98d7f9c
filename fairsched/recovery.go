package fairsched

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// After a restart the owner pauses placement, recovers its stored applications,
// and adopts the containers that nodes report. Masters send their asks again.

// SetPaused stops or resumes all placement and preemption. Events are still
// taken in.
func (s *Scheduler) SetPaused(paused bool) { s.paused = paused }

// GangState is what must be stored of a gang to carry it across a restart.
type GangState struct {
	// Deadline is zero until the first member has been placed.
	Deadline       time.Time
	Complete, Over bool
	// Unused counts, by group, the members neither swapped nor given up.
	Unused map[string]int
}

// GangState returns the state of the application's gang, if it has one. A
// GangChanged decision says when it is worth asking.
func (s *Scheduler) GangState(id AppID) (GangState, bool) {
	app := s.apps[id]
	if app == nil || app.gang == nil {
		return GangState{}, false
	}
	g := app.gang
	state := GangState{Complete: g.complete, Over: g.over, Unused: map[string]int{}}
	if g.timer.armed() {
		state.Deadline = g.timer.at
	}
	for _, m := range g.groups {
		if g.active {
			state.Unused[m.name] = m.left()
		} else if !g.over {
			state.Unused[m.name] = m.declared
		}
	}
	return state, true
}

// Recover takes back an application that was accepted before a restart, and
// returns its queue. spec.Queue is the queue that it was in. No rule, ACL or
// limit can refuse it; if that queue can no longer hold applications, it goes to
// root.recovery. gang is nil if none was stored. The only error is a duplicate.
func (s *Scheduler) Recover(spec AppSpec, gang *GangState) (string, error) {
	if s.apps[spec.ID] != nil {
		return "", fmt.Errorf("%s has already been submitted", spec.ID)
	}
	app := newApp(spec)
	app.amRows = masterRows(spec)
	for i := range app.amRows {
		app.amRows[i].Size = s.normalise(app.amRows[i].Size, resource.All(resource.MaxAmount))
	}
	if spec.Gang != nil {
		app.gang = s.newGang(app, spec.Gang, func(asked resource.Vector) resource.Vector {
			return s.normalise(asked, asked.Max(s.maxContainer(nil)))
		})
		if gang != nil {
			app.gang.restore(gang)
		}
	}
	s.admitTo(s.recoveryPath(spec.Queue), app)
	return app.queue.Name, nil
}

func (s *Scheduler) recoveryPath(name string) []*policy.Queue {
	if path, err := s.pathTo(name); err == nil {
		return path
	}
	name = "root.recovery"
	for s.queues[name] != nil && s.queues[name].IsParent {
		name += "_"
	}
	return []*policy.Queue{s.root.Queue, s.config.Recovery(s.root.Queue, name)}
}

func (g *gang) restore(state *GangState) {
	g.complete, g.over, g.storedDeadline = state.Complete, state.Over, state.Deadline
	for _, m := range g.groups {
		m.declared = min(m.declared, max(state.Unused[m.name], 0))
	}
}

// ResumeAttempt is StartAttempt for an attempt whose master was already running.
// It asks for no master, and maxRunningApps does not hold it back.
func (s *Scheduler) ResumeAttempt(id AttemptID) error {
	app, err := s.beginAttempt(id)
	if err != nil {
		return err
	}
	if g := app.gang; g != nil && len(app.amRows) > 0 {
		g.complete = true
	}
	s.startGang(app.gang, nil)
	if app.held {
		s.held = without(s.held, app)
	}
	s.run(app)
	return nil
}

// Adopt books a container that its node reports as running, from before a
// restart. It may belong to an earlier attempt. Adopting one twice does nothing.
func (s *Scheduler) Adopt(g Grant, startedAt time.Time) error {
	app, err := s.knownApp(g.ID.Attempt.App)
	if err != nil || s.container(g.ID) != nil {
		return err
	}
	n := s.nodes[g.Node]
	if n == nil {
		return fmt.Errorf("node %s: %w", g.Node, ErrNotFound)
	}
	if err := s.checkCapacity(g.Node, g.Size); err != nil {
		return err
	}
	c := &container{id: g.ID, node: n, size: new(s.knownTypes(g.Size)), grantedAt: earlier(startedAt, s.now).Sub(s.started), state: started, am: g.AM}
	s.enter(c, s.accountOf(app, n.part))
	s.makeRoomOn(n)
	return nil
}
