//go:build conformance

package faults

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// gangTimeout is many times what a story needs for its steps before the timeout.
const gangTimeout = "gang-timeout:10s"

func (s *story) placeholders(count int) ledger {
	return s.until("placeholders", func(l ledger) bool { return len(l.ofKind("placeholder")) == count }).ofKind("placeholder")
}

// In YUNIKORN-586 the timeout released a placeholder that was being swapped.
func TestYUNIKORN586(t *testing.T) {
	s := newStory(t, setting(0, abc()))
	s.addNodes(2, 4)
	a := s.start(play.AppSpec{Queue: "a", Paused: true, Tags: []string{"gang:w=3x2g", gangTimeout}})
	deadline := time.UnixMilli(s.placeholders(3)[0].Deadline)
	b := s.start(play.AppSpec{Queue: "b"}, ask(4, 2))
	s.running(b, 1)

	a.Ask(ask(1, 2))
	s.call(a)
	require.Len(t, a.State().Running, 1)

	// The second swap begins, but A does not learn of it until after the timeout.
	a.Ask(ask(1, 2))
	require.NoError(t, a.LoseReply(s.Context()))
	require.Len(t, s.look().of(a), 1)
	require.Equal(t, 1, granted(b), "swapped space was offered to B")

	require.False(t, s.running(b, 2)[1].Granted.Before(deadline), "the third placeholder went early")
	require.Empty(t, s.beats(s.nodes[0], 5).of(a))
	s.call(a)
	require.Len(t, a.State().Running, 2)
	require.Equal(t, []int{2, 2}, []int{granted(a), granted(b)})
	require.EqualValues(t, 4*gb, s.queue("a").GetAllocatedMemoryMb())
	s.drain()
}

// In YUNIKORN-1205, withdrawing the last unplaced member stranded the placed ones.
func TestYUNIKORN1205(t *testing.T) {
	s := newStory(t, setting(0, abc()))
	s.addNodes(2, 4)
	held := s.fill("c", ask(2, 2)).State().Running
	require.NotEqual(t, held[0].Node, held[1].Node)
	a := s.start(play.AppSpec{Queue: "a", Tags: []string{"gang:small=2x2g", "gang:large=1x4g", gangTimeout}})
	placed := s.placeholders(2)
	b := s.start(play.AppSpec{Queue: "b"}, ask(2, 2))
	s.beats(s.nodes[0], 3)

	reply := cluster.Do(t, cluster.Request{
		Method: http.MethodDelete, URL: s.Cluster.URL(restapi.GangGroupPath(a.ID.String(), "large") + "?user.name=player"),
	})
	require.Equal(t, http.StatusOK, reply.Status, reply.Body)
	require.JSONEq(t, `{"withdrawn": 1}`, reply.Body)
	require.Equal(t, placed, s.look().of(a), "the placed members and their deadline stay")

	require.False(t, s.running(b, 2)[0].Granted.Before(time.UnixMilli(placed[0].Deadline)), "the placeholders went early")
	require.Empty(t, s.look())
	report, err := a.Report(s.Context())
	require.NoError(t, err)
	require.Equal(t, yarnpb.YarnApplicationState_RUNNING, report.GetYarnApplicationState())
	require.NoError(t, a.Finish(s.Context()))
	s.drain()
}
