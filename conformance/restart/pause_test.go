//go:build conformance

package restart

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestAResourceManagerThatWasPausedPastTheExpiryIntervalsSparesItsJobs(t *testing.T) {
	const expiry = 8 * time.Second
	c := cluster.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle), Yarn: cluster.Site{
		"yarn.nm.liveness-monitor.expiry-interval-ms": expiry.String(), "yarn.am.liveness-monitor.expiry-interval-ms": expiry.String(),
	}})
	job := c.Fairisle(t, "run", "--", "sh", "-c", heldCommand(c))
	c.Await(t, "the command", func() bool { return len(starts(c)) == 1 })
	// The node and the ApplicationMaster stand still too, or their calls would race the deadlines.
	node := c.Nodes[0].Process()
	job.Signal(syscall.SIGSTOP)
	node.Signal(syscall.SIGSTOP)
	c.RM.Process().Signal(syscall.SIGSTOP)
	wake := time.Now().Add(expiry + time.Second)
	c.Await(t, "the intervals to pass", func() bool { return time.Now().After(wake) })
	c.RM.Process().Signal(syscall.SIGCONT)
	c.Audit(t)
	node.Signal(syscall.SIGCONT)
	job.Signal(syscall.SIGCONT)

	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, starts(c)[0]), nil, 0o644))
	job.Succeed(t)
	assert.Len(t, starts(c), 1)
	assert.NotContains(t, c.RM.Process().Stderr(), "LOST")
}

func TestAPauseDoesNotUseUpTheTimeOfALaunchOrOfItsToken(t *testing.T) {
	const limit = 4 * time.Second
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle), Yarn: cluster.Site{
		"fairisle.master.launch-timeout": limit.String(), "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": limit.String(),
	}})
	c, node := s.Cluster, s.Cluster.Nodes[0]
	// A node is given work only after its first heartbeat.
	c.Fairisle(t, "run", "--", "true").Succeed(t)
	// The node is killed, so that it stays registered and the launch has to wait for it.
	node.Kill()
	app, err := s.Submit(s.Context(), play.AppSpec{AM: playtest.GB(1), Edit: func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.MaxAppAttempts = new(int32(1))
		ctx.AmContainerSpec.Command = []string{"true; echo once >> " + c.Dir + "/started; sleep 3600"}
	}})
	require.NoError(t, err)
	c.AwaitApp(t, app.ID.String(), "its container", func(a cluster.App) bool { return a.RunningContainers == 1 })

	c.RM.Process().Signal(syscall.SIGSTOP)
	wake := time.Now().Add(limit + time.Second)
	c.Await(t, "the limit to pass", func() bool { return time.Now().After(wake) })
	c.RM.Process().Signal(syscall.SIGCONT)
	node.Start(t)
	c.AwaitApp(t, app.ID.String(), "its command", func(cluster.App) bool { return len(starts(c)) == 1 })
	assert.NotContains(t, c.RM.Process().Stderr(), "attempt failed")
}
