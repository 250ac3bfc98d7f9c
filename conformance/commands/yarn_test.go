//go:build conformance

package commands

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// The subtests follow one application from its start to its kill, in order.
func TestYarnCommands(t *testing.T) {
	c := cluster.Start(t, cluster.Options{
		Nodes: cluster.Nodes(1, ""),
		Allocations: `<allocations>
  <queue name="reports"><weight>3</weight><maxResources>2048 mb, 4 vcores</maxResources></queue>
  <queue name="archive"/>
</allocations>`,
	})
	id := startSleeper(t, c, "-queue", "reports", "-appname", "nightly", "-application_tags", "Blue")
	awaitAsleep(t, c, id)
	app := running{c, id, strings.Replace(id, "application", "appattempt", 1) + "_000001", c.Nodes[0]}

	t.Run("application -list", app.list)
	t.Run("application -status", app.status)
	t.Run("applicationattempt", app.attempts)
	t.Run("container", app.containers)
	t.Run("node", app.nodes)
	t.Run("queue", app.queues)
	t.Run("application -movetoqueue", app.move)
	t.Run("application -kill", app.kill)
}

type running struct {
	c           *cluster.Cluster
	id, attempt string
	node        *cluster.Node
}

func (a running) list(t *testing.T) {
	table := rows(t, yarn(t, a.c, "application", "-list"))
	require.Len(t, table, 1)
	assert.Equal(t, []string{a.id, "nightly", "YARN", currentUser(t), "root.reports", "RUNNING", "UNDEFINED", "0%"}, table[0][:8])

	assert.Len(t, rows(t, yarn(t, a.c, "application", "-list", "-appTags", "blue,red")), 1)
	assert.Empty(t, rows(t, yarn(t, a.c, "application", "-list", "-appTypes", "SPARK")))
}

func (a running) status(t *testing.T) {
	assertReport(t, yarn(t, a.c, "application", "-status", a.id), report{
		"Application-Id":        a.id,
		"Application-Name":      "nightly",
		"Application-Type":      "YARN",
		"User":                  currentUser(t),
		"Queue":                 "root.reports",
		"Application Priority":  "0",
		"Finish-Time":           "0",
		"State":                 "RUNNING",
		"Final-State":           "UNDEFINED",
		"RPC Port":              "-1",
		"Unmanaged Application": "false",
	})

	assert.Contains(t, refused(t, a.c, "application", "-status", "application_1_0001"), "doesn't exist in RM")
}

func (a running) attempts(t *testing.T) {
	table := rows(t, yarn(t, a.c, "applicationattempt", "-list", a.id))
	require.Len(t, table, 1)
	assert.Equal(t, []string{a.attempt, "RUNNING", a.node.Containers(a.id)[0]}, table[0][:3])

	assertReport(t, yarn(t, a.c, "applicationattempt", "-status", a.attempt), report{
		"ApplicationAttempt-Id": a.attempt, "State": "RUNNING", "AMContainer": a.node.Containers(a.id)[0],
	})
}

func (a running) containers(t *testing.T) {
	table := rows(t, yarn(t, a.c, "container", "-list", a.attempt))
	assert.ElementsMatch(t, a.node.Containers(a.id), column(table, 0))
	for _, row := range table {
		assert.Equal(t, []string{"N/A", "RUNNING", a.node.ID, "http://" + a.node.WebAddress}, row[2:6])
		assert.Equal(t, "http://"+a.node.WebAddress+"/node/containerlogs/"+row[0]+"/"+currentUser(t), row[6])
	}

	worker := a.node.Containers(a.id)[1]
	assertReport(t, yarn(t, a.c, "container", "-status", worker), report{
		"Container-Id": worker, "State": "RUNNING", "Execution-Type": "GUARANTEED", "Host": a.node.ID, "Finish-Time": "0",
	})
}

