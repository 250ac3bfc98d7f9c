package native_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestAContainerFromItsWarningToItsEnd(t *testing.T) {
	s := webtest.New(t, clustertest.Options{
		Site:   map[string]string{"yarn.scheduler.fair.preemption": "true"},
		Queues: `<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>`,
	})
	s.AddNode("a", 2)
	hog, starved := s.Start(clustertest.Unmanaged), s.Start(clustertest.Unmanaged, clustertest.InQueue("b"))
	hog.Run(2)
	starved.Call(clustertest.Ask(1))
	s.Pass(3 * time.Second)

	path := restapi.ContainerWhyPath(s.Reservations()[0].Victims[0].Container.String())
	warned := webtest.Get[restapi.ContainerWhy](s, path)
	require.Equal(t, restapi.Warned, warned.State)
	assert.Equal(t, []string{starved.ID.String(), "root.b"}, []string{warned.Cause.For, warned.Cause.ForQueue})
	assert.Equal(t, warned.KillAt, webtest.Get[restapi.Why](s, restapi.WhyPath(starved.ID.String())).Reasons[0].PreemptionAt)
	assert.Empty(t, webtest.Get[restapi.Why](s, restapi.WhyPath(starved.ID.String())+"?brief").Reasons[0].Holders)

	s.Pass(time.UnixMilli(warned.KillAt).Sub(s.Now()))
	gone := webtest.Get[restapi.ContainerWhy](s, path)
	assert.Equal(t, restapi.ContainerWhy{State: restapi.Preempted, Container: gone.Container, Cause: warned.Cause}, gone)
	assert.Equal(t, warned.KillAt, gone.Container.Finished)
	assert.Contains(t, webtest.Get[restapi.Containers](s, restapi.ContainersPath(hog.ID.String())).Containers, gone.Container)
	assert.JSONEq(t, `{"preemptions": []}`, s.OK("GET", restapi.PreemptionsPath+"?app="+starved.ID.String(), ""))
}

func TestAfterARestartThePauseIsTheReason(t *testing.T) {
	r := clustertest.New(t, clustertest.Options{})
	r.AddNode("a", 1)
	r.Start()
	app := r.Accept()
	r.Restart(clustertest.Options{})
	assert.Contains(t, clustertest.Must(r.Explain(clustertest.Owner, app.ID))[0].Message, "has restarted")
	assert.Contains(t, clustertest.Must(r.ExplainQueue(clustertest.Owner, "default")).Causes[0].Message, "has restarted")
}

func TestRefusalsOfTheOperatorsRoutes(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Site: map[string]string{"yarn.admin.acl": "admin"}})
	s.AddNode("a", 2)
	app := s.Start()
	unknown := app.AM.ID
	unknown.ID += 5
	s.Refused("GET", restapi.ContainerWhyPath(unknown.String()), "", 404, "is not remembered")
	s.Refused("GET", restapi.QueueWhyPath("none"), "", 404, "there is no queue none")
	s.Refused("GET", restapi.PreemptionsPath+"?limit=", "", 400, "whole number")
	s.Refused("POST", restapi.PlanPath, "<allocations/>", 401, "user.name")
	s.Refused("POST", restapi.PlanPath+"?user.name=alice", "<allocations/>", 403, "not an administrator")
	s.Refused("PUT", restapi.DrainPath("a"), "", 401, "user.name")
	s.Refused("PUT", restapi.DrainPath("a")+"?user.name=admin&timeout=", "", 400, "such as 90s")
	s.Refused("DELETE", restapi.DrainPath("a")+"?user.name=alice", "", 403, "not an administrator")
}
