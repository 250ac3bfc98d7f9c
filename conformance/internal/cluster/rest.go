package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// App is an application as /ws/v1/cluster/apps shows it.
type App struct {
	ID, Name, User, Queue           string
	State, FinalStatus, Diagnostics string
	ApplicationType                 string
	ApplicationTags                 string
	TrackingURL                     string
	Priority                        int
	StartedTime, FinishedTime       int64
	AllocatedMB, AllocatedVCores    int
	RunningContainers               int
	PreemptedResourceMB             int
	NumNonAMContainerPreempted      int
	NumAMContainerPreempted         int
}

// Ended reports whether the application is in a final state.
func (a App) Ended() bool { return slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, a.State) }

// NodeReport is a node as /ws/v1/cluster/nodes shows it.
type NodeReport struct {
	ID, State, Rack, HealthReport           string
	NodeLabels                              []string
	NumContainers                           int
	UsedMemoryMB, AvailMemoryMB             int
	UsedVirtualCores, AvailableVirtualCores int
}

// Metrics is part of /ws/v1/cluster/metrics.
type Metrics struct {
	ActiveNodes                                   int
	TotalMB, AllocatedMB, ReservedMB, AvailableMB int
	TotalVirtualCores                             int
	ContainersAllocated, ContainersPending        int
}

// Resources is a size in the ledger, by resource name.
type Resources map[string]int64

// Reservation is a record of Fairisle's ledger.
type Reservation struct {
	Kind, Node        string
	Deadline          int64
	Size, Held, TopUp Resources
	Victims           []struct {
		Container, State string
		Size             Resources
	}
	Claims []struct {
		Application string
		Size        Resources
		Count       int
	}
}

// Apps returns every application.
func (c *Cluster) Apps(t testing.TB) []App {
	t.Helper()
	return Get[struct{ Apps struct{ App []App } }](t, c, "/ws/v1/cluster/apps").Apps.App
}

// App returns one application.
func (c *Cluster) App(t testing.TB, id string) App {
	t.Helper()
	return Get[struct{ App App }](t, c, "/ws/v1/cluster/apps/"+id).App
}

// AwaitApp waits until an application meets a condition, and fails if it ends without meeting it.
func (c *Cluster) AwaitApp(t testing.TB, id, what string, done func(App) bool) App {
	t.Helper()
	var app App
	c.Await(t, fmt.Sprintf("%s: %s", id, what), func() bool {
		app = c.App(t, id)
		if done(app) {
			return true
		}
		require.False(t, app.Ended(), "waiting for %s, but the application has ended: %+v", what, app)
		return false
	})
	return app
}

// AwaitEnd waits for an application's final state.
func (c *Cluster) AwaitEnd(t testing.TB, id string) App {
	t.Helper()
	return c.AwaitApp(t, id, "its end", App.Ended)
}

// AwaitSuccess waits for an application's end and requires FINISHED and SUCCEEDED.
func (c *Cluster) AwaitSuccess(t testing.TB, id string) App {
	t.Helper()
	app := c.AwaitEnd(t, id)
	require.Equal(t, "FINISHED SUCCEEDED", app.State+" "+app.FinalStatus, "%s: %s", id, app.Diagnostics)
	return app
}

// NodeReport returns a node's report, or the zero report if the ResourceManager does not list it.
func (c *Cluster) NodeReport(t testing.TB, id string) NodeReport {
	t.Helper()
	for _, node := range Get[struct{ Nodes struct{ Node []NodeReport } }](t, c, "/ws/v1/cluster/nodes").Nodes.Node {
		if node.ID == id {
			return node
		}
	}
	return NodeReport{}
}

// Metrics returns the cluster's totals.
func (c *Cluster) Metrics(t testing.TB) Metrics {
	t.Helper()
	return Get[struct{ ClusterMetrics Metrics }](t, c, "/ws/v1/cluster/metrics").ClusterMetrics
}

// Reservations returns the ledger of Fairisle's ResourceManager.
func (c *Cluster) Reservations(t testing.TB) []Reservation {
	t.Helper()
	ledger := Get[struct{ Reservations []Reservation }](t, c, "/ws/v1/fairisle/reservations").Reservations
	require.NotNil(t, ledger, "the ledger is a list, never null")
	return ledger
}

// AwaitIdle waits until nothing is allocated, then requires that nothing is reserved or asked for.
func (c *Cluster) AwaitIdle(t testing.TB) {
	t.Helper()
	c.Await(t, "an idle cluster", func() bool { return c.Metrics(t).AllocatedMB == 0 })
	metrics := c.Metrics(t)
	assert.Zero(t, metrics.ReservedMB, "reserved memory")
	assert.Zero(t, metrics.ContainersPending, "pending containers")
	if c.RM.Kind == Fairisle {
		assert.Empty(t, c.Reservations(t), "the ledger")
	}
}

// Audit fails the test unless Fairisle's ResourceManager finds its accounting in order.
func (c *Cluster) Audit(t testing.TB) {
	t.Helper()
	audit := Get[struct {
		OK         bool
		Violations json.RawMessage
	}](t, c, "/ws/v1/fairisle/audit")
	assert.True(t, audit.OK, "the audit found %s", audit.Violations)
}
