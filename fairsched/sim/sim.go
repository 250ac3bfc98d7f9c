// Package sim runs the real scheduler in a simulated cluster on virtual time.
//
// A seed gives the settings, the queues and a history of events: asks, cancels,
// releases, slow and lost kills, duplicate and late reports, node loss, resize
// and return, moves, reloads, failing AMs, gangs and restarts. The scheduler is
// audited after each, and its decisions are held against the simulator's own
// picture of the cluster. Then the faults stop, and the scheduler must stop
// killing, serve every ask that can be served, and end with an empty ledger.
package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
)

// Result counts what one run did.
type Result struct {
	// Events counts the events of the history, and Steps all audited steps,
	// those of the calm that follows included.
	Events, Steps int
	Decisions     map[fairsched.DecisionKind]int
	// Reservations counts, by kind, the reservations that outlived a step.
	Reservations map[fairsched.ReservationKind]int
	// Digest is a hash of every decision, in order.
	Digest uint64
}

// Failure is a run that broke a rule.
type Failure struct {
	Seed  uint64
	Cause string
	// History is a shortest-found list of events that still fails.
	History []string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d: %s\nshrunken history:\n  %s", f.Seed, f.Cause, strings.Join(f.History, "\n  "))
}

// Run plays the given number of events from a seed. The error is a *Failure.
func Run(seed uint64, events int) (Result, error) {
	history := newHistory(seed, events)
	w := play(seed, history, false)
	if w.failure == "" {
		return w.result, nil
	}
	history = shrink(history[:w.result.Events], func(shorter []event) bool { return play(seed, shorter, false).failure != "" })
	shrunk := play(seed, history, true)
	return w.result, &Failure{Seed: seed, Cause: shrunk.failure, History: shrunk.log}
}

// event is an action with its own source of choices. It picks among whatever
// exists when it runs, so a history stays playable with any events left out.
type event struct {
	action int
	seed   uint64
}

func newHistory(seed uint64, events int) []event {
	random := rand.New(rand.NewPCG(seed, 1))
	history := make([]event, events)
	mix := newMix(random)
	for i := range history {
		history[i] = event{action: mix[random.IntN(len(mix))], seed: random.Uint64()}
	}
	return history
}

// happen plays one event. The scheduler has yet to take a step.
func (w *world) happen(e event, all []action) {
	w.source.Seed(e.seed, 2)
	w.result.Events++
	all[e.action].do(w)
}

func play(seed uint64, history []event, logging bool) (w *world) {
	w = newWorld(seed, logging)
	defer func() {
		if p := recover(); p != nil {
			w.fail("panic: %v\n%s", p, debug.Stack())
		}
	}()
	all := actions()
	for _, e := range history {
		if w.failure != "" {
			return w
		}
		w.happen(e, all)
		w.step()
	}
	w.calmDown()
	return w
}

// shrink removes ever smaller stretches of the history while it still fails.
func shrink(history []event, fails func([]event) bool) []event {
	for size := (len(history) + 1) / 2; size > 0; {
		before := len(history)
		for end := len(history); end >= size; end -= size {
			if shorter := slices.Concat(history[:end-size], history[end:]); fails(shorter) {
				history = shorter
			}
		}
		if size > 1 || len(history) == before {
			size /= 2
		}
	}
	return history
}
