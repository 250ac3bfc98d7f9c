package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestPreemptionsOutliveTheirContainersAndApplications(t *testing.T) {
	r := rig.New(t, rig.Options{
		Site: map[string]string{
			"yarn.scheduler.fair.preemption": "true", "yarn.acl.enable": "true", "yarn.admin.acl": "admin",
			"yarn.resourcemanager.max-completed-applications": "0",
		},
		Queues: `<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
			<queue name="root"><aclAdministerApps> </aclAdministerApps></queue>`,
	})
	r.AddNode("h1", 8)
	hog, starved := r.Start(rig.Unmanaged, rig.InQueue("a")), r.Start(rig.Unmanaged, rig.InQueue("b"))
	hog.Run(8)
	starved.Call(rig.Ask(2))
	r.Pass(30 * time.Second)

	assert.Empty(t, r.Preemptions("bob", nil, 10))
	assert.Empty(t, r.Preemptions(rig.Owner, &starved.ID, 10))
	assert.Len(t, r.Preemptions("admin", &hog.ID, 1), 1)
	require.NoError(t, r.Kill(rig.Owner, hog.ID, ""))
	remembered := r.Preemptions(rig.Owner, nil, 10)
	require.Len(t, remembered, 2)
	assert.Equal(t, "root.a", remembered[0].Queue)
	assert.Contains(t, remembered[0].Message, starved.ID.String())
	assert.Empty(t, r.Preemptions("bob", nil, 10))
}

func TestEndingsSayHowEachContainerEnded(t *testing.T) {
	r := rig.New(t, rig.Options{})
	node := r.AddNode("h1", 8)
	app := r.Start()
	tasks := app.Run(2)
	node.End(tasks[0].ID, 7, strings.Repeat("é", 5000)+"the cause")
	node.Beat()
	ended := rig.Must(r.Endings(rig.Owner, app.ID))
	require.Len(t, ended, 1)
	assert.EqualValues(t, 7, ended[0].Exit)
	assert.Equal(t, "..."+strings.Repeat("é", 245)+"the cause", ended[0].Diagnostics)

	require.NoError(t, r.Kill(rig.Owner, app.ID, ""))
	ended = rig.Must(r.Endings(rig.Owner, app.ID))
	require.Len(t, ended, 3)
	assert.EqualValues(t, yarn.ExitAborted, ended[2].Exit)

	r.Restart(rig.Options{})
	ended = rig.Must(r.Endings(rig.Owner, app.ID))
	require.Len(t, ended, 1, "only the AM is stored")
	assert.Equal(t, []string{app.AM.ID.String(), "h1:8042"}, []string{ended[0].ID.String(), ended[0].NodeHTTP})
}

func TestOnlyTheNewestEndingsAreKept(t *testing.T) {
	r := rig.New(t, rig.Options{Unaudited: true})
	r.AddNode("h1", 1000)
	app := r.Start(rig.Unmanaged)
	for range 21 {
		var release cluster.AllocateCall
		for _, ct := range app.Call(rig.Ask(1000)).Granted {
			release.Release = append(release.Release, ct.ID)
		}
		app.Call(release)
	}
	ended := rig.Must(r.Endings(rig.Owner, app.ID))
	require.Len(t, ended, 20000)
	assert.EqualValues(t, 19999, ended[19999].ID.ID-ended[0].ID.ID)
	assert.Greater(t, ended[0].ID.ID, int64(1000))
}
