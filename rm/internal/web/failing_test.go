package web_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/yarn"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestANodeThatFailsContainersIsShownAndPassedOver(t *testing.T) {
	for name, c := range map[string]struct {
		end     func(*rig.Rig, *rig.App)
		failing bool
	}{
		"the command is not found": {func(_ *rig.Rig, a *rig.App) { a.Launch(); a.Exit(127, "") }, true},
		"localisation fails":       {func(_ *rig.Rig, a *rig.App) { a.Launch(); a.Exit(yarn.ExitInvalid, "") }, true},
		"the launch is refused":    {func(r *rig.Rig, a *rig.App) { a.TakeLaunch(); r.LaunchFailed(a.Attempt, errors.New("no")) }, true},
		"too much memory is used":  {func(_ *rig.Rig, a *rig.App) { a.Launch(); a.Exit(yarn.ExitExceededPhysicalMemory, "") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := webtest.New(t, rig.Options{})
			bad := s.AddNode("bad", 8)
			first, second := s.Accept(), s.Accept()
			s.AddNode("good", 8)
			c.end(s.Rig, first)
			c.end(s.Rig, second)
			s.Beat()

			require.Equal(t, c.failing, rig.Must(s.Node(bad.ID())).Failing)
			if !c.failing {
				return
			}
			assert.Equal(t, 1, s.Metrics().FailingNodes)
			assert.Contains(t, s.OK("GET", "/cluster/nodes", ""), ">Failing<")
			assert.Contains(t, s.OK("GET", "/ws/v1/cluster/nodes/"+bad.ID(), ""), "Passed over until ")

			require.NoError(t, bad.Register())
			assert.False(t, rig.Must(s.Node(bad.ID())).Failing, "a restart is a fresh start")
		})
	}
}

func TestWhyNamesAnUnhealthyNodeUntilItHasGone(t *testing.T) {
	s := webtest.New(t, rig.Options{})
	node := s.AddNode("sick", 8)
	node.Next.Unhealthy = true
	node.Beat()
	app := s.Accept()
	why := func() string { return s.OK("GET", "/ws/v1/fairisle/apps/"+app.ID.String()+"/why", "") }
	assert.Contains(t, why(), "node sick:1 is unhealthy")
	s.UnregisterNode(node.ID())
	assert.Contains(t, why(), string(fairsched.ReasonNoNodes))
}

func TestRoomUnderAMaximumIsInTheLedger(t *testing.T) {
	s := webtest.New(t, rig.Options{Queues: `<queue name="default"><maxResources>4096 mb, 99 vcores</maxResources></queue>`})
	s.AddNode("n", 16)
	s.Start(rig.Unmanaged).Run(3)
	call := rig.Ask(1)
	call.Asks[0].Size = rig.GB(2)
	s.Start(rig.Unmanaged).Call(call)

	ledger := webtest.Get[restapi.Ledger](s, restapi.ReservationsPath).Reservations
	require.Len(t, ledger, 1)
	r := ledger[0]
	assert.Equal(t, []any{"queue-wait", "", "root.default", int64(1024), int64(0)}, []any{r.Kind, r.Node, r.Queue, r.Room[restapi.Memory], r.Held[restapi.Memory]})
	assert.Contains(t, s.OK("GET", "/cluster/preemption", ""), `href="/cluster/queue/root.default"`)
}
