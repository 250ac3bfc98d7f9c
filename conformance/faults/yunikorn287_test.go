//go:build conformance

package faults

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/internal/restapi"
)

// In YUNIKORN-287, cancelling an ask that was being placed also wiped out the
// count of another ask's reservation, whose node then stayed closed.
type twoReservations struct {
	*story
	a, b   *play.App
	before ledger
}

// X has the more urgent priority, so it is the one that is placed first.
const priorityX, priorityY = 1, 2

func bothReserved(t *testing.T) *twoReservations {
	s := &twoReservations{story: newStory(t, setting(0, abc()))}
	s.addNodes(2, 10)
	s.b = s.fill("b", ask(4, 4))
	s.a = s.start(play.AppSpec{Queue: "a", Paused: true},
		play.Ask{Priority: priorityX, Size: playtest.GB(4), Count: 1},
		play.Ask{Priority: priorityY, Size: playtest.GB(4), Count: 1})
	s.call(s.a)
	s.before = s.until("two reservations", func(l ledger) bool { return len(l.ofKind("wait")) == 2 })
	require.NotEqual(t, s.before[0].Node, s.before[1].Node)
	return s
}

func (s *twoReservations) cancelX() {
	s.a.Ask(play.Ask{Priority: priorityX, Size: playtest.GB(4)})
	s.call(s.a)
}

// onlyYWaits checks that X's end has opened its node and left Y's claim alone.
func (s *twoReservations) onlyYWaits() (nodeOfY *play.Node) {
	y := s.until("X's reservation to end", func(l ledger) bool { return len(l) == 1 })[0]
	c := s.fill("c", ask(1, 2))
	require.NotEqual(s.t, y.Node, c.State().Running[0].Node)

	require.Equal(s.t, ledger{y}, s.look())
	require.Contains(s.t, s.before, y)
	require.EqualValues(s.t, 4*gb, y.Size[restapi.Memory])
	require.EqualValues(s.t, 4*gb, s.queue("a").GetReservedMemoryMb())
	require.Equal(s.t, 4*gb, s.Cluster.Metrics(s.t).ReservedMB)
	return s.node(y.Node)
}

func (s *twoReservations) yIsServedOn(node *play.Node) {
	isY := func(c play.Container) bool { return c.Priority == priorityY }
	s.a.Resume()
	s.until("Y's container", func(ledger) bool { return slices.ContainsFunc(s.a.State().Running, isY) })
	require.Empty(s.t, s.look())

	// Further room brings nothing more, and X's container, if it came, can go back.
	for _, c := range s.b.State().Running {
		s.b.Release(c.ID)
	}
	for _, c := range s.a.State().Running {
		if !isY(c) {
			s.a.Release(c.ID)
		}
	}
	s.running(s.b, 0)
	s.until("A to hold 4 GB", func(ledger) bool { return s.queue("a").GetAllocatedMemoryMb() == 4*gb })
	s.beats(node, 3)
	y := s.running(s.a, 1)[0]
	require.True(s.t, isY(y))
	require.Equal(s.t, node.ID, y.Node)
	require.LessOrEqual(s.t, granted(s.a), 2)
}

func TestYUNIKORN287(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]func(*twoReservations){
		"cancelled before placement": func(s *twoReservations) {
			s.cancelX()
			s.onlyYWaits()
			s.yIsServedOn(s.addNodes(1, 4)[0])
			require.Equal(s.t, 1, granted(s.a))
		},
		"cancelled before collection": func(s *twoReservations) {
			third := s.addNodes(1, 4)[0]
			s.onlyYWaits()
			s.cancelX()
			s.yIsServedOn(third)
		},
		"cancelled twice": func(s *twoReservations) {
			third := s.addNodes(1, 4)[0]
			s.onlyYWaits()
			s.cancelX()
			s.cancelX()
			s.yIsServedOn(third)
		},
		"cancelled after collection": func(s *twoReservations) {
			s.addNodes(1, 4)
			s.until("X to be placed", func(l ledger) bool { return len(l) == 1 })
			s.call(s.a)
			require.Len(s.t, s.a.State().Running, 1)
			s.cancelX()
			own := s.onlyYWaits()
			own.Exit(own.Running()[0], 0)
			s.yIsServedOn(own)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := bothReserved(t)
			rest(s)
			s.drain()
		})
	}
}
