//go:build conformance

package am

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func TestJavaApplicationMasters(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(2, "")})
	for _, test := range []struct {
		name string
		run  func(*testing.T, *cluster.Cluster)
	}{
		{"gets, starts and ends containers", runsContainers},
		{"fails twice and says why", failsTwice},
		{"succeeds on its second attempt", succeedsOnRetry},
		{"inherits the first attempt's container", inherits},
		{"is not retried after its own verdict", reportsFailure},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(t, c)
			c.AwaitIdle(t)
		})
	}
}

// submit runs one of the programs in testdata as an application's AM, and returns the application's id.
func submit(t *testing.T, c *cluster.Cluster, args ...string) string {
	t.Helper()
	jar := product.Jar(t, os.DirFS("testdata"), product.Hadoop(t))
	return stock.AppID(t, c, c.Processes.Start(t, c.Java(t, c.Conf, []string{jar}, "Submit", append([]string{jar}, args...)...)))
}

func runsContainers(t *testing.T, c *cluster.Cluster) {
	id := submit(t, c, "RunContainers")
	app := c.AwaitSuccess(t, id)

	firstReply, rest, _ := strings.Cut(c.ContainerLogs(t, id, "stdout"), "\n")
	if c.RM.Kind == cluster.Fairisle { // Hadoop waits for a node's heartbeat.
		assert.Equal(t, "first reply: 4 containers", firstReply)
	}
	assert.Equal(t, "size: 256 MB\nsucceeds: 0\nfails: 7\nstopped: -105\nreleased: -100\n", rest)
	assert.Regexp(t, `^hello from container_\w+_01_00000[2-5]\n`, c.ContainerLogs(t, id, "output"))
	assert.Equal(t, "all four have ended", app.Diagnostics)
	c.Await(t, "the released container's process to end", func() bool { return len(c.ContainerProcesses(id)) == 0 })
}

func failsTwice(t *testing.T, c *cluster.Cluster) {
	id := submit(t, c, "Fail 2 SUCCEEDED")
	app := c.AwaitEnd(t, id)

	assert.Equal(t, "FAILED FAILED", app.State+" "+app.FinalStatus)
	assert.Equal(t, "attempt 1\nattempt 2\n", c.ContainerLogs(t, id, "stdout"))
	assert.Contains(t, app.Diagnostics, "failed 2 times")
	assert.Regexp(t, `(?i)exit ?code:? +3\b`, app.Diagnostics)
	assert.Contains(t, app.Diagnostics, "last words of attempt 2")
	if c.RM.Kind == cluster.Fairisle { // Hadoop does not blame a node for an AM's own exit.
		assert.Len(t, c.Nodes[0].Containers(id), 1, "the retry avoids the first attempt's node")
	}
}

func succeedsOnRetry(t *testing.T, c *cluster.Cluster) {
	app := c.AwaitSuccess(t, submit(t, c, "Fail 1 SUCCEEDED"))

	assert.Contains(t, app.Diagnostics, "verdict of attempt 2")
}

func inherits(t *testing.T, c *cluster.Cluster) {
	id := submit(t, c, "Inherit", "keep")
	c.AwaitSuccess(t, id)

	assert.Regexp(t, `^inherited container_\w+_01_000002, RUNNING\nstopped: -105\n$`, c.ContainerLogs(t, id, "stdout"))
}

func reportsFailure(t *testing.T, c *cluster.Cluster) {
	app := c.AwaitEnd(t, submit(t, c, "Fail 0 FAILED"))

	assert.Equal(t, "FINISHED FAILED", app.State+" "+app.FinalStatus)
	assert.Equal(t, "verdict of attempt 1", app.Diagnostics)
}

func TestResize(t *testing.T) {
	options := cluster.Options{Nodes: cluster.Nodes(2, "")}
	if cluster.SelectedRM(t) == cluster.Hadoop {
		// FairScheduler never tells an AM of a resize, so Hadoop's other scheduler is the reference.
		options.Yarn = cluster.Site{
			"yarn.resourcemanager.scheduler.class":          cluster.Unset,
			"yarn.scheduler.capacity.root.queues":           "default",
			"yarn.scheduler.capacity.root.default.capacity": "100",
		}
	}
	c := cluster.Start(t, options)
	steps := t.TempDir()
	id := submit(t, c, "Resize "+steps)

	const am = 512
	for _, step := range []struct {
		name, printed string
		memory        int
	}{
		{"started", "", 512},
		{"grown", "INCREASE_RESOURCE", 1024},
		{"shrunk", "DECREASE_RESOURCE", 256},
	} {
		c.AwaitApp(t, id, "the container to have "+step.name, func(app cluster.App) bool {
			return app.AllocatedMB == am+step.memory && c.Metrics(t).AllocatedMB == am+step.memory &&
				running(t, c, id) == 2 && strings.Contains(c.ContainerLogs(t, id, "stdout"), step.printed)
		})
		require.NoError(t, os.WriteFile(filepath.Join(steps, step.name), nil, 0o644))
	}
	c.AwaitSuccess(t, id)

	assert.Equal(t, `INCREASE_RESOURCE: 1024 MB, version 1
DECREASE_RESOURCE: 256 MB, version 2
with an old version: INCORRECT_CONTAINER_VERSION_ERROR
still RUNNING
`, c.ContainerLogs(t, id, "stdout"))
	c.AwaitIdle(t)
}

// running counts the containers of an application's first attempt that the ResourceManager knows to run.
func running(t *testing.T, c *cluster.Cluster, id string) int {
	t.Helper()
	attempt := strings.Replace(id, "application", "appattempt", 1) + "_000001"
	reply := cluster.Do(t, cluster.Request{URL: c.URL("/ws/v1/cluster/apps/" + id + "/appattempts/" + attempt + "/containers")})
	return strings.Count(reply.Body, `"RUNNING"`)
}