func (a running) nodes(t *testing.T) {
	assert.Equal(t, [][]string{{a.node.ID, "RUNNING", a.node.WebAddress, "2"}}, rows(t, yarn(t, a.c, "node", "-list")))
	assert.Empty(t, rows(t, yarn(t, a.c, "node", "-list", "-states", "LOST,UNHEALTHY")))

	assertReport(t, yarn(t, a.c, "node", "-status", a.node.ID), report{
		"Node-Id":           a.node.ID,
		"Rack":              "/default-rack",
		"Node-State":        "RUNNING",
		"Node-Http-Address": a.node.WebAddress,
		"Containers":        "2",
		"Memory-Used":       "768MB",
		"Memory-Capacity":   "4096MB",
		"CPU-Used":          "2 vcores",
		"CPU-Capacity":      "8 vcores",
	})
}

func (a running) queues(t *testing.T) {
	output := yarn(t, a.c, "queue", "-status", "reports")
	assertReport(t, output, report{
		"Queue Name":       "root.reports",
		"Scheduler Name":   "FairScheduler",
		"State":            "RUNNING",
		"Queue Preemption": "enabled",
		"Weight":           "3.00",
		"ReservedResource": "<memory : 0, vCores:0>",
	})
	assert.Contains(t, output, "SteadyFairShare : <memory : 2048,")
	assert.Contains(t, output, "MaxResource : <memory : 2048,")
	// Hadoop's ResourceManager sends the maximum's vcores as the minimum's. The minimum's memory cannot
	// be checked here at all: the client prints the maximum's vcores in its place [QueueInfoPBImpl].
	if a.c.RM.Kind == cluster.Fairisle {
		assertReport(t, output, report{"MaxResource": "<memory : 2048, vCores:4>"})
		assert.Contains(t, readReport(output)["MinResource"], "vCores:0>")
	}

	assert.Contains(t, refused(t, a.c, "queue", "-status", "nowhere"), "Cannot get queue from RM by queueName = nowhere")
}

func (a running) move(t *testing.T) {
	assert.Contains(t, refused(t, a.c, "application", "-movetoqueue", a.id, "-queue", "nowhere"), "nowhere")
	require.Equal(t, map[string]int{"root.reports": 768}, usedByQueue(t, a.c))

	assert.Contains(t, yarn(t, a.c, "application", "-movetoqueue", a.id, "-queue", "archive"), "Successfully completed move")

	assert.Equal(t, "root.archive", a.c.App(t, a.id).Queue)
	assert.Equal(t, map[string]int{"root.archive": 768}, usedByQueue(t, a.c))
}

func (a running) kill(t *testing.T) {
	require.NotEmpty(t, a.c.ContainerProcesses(a.id))

	assert.Contains(t, yarn(t, a.c, "application", "-kill", a.id), "Killing application "+a.id)

	status := yarn(t, a.c, "application", "-status", a.id)
	assertReport(t, status, report{"State": "KILLED", "Final-State": "KILLED"})
	assert.Contains(t, readReport(status)["Diagnostics"], currentUser(t))
	assert.Empty(t, rows(t, yarn(t, a.c, "application", "-list")))
	assert.Equal(t, []string{a.id}, column(rows(t, yarn(t, a.c, "application", "-list", "-appStates", "KILLED")), 0))
	a.c.AwaitIdle(t)
	a.c.Await(t, "its processes to end", func() bool { return len(a.c.ContainerProcesses(a.id)) == 0 })
}

// leaf is a child of the root queue, as /ws/v1/cluster/scheduler shows it.
type leaf struct {
	QueueName                   string
	UsedResources, MaxResources struct{ Memory int }
}

func leaves(t *testing.T, c *cluster.Cluster) []leaf {
	t.Helper()
	type root struct{ ChildQueues struct{ Queue []leaf } }
	type reply struct {
		Scheduler struct{ SchedulerInfo struct{ RootQueue root } }
	}
	return cluster.Get[reply](t, c, "/ws/v1/cluster/scheduler").Scheduler.SchedulerInfo.RootQueue.ChildQueues.Queue
}

// usedByQueue returns the memory of each queue that uses any.
func usedByQueue(t *testing.T, c *cluster.Cluster) map[string]int {
	t.Helper()
	used := map[string]int{}
	for _, queue := range leaves(t, c) {
		if queue.UsedResources.Memory > 0 {
			used[queue.QueueName] = queue.UsedResources.Memory
		}
	}
	return used
}
