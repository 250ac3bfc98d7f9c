package native_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestEmptyListsAreNotNull(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.AddNode("a", 4)
	assert.JSONEq(t, `{"ok": true, "violations": []}`, s.OK("GET", restapi.AuditPath, ""))
	assert.JSONEq(t, `{"reservations": []}`, s.OK("GET", restapi.ReservationsPath, ""))
	assert.JSONEq(t, `{"reasons": []}`, s.OK("GET", restapi.WhyPath(s.Start().ID.String()), ""))
}

func TestWhy(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Queues: `<queue name="default"><maxRunningApps>0</maxRunningApps></queue>`})
	s.AddNode("a", 4)
	reasons := webtest.Get[restapi.Why](s, restapi.WhyPath(s.Accept().ID.String())).Reasons
	require.Len(t, reasons, 1)
	assert.Equal(t, "queue-app-limit", reasons[0].Code)
	assert.Contains(t, reasons[0].Message, "root.default")
	s.Refused("GET", restapi.WhyPath("application_1_1"), "", 404, "application_1_0001")
	s.Refused("GET", restapi.WhyPath("junk"), "", 400, "not an application id")
}

func TestAPreemptionReservationInTheLedger(t *testing.T) {
	s := webtest.New(t, clustertest.Options{
		Site:   map[string]string{"yarn.scheduler.fair.preemption": "true"},
		Queues: `<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout><queue name="b"/>`,
	})
	s.AddNode("a", 2)
	greedy := s.Start(clustertest.Unmanaged)
	greedy.Run(1)
	s.Pass(time.Second)
	younger := greedy.Run(1)[0]
	starved := s.Start(clustertest.Unmanaged, clustertest.InQueue("b"))
	starved.Call(clustertest.Ask(1))
	s.Pass(3 * time.Second)

	ledger := s.Reservations()
	require.Len(t, ledger, 1)
	const one, none = `{"memory": 1024, "vCores": 1}`, `{"memory": 0, "vCores": 0}`
	assert.JSONEq(t, fmt.Sprintf(`{"reservations": [{"id": %d, "kind": "preemption", "node": "a:1", "deadline": %d,
		"size": `+one+`, "held": `+none+`, "topUp": `+none+`,
		"victims": [{"container": %q, "node": "a:1", "size": `+one+`, "state": "warned"}],
		"claims": [{"application": %q, "size": `+one+`, "count": 1}]}]}`,
		ledger[0].ID, ledger[0].Deadline.UnixMilli(), younger.ID, starved.ID), s.OK("GET", restapi.ReservationsPath, ""))
}

func TestWithdrawingGangMembers(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.AddNode("a", 8)
	path := restapi.GangGroupPath(s.Start(clustertest.Tagged("gang:exec=4x1g")).ID.String(), "exec")
	s.Refused("DELETE", path, "", 401, "user.name")
	for _, count := range []string{"", "0", "-1", "two"} {
		s.Refused("DELETE", path+"?user.name=alice&count="+count, "", 400, "whole number from 1")
	}
	s.Refused("DELETE", path+"x?user.name=alice", "", 404, "execx")
	assert.Len(t, webtest.Get[restapi.Ledger](s, restapi.ReservationsPath).Reservations, 4)

	assert.JSONEq(t, `{"withdrawn": 1}`, s.OK("DELETE", path+"?user.name=alice&count=1", ""))
	assert.JSONEq(t, `{"withdrawn": 3}`, s.OK("DELETE", path+"?user.name=alice", ""))
	assert.Empty(t, s.Reservations())
}
