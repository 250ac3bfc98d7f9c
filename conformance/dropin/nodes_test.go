//go:build conformance

package dropin_test

import (
	"net"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func awaitState(t *testing.T, c *cluster.Cluster, n *cluster.Node, state string) {
	t.Helper()
	c.Await(t, n.ID+" to be "+state, func() bool { return c.NodeReport(t, n.ID).State == state })
}

func TestAJobSurvivesTheDeathOfANode(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{
		HDFS: true, Nodes: cluster.Nodes(2, ""),
		// Ten minutes and three minutes by default.
		Yarn: cluster.Merge(stock.ShuffleSite(), cluster.Site{
			"yarn.nm.liveness-monitor.expiry-interval-ms":       "15000",
			"yarn.client.nodemanager-connect.max-wait-ms":       "3000",
			"yarn.client.nodemanager-connect.retry-interval-ms": "1000",
		}),
	})
	for _, victim := range []string{"OfItsTasks", "OfItsAM"} {
		t.Run(victim, func(t *testing.T) {
			job := startWordCount(t, c, "")
			am := job.amNode(t)
			n := job.workerNode(t)
			if victim == "OfItsAM" {
				n = am
			}
			n.Crash(t)
			awaitState(t, c, n, "LOST")
			job.check(t)
			n.Start(t)
			awaitNothingLeft(t, c, job.id)
		})
	}
}

func TestAGracefulDecommissionWaitsForTheJob(t *testing.T) {
	cluster.SkipUnlessFull(t)
	nodes := smallNodes("", "")
	nodes[0].Host, nodes[1].Host = "127.0.0.2", "127.0.0.3"
	c := cluster.Start(t, cluster.Options{
		HDFS: true, Nodes: nodes, Files: map[string]string{"exclude": ""},
		Yarn: cluster.Merge(stock.ShuffleSite(), cluster.Site{"yarn.resourcemanager.nodes.exclude-path": "@DIR@/conf/exclude"}),
	})
	job := startWordCount(t, c, "")
	n := job.workerNode(t)

	// The job stands still meanwhile, or it might end before rmadmin has started.
	resume := suspend(c, job.id)
	host, _, err := net.SplitHostPort(n.ID)
	require.NoError(t, err)
	c.WriteFile(t, "exclude", host+"\n")
	n.MayExit()
	stock.Yarn(t, c, "rmadmin", "-refreshNodes", "-g", "3600", "-server").Succeed(t)
	awaitState(t, c, n, "DECOMMISSIONING")
	resume()

	// No task ran twice, so the node went on serving its maps' output after its last container.
	job.checkFirstTime(t)
	awaitState(t, c, n, "DECOMMISSIONED")
	n.Process().Wait(t)
}

// suspend stops an application's processes until the returned function is called.
func suspend(c *cluster.Cluster, app string) (resume func()) {
	pids := c.ContainerProcesses(app)
	signal := func(signal syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // It may have just ended.
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

func TestARestartedAgentKeepsItsContainersAndTheirExitCodes(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(1, cluster.Fairisle)})
	n := c.Nodes[0]
	holding := func(status int) *scriptApp {
		app := script{text: "echo once; started; hold; exit " + strconv.Itoa(status)}.submit(t, c)
		app.awaitStart(t)
		return app
	}
	endsMeanwhile, endsLater, killedLater := holding(7), holding(42), holding(0)

	n.Kill()
	endsMeanwhile.release(t)
	c.Await(t, "an exit while the agent is away", func() bool { return len(c.ContainerProcesses(endsMeanwhile.id)) == 0 })
	n.Start(t)
	endsMeanwhile.awaitExit(t, "7")
	c.Await(t, "two containers on the node", func() bool { return c.NodeReport(t, n.ID).UsedMemoryMB == 2*256 })
	assert.NotEmpty(t, c.ContainerProcesses(killedLater.id))

	endsLater.release(t)
	endsLater.awaitExit(t, "42")
	killedLater.kill(t)
	for _, app := range []*scriptApp{endsMeanwhile, endsLater, killedLater} {
		c.Await(t, "the end of "+app.id, func() bool { return len(c.ContainerProcesses(app.id)) == 0 })
		assert.Equal(t, "once\n", c.ContainerLogs(t, app.id, "stdout"))
	}
	awaitNothingLeft(t, c, endsMeanwhile.id)
	awaitNothingLeft(t, c, killedLater.id)
}

func TestARestartedAgentStillServesItsMapOutput(t *testing.T) {
	cluster.SkipUnlessFull(t)
	c := cluster.Start(t, cluster.Options{HDFS: true, Nodes: smallNodes(cluster.Fairisle, cluster.Fairisle), Yarn: stock.ShuffleSite()})
	job := startWordCount(t, c, "")
	n := job.workerNode(t)
	c.AwaitApp(t, job.id, "both maps of the node", func(cluster.App) bool { return job.startedOn(n) == 2 })

	resume := suspend(c, job.id)
	n.Kill()
	n.Start(t)
	// With no room for a reducer, the node is not told the job's secret again.
	stock.Yarn(t, c, "rmadmin", "-updateNodeResource", n.ID, "256", "1").Succeed(t)
	resume()
	job.checkFirstTime(t)
	assert.Len(t, n.Containers(job.id), 2)
}
