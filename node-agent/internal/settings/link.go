package settings

import (
	"runtime"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/node-agent/internal/limits"
	"github.com/fairisle/fairisle/node-agent/internal/tracker"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

const rm = "yarn.resourcemanager."

func (r *reader) link() (tracker.Link, error) {
	connect := func(suffix string) time.Duration {
		return r.Duration(r.firstSet(nm+"resourcemanager.connect."+suffix, rm+"connect."+suffix), time.Millisecond)
	}
	link := tracker.Link{
		Addresses:    r.ResourceManagers(rm + "resource-tracker.address"),
		MaxPause:     max(connect("retry-interval.ms"), time.Millisecond),
		Patience:     connect("max-wait.ms"),
		KeepOnResync: r.Bool(rm + "work-preserving-recovery.enabled"),
		Physical:     &yarnpb.Resource{Memory: new(limits.InstalledMemoryMB()), VirtualCores: new(int32(runtime.NumCPU()))},
		Labels:       r.labels(),
	}
	types, err := restypes.Load(r.Conf)
	if err != nil {
		return link, err
	}
	capacity, err := restypes.NodeCapacity(r.Conf, types.Types)
	capacity[resource.Memory], capacity[resource.VCores] = r.memoryMB(), r.vcores()
	link.Capacity = yarnconv.ResourcePB(types.Types, capacity)
	return link, err
}

// memoryMB and vcores follow Hadoop's NodeManagerHardwareUtils, where -1 means
// a default.
func (r *reader) memoryMB() int64 {
	if mb := r.atLeast(nm+"resource.memory-mb", -1); mb >= 0 {
		return mb
	}
	if !r.Bool(nm + "resource.detect-hardware-capabilities") {
		return 8192
	}
	if reserved := r.Int64(nm + "resource.system-reserved-memory-mb"); reserved >= 0 {
		return max(limits.InstalledMemoryMB()-reserved, 0)
	}
	return limits.InstalledMemoryMB() * 8 / 10
}

func (r *reader) vcores() int64 {
	if vcores := r.atLeast(nm+"resource.cpu-vcores", -1); vcores >= 0 {
		return vcores
	}
	if !r.Bool(nm + "resource.detect-hardware-capabilities") {
		return 8
	}
	return max(int64(r.cpus()*r.Float(nm+"resource.pcores-vcores-multiplier")), 1)
}

// cpus is how many of the machine's CPUs are for containers.
func (r *reader) cpus() float64 {
	count := limits.Cores()
	if r.Bool(nm + "resource.count-logical-processors-as-cores") {
		count = runtime.NumCPU()
	}
	return float64(count) * float64(min(r.atLeast(nm+"resource.percentage-physical-cpu-limit", 1), 100)) / 100
}

func (r *reader) labels() *yarnpb.NodeLabels {
	const key = nm + "node-labels.provider"
	switch provider := r.Get(key); provider {
	case "":
		return nil
	case "config":
		labels := &yarnpb.NodeLabels{}
		if name := r.Get(key + ".configured-node-partition"); name != "" {
			labels.NodeLabels = []*yarnpb.NodeLabel{{Name: &name}}
		}
		return labels
	default:
		// Where labels come from nodes, one without its label would be given everybody's work.
		report := r.warnf
		if r.Bool("yarn.node-labels.enabled") && strings.EqualFold(r.Get("yarn.node-labels.configuration-type"), "distributed") {
			report = r.Failf
		}
		report(key, "the agent does not support the provider %q, and can report no label with it; use config", provider)
		return nil
	}
}
