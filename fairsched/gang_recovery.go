package fairsched

import (
	"time"
)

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
	app := s.apps.byID[id]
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

func (g *gang) restore(state *GangState) {
	g.complete, g.over, g.storedDeadline = state.Complete, state.Over, state.Deadline
	for _, m := range g.groups {
		m.declared = min(m.declared, max(state.Unused[m.name], 0))
	}
}

// Resume is start for an attempt from before a restart. If its AM is managed, that has
// started, so the gang was complete.
func (gs *gangSet) Resume(g *gang) {
	if g != nil && len(g.app.amRows) > 0 {
		g.complete = true
	}
	gs.Start(g, nil)
}
