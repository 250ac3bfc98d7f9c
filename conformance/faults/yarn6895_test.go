//go:build conformance

package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/restapi"
)

// In YARN-6895, victims that were smaller than the ask and stopped one at a time
// left reservations that nobody owned.
type smallVictims struct {
	*story
	a, b  *play.App
	scene *play.Node // where the victims run
}

// twoOfFourStopped plays up to the point where the variants part.
func twoOfFourStopped(t *testing.T) *smallVictims {
	s := &smallVictims{story: newStory(t, setting(300*time.Millisecond, abc()))}
	s.addNodes(2, 8)
	s.a = s.fill("a", ask(16, 1))
	s.holdKills(true)
	s.b = s.start(play.AppSpec{Queue: "b"}, ask(1, 4))
	s.always = func(l ledger) {
		require.LessOrEqual(t, len(l.of(s.b)), 1, "one ask has several claims: %+v", l)
		require.LessOrEqual(t, l.of(s.b).heldMB(), 4*gb)
	}
	plan := s.until("a plan", func(l ledger) bool { return len(l.ofKind("preemption")) == 1 }).ofKind("preemption")[0]
	require.Len(t, plan.Victims, 4)
	require.EqualValues(t, 4*gb, plan.Size[restapi.Memory])
	s.scene = s.node(plan.Node)
	s.until("the orders to kill", func(ledger) bool { return len(s.scene.Stopping()) == 4 })
	s.stopVictim(1)
	s.stopVictim(2)
	return s
}

func (s *smallVictims) stopVictim(nth int) {
	s.scene.Exit(s.scene.Stopping()[0], 143)
	require.Equal(s.t, nth*gb, s.beats(s.scene, 4).of(s.b).heldMB())
	require.Equal(s.t, 16, granted(s.a), "A has taken freed space back")
}

func (s *smallVictims) servedOnce() play.Container {
	container := s.running(s.b, 1)[0]
	require.Empty(s.t, s.look().of(s.b))
	s.peace()
	require.Equal(s.t, 1, granted(s.b))
	require.Zero(s.t, s.Cluster.Metrics(s.t).ReservedMB)
	return container
}

func (s *smallVictims) spaceGoesBack() {
	require.Empty(s.t, s.look(), "the claim ends at once")
	s.until("A to use the 2 GB again", func(ledger) bool { return granted(s.a) == 18 })
	require.Zero(s.t, granted(s.b))
}

func TestYARN6895(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]func(*smallVictims){
		"all four stop": func(s *smallVictims) {
			s.stopVictim(3)
			s.holdKills(false)
			require.Equal(s.t, s.scene.ID, s.servedOnce().Node)
			require.Len(s.t, s.a.State().Preempted(), 4)
			require.Len(s.t, s.a.State().Running, 12)
		},
		"B cancels": func(s *smallVictims) {
			s.b.Ask(ask(0, 4))
			s.call(s.b)
			s.spaceGoesBack()
		},
		"B is killed": func(s *smallVictims) {
			require.NoError(s.t, s.b.Kill(s.Context()))
			s.spaceGoesBack()
		},
		"the node is lost": func(s *smallVictims) {
			s.lose(s.scene)
			require.Empty(s.t, s.look().where(func(r restapi.Reservation) bool { return r.Node == s.scene.ID }))
			s.holdKills(false)
			require.Equal(s.t, s.nodes[0].ID, s.servedOnce().Node)
		},
		"an empty node joins": func(s *smallVictims) {
			s.beats(s.addNodes(1, 4)[0], 3)
			s.holdKills(false)
			s.servedOnce()
			require.Len(s.t, s.a.State().Preempted(), 4)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := twoOfFourStopped(t)
			rest(s)
			s.drain()
		})
	}
}
