//go:build conformance

package bench

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/load"
)

const (
	hadoopVersion = "3.5.0"
	hadoopPackage = "org.apache.hadoop.yarn.server.resourcemanager."
	fairClass     = hadoopPackage + "scheduler.fair.FairScheduler"
	capacityClass = hadoopPackage + "scheduler.capacity.CapacityScheduler"
)

// contender is a ResourceManager to measure.
type contender struct {
	name      string
	kind      cluster.Kind
	scheduler string
	// asynchronous has CapacityScheduler place from threads of its own, not at heartbeats.
	asynchronous bool
}

var (
	fair     = contender{name: "FairScheduler", kind: cluster.Hadoop, scheduler: fairClass}
	capacity = contender{name: "CapacityScheduler", kind: cluster.Hadoop, scheduler: capacityClass}
	fairisle = contender{name: "Fairisle", kind: cluster.Fairisle, scheduler: fairClass}

	contenders = []contender{fair, capacity, fairisle}
)

// The parallel collector costs Hadoop much less CPU than the default one. With
// the small heap the JVM is free to take less; out of memory, it ends at once.
var (
	jvmFlags  = []string{"-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError", "-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.lang=ALL-UNNAMED"}
	ampleHeap = []string{"-Xms6g", "-Xmx6g", "-XX:+UseTransparentHugePages"}
	smallHeap = []string{"-Xmx1g"}
)

const log4j = `log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`

// options is the one configuration of all contenders, which differ only in the choice
// of scheduler. Whatever it tunes, it tunes for Hadoop: Fairisle ignores those keys.
func (c contender) options(w load.Workload) cluster.Options {
	yarn := cluster.Site{
		"yarn.resourcemanager.scheduler.class":                    c.scheduler,
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": strconv.FormatInt(w.Heartbeat.Milliseconds(), 10),
		"yarn.scheduler.minimum-allocation-mb":                    cluster.Unset,
		"yarn.resource-types.memory-mb.increment-allocation":      cluster.Unset,

		"yarn.resourcemanager.resource-tracker.client.thread-count": strconv.Itoa(*handlers),
		"yarn.resourcemanager.scheduler.client.thread-count":        strconv.Itoa(*handlers),

		// Fill a node at one heartbeat, and never wait for locality.
		"yarn.scheduler.fair.assignmultiple":                                       "true",
		"yarn.scheduler.fair.dynamic.max.assign":                                   "false",
		"yarn.scheduler.fair.max.assign":                                           "-1",
		"yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled":  "true",
		"yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments": "-1",
		"yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments": strconv.Itoa(w.Slots),
		"yarn.scheduler.capacity.node-locality-delay":                              "0",

		"yarn.scheduler.capacity.schedule-asynchronously.enable": strconv.FormatBool(c.asynchronous),

		"yarn.scheduler.capacity.maximum-applications":        "1000000",
		"yarn.scheduler.capacity.maximum-am-resource-percent": "1",
	}
	var names []string
	allocations := "<allocations>\n  <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>\n"
	for i := range w.Queues {
		name := w.Queue(i)
		names = append(names, name)
		allocations += fmt.Sprintf("  <queue name=%q/>\n", name)
		// Equal shares, and any queue or user may take all, as under FairScheduler.
		yarn["yarn.scheduler.capacity.root."+name+".capacity"] = "1w"
		yarn["yarn.scheduler.capacity.root."+name+".user-limit-factor"] = "-1"
	}
	yarn["yarn.scheduler.capacity.root.queues"] = strings.Join(names, ",")
	return cluster.Options{
		RM: c.kind, Yarn: yarn, Allocations: allocations + "</allocations>\n",
		// Each port gets room to queue a call from every node.
		Core:  cluster.Site{"ipc.server.listen.queue.size": "4096", "ipc.server.handler.queue.size": strconv.Itoa(100 + w.Nodes/max(1, *handlers))},
		Files: map[string]string{"log4j.properties": log4j},
	}
}
