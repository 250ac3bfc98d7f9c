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
