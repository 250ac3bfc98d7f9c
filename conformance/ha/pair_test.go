//go:build conformance

package ha

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestAPairFailsOverUnderAJob(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, pairOfOurs(1, nil))
	first, second := c.RMs[0], c.RMs[1]
	g, job, id := runHeld(t, c, 4)

	redirect := get(t, second, "/ws/v1/cluster/apps?states=RUNNING")
	assert.Equal(t, http.StatusTemporaryRedirect, redirect.Status)
	assert.Equal(t, "http://"+first.WebAddress+"/ws/v1/cluster/apps?states=RUNNING", redirect.Header.Get("Location"))
	assert.Equal(t, "STANDBY", second.HAState())
	assert.Equal(t, http.StatusServiceUnavailable, get(t, second, "/readyz").Status)
	c.Await(t, "the standby to say why", func() bool { return strings.Contains(get(t, second, "/cluster/cluster").Body, "rm1 has been elected") })

	// One copy ends while nobody is active.
	first.Kill()
	g.release(t, g.started()[0])
	assert.Contains(t, c.Fairisle(t, "apps").Succeed(t), id, "a command waits for the failover")
	c.AwaitActive(t, second)
	assert.Contains(t, g.await(t, c, 3)[2], "container_e01_")
	c.Fairisle(t, "audit").Succeed(t)

	first.Start(t)
	assert.Zero(t, second.Stop(t).Exit)
	c.AwaitActive(t, first)
	g.release(t, "open")
	job.Succeed(t)
	require.Len(t, g.started(), 4, "no copy ran twice")
	assert.Contains(t, g.started()[3], "container_e02_")
	assertFirstAttempt(t, c, id)
	c.AwaitIdle(t)
}

func TestAFrozenLeaderWritesNothingAndStepsDown(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, pairOfOurs(1, nil))
	frozen, other := c.RMs[0], c.RMs[1]
	conn := c.ZooKeeper.Connect(t)
	g, job, id := runHeld(t, c, 2)
	app, err := yarnid.ParseApp(id)
	require.NoError(t, err)
	client := yarn.ApplicationClient{Client: rpc.NewClient(frozen.ClientAddress, rpc.ClientOptions{User: "late"})}
	defer client.Close()
	fresh, err := client.GetNewApplication(t.Context(), &yarnpb.GetNewApplicationRequest{})
	require.NoError(t, err)

	frozen.Process().Signal(syscall.SIGSTOP)
	c.AwaitActive(t, other)
	// These wait in its socket, and are the first thing that it sees on waking.
	late := make(chan error, 2)
	go func() {
		_, err := client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
			ApplicationId: fresh.GetApplicationId(), UnmanagedAm: new(true), AmContainerSpec: &yarnpb.ContainerLaunchContext{},
		}})
		late <- err
	}()
	go func() {
		_, err := client.ForceKillApplication(t.Context(), &yarnpb.KillApplicationRequest{ApplicationId: yarnconv.AppPB(app)})
		late <- err
	}()
	assert.Contains(t, c.Fairisle(t, "apps").Succeed(t), id, "a command is not held up by the frozen one")
	c.AwaitApp(t, id, "the node's report", func(a cluster.App) bool { return a.RunningContainers == 2 })

	before := snapshot(t, conn)
	frozen.Process().Signal(syscall.SIGCONT)
	assert.Error(t, <-late)
	assert.Error(t, <-late)
	assert.NotContains(t, frozen.Process().Stderr(), "KILLED", "it would have told the AM so")
	c.Await(t, "the old leader to step down", func() bool { return frozen.HAState() == "STANDBY" })
	assert.Equal(t, before, snapshot(t, conn))
	assert.Equal(t, "ACTIVE", other.HAState())

	g.release(t, "open")
	job.Succeed(t)
	assert.Len(t, g.started(), 2, "no copy ran twice")
	assertFirstAttempt(t, c, id)
	assert.Len(t, c.Apps(t), 1)
}

func TestAPairCutOffFromZooKeeperStandsDownAndLosesNothing(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, pairOfOurs(1, nil))
	g, job, id := runHeld(t, c, 2)

	c.ZooKeeper.Kill()
	c.Await(t, "the leader to step down", func() bool { return c.RM.HAState() == "STANDBY" })
	refused := get(t, c.RM, "/ws/v1/cluster/apps")
	assert.Equal(t, http.StatusServiceUnavailable, refused.Status)
	assert.Contains(t, refused.Body, "ZooKeeper at "+c.ZooKeeper.Address+" cannot be reached")

	c.ZooKeeper.Start(t)
	g.release(t, "open")
	job.Succeed(t)
	assert.Len(t, g.started(), 2, "no copy ran twice")
	if c.RMs[1].HAState() == "ACTIVE" {
		c.RM = c.RMs[1]
	}
	assertFirstAttempt(t, c, id)
}

func TestRunGivesUpANodeThatWentWhileNobodyWasActive(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle), Yarn: cluster.Site{
		"yarn.nm.liveness-monitor.expiry-interval-ms": "5000", rm + "work-preserving-recovery.scheduling-wait-ms": "0",
	}})
	g, job, _ := runHeld(t, c, 2)
	c.RM.Kill()
	c.Nodes[0].Crash(t)
	c.RM.Start(t)
	c.AddNode(t, cluster.NodeOptions{Kind: cluster.Fairisle})
	g.release(t, "open")
	job.Succeed(t)
	assert.Contains(t, job.Stderr(), "its node has not come back")
	assert.Len(t, g.started(), 4)
}

// Nothing but its lease can tell a leader that is cut off when to stop.
func TestTheLeaseIsTheSessionTimeoutThatZooKeeperGrants(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, pairOfOurs(0, cluster.Site{rm + "zk-timeout-ms": "120000"}))
	c.ZooKeeper.Config = "maxSessionTimeout=6000"
	c.ZooKeeper.Start(t)
	c.RM.Start(t)
	c.AwaitActive(t, c.RM)

	c.ZooKeeper.Kill()
	lockMayPass := time.Now().Add(6 * time.Second)
	c.Await(t, "the leader to step down", func() bool {
		asked := time.Now()
		active := c.RM.HAState() == "ACTIVE"
		require.False(t, active && asked.After(lockMayPass), "it is active although another may be")
		return !active
	})
	assert.Zero(t, c.RM.Stop(t).Exit)
}
