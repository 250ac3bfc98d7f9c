//go:build conformance

package faults

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
)

// In YUNIKORN-3003 a victim could be chosen again during its grace period. It was
// counted each time, so preemption stopped short of the shares until a restart.

// longGrace makes rounds of preemption overlap.
const longGrace = 3 * starvation

// starve starts an application and returns as soon as victims are warned for it.
func (s *story) starve(queue string, ask play.Ask) *play.App {
	app := s.start(play.AppSpec{Queue: queue}, ask)
	s.until("a plan for "+queue, func(l ledger) bool { return len(l.ofKind("preemption").of(app)) > 0 })
	return app
}

func (s *story) usage() (containers []int) {
	for _, app := range s.apps {
		containers = append(containers, len(app.State().Running))
	}
	return containers
}

// settlesAt waits until the applications, in the order of their start, run that
// many containers, and requires that it stays so.
func (s *story) settlesAt(want ...int) {
	s.until("usage to settle", func(l ledger) bool {
		warned := slices.ContainsFunc(s.apps, func(app *play.App) bool { return len(app.State().Warned) > 0 })
		return len(l) == 0 && !warned && slices.Equal(s.usage(), want)
	})
	s.peace()
	require.Equal(s.t, want, s.usage())
}

func TestYUNIKORN3003FourQueues(t *testing.T) {
	s := newStory(t, setting(longGrace, map[string]int{"q0": 10, "q1": 5, "q2": 3, "q3": 2}))
	s.addNodes(10, 10)
	for range 2 {
		s.fill("q3", ask(100, 1))
		for _, queue := range []string{"q2", "q1", "q0"} {
			s.starve(queue, ask(100, 1))
		}
		s.settlesAt(10, 15, 25, 50)
		s.drain()
	}
}

func TestYUNIKORN3003SmallForm(t *testing.T) {
	s := newStory(t, setting(longGrace, abc()))
	s.addNodes(1, 9)
	a := s.fill("a", ask(9, 1))
	b := s.starve("b", ask(3, 1))
	c := s.starve("c", ask(3, 1))
	s.settlesAt(3, 3, 3)
	require.Len(t, a.State().Preempted(), 6)
	require.Equal(t, []int{9, 3, 3}, []int{granted(a), granted(b), granted(c)})
	s.drain()
}
