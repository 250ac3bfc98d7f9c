package pages_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestACapacityQueueShowsItsKeysAndItsUsers(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Capacity: map[string]string{
		"root.queues": "team,old", "root.team.capacity": "3w", "root.old.capacity": "1w", "root.old.state": "STOPPED",
		"root.team.queues": "etl", "root.team.etl.capacity": "100", "root.team.etl.user-limit-factor": "0.5",
	}})
	s.AddNode("n1", 16)
	app := s.Start(clustertest.InQueue("etl"))
	app.Run(2)
	const marked = `<b>"eve"`
	require.NoError(t, s.Submit(marked, s.Submission(clustertest.InQueue("etl"))))
	s.Pass(time.Second)
	s.SampleQueues()

	assert.Contains(t, text(s, "/cluster/scheduler"), "old Stopped")
	assert.Contains(t, text(s, "/cluster/queue/team"), "capacity 3w")
	leaf := text(s, "/cluster/queue/etl")
	for _, want := range []string{"Guarantee 12 GB", "state RUNNING", "capacity 100%", "user-limit-factor 0.5", "alice No label 50% 3 GB 6 GB", marked} {
		assert.Contains(t, leaf, want)
	}
	assert.NotContains(t, s.OK("GET", "/cluster/queue/etl", ""), marked)
	assert.NotContains(t, text(s, "/cluster/queue/etl?q=eve"), "alice")
	for _, path := range []string{"/cluster", "/cluster/scheduler", "/cluster/queue/root", "/cluster/queue/etl", "/cluster/app/" + app.ID.String()} {
		assert.NotRegexp(t, `(?i)\bshare\b`, text(s, path), path)
	}
}
