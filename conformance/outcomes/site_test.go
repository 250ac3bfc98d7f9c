package outcomes

import (
	"fmt"
	"strings"
	"time"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

// speedUp is how much faster than life a workload is played. Every interval and
// timeout that bears on scheduling is its default, divided by this.
const speedUp = 10

// heartbeat is the interval of both nodes and AMs.
const heartbeat = time.Second / speedUp

const gpu = "yarn.io/gpu"

// contender is a ResourceManager, with what its site has turned on.
type contender struct {
	name string
	kind cluster.Kind
	site cluster.Site
}

func fairisle() contender { return contender{name: "fairisle", kind: cluster.Fairisle} }

// options gives both kinds of ResourceManager the same files.
func (w *workload) options(c contender) cluster.Options {
	scaled := func(usual time.Duration) string { return fmt.Sprint((usual / speedUp).Milliseconds()) }
	var topology strings.Builder
	for host, rack := range w.racks() {
		fmt.Fprintln(&topology, host, rack)
	}
	return cluster.Options{
		RM: c.kind, LogLevel: "warn",
		Allocations:   "<allocations>" + w.allocations + "</allocations>",
		ResourceTypes: cluster.Site{"yarn.resource-types": gpu},
		Core: cluster.Site{
			"net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.TableMapping",
			"net.topology.table.file.name":          "@DIR@/conf/topology",
		},
		Yarn: cluster.Merge(cluster.Site{
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": scaled(time.Second),
			"yarn.scheduler.fair.update-interval-ms":                  scaled(500 * time.Millisecond),
			"yarn.scheduler.fair.waitTimeBeforeKill":                  scaled(15 * time.Second),
			"yarn.scheduler.fair.waitTimeBeforeNextStarvationCheck":   scaled(10 * time.Second),
			"fairisle.deadlock-timeout":                               scaled(2*time.Minute) + "ms",
			"fairisle.placement.failure-window":                       scaled(time.Minute) + "ms",
			"fairisle.reservation.kill-timeout":                       scaled(time.Minute) + "ms",
			"fairisle.reservation.wait-timeout":                       scaled(5*time.Minute) + "ms",

			"yarn.scheduler.maximum-allocation-mb":     "65536",
			"yarn.scheduler.maximum-allocation-vcores": "64",
			// These undo the harness's own settings.
			"yarn.scheduler.minimum-allocation-mb":               cluster.Unset,
			"yarn.resource-types.memory-mb.increment-allocation": cluster.Unset,
			"yarn.scheduler.fair.user-as-default-queue":          cluster.Unset,
		}, w.site, c.site),
		Files: map[string]string{
			"topology": topology.String(),
			"log4j.properties": "log4j.rootLogger=WARN,console\nlog4j.appender.console=org.apache.log4j.ConsoleAppender\n" +
				"log4j.appender.console.layout=org.apache.log4j.SimpleLayout\n",
		},
	}
}
