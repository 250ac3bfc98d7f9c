package settings

import (
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

// checkUnsupported fails on a setting that isolates containers from each other
// or guards the node, and warns of any other that has no effect.
func (r *reader) checkUnsupported() {
	if mode := r.Get(keys.JavaSandbox); mode != "" && !strings.EqualFold(mode, "disabled") {
		r.Failf(keys.JavaSandbox, "the agent has no Java sandbox, and will not start with less protection than is configured")
	}
	for _, unsupported := range []struct {
		key     keys.Key
		feature string
	}{
		{keys.AuxServicesManifest, "a manifest of auxiliary services"},
		{keys.ResourcePlugins, "resource plugins: custom resources are counted, but not discovered or isolated"},
		{keys.NodeAttributesProvider, "node attributes"},
		{keys.OpportunisticQueueLength, "a queue of opportunistic containers"},
		{keys.DistributedScheduling, "distributed scheduling"},
		{keys.AMRMProxy, "the AMRM proxy"},
		{keys.ElasticMemory, "elastic memory control"},
		{keys.NUMAAwareness, "NUMA placement"},
		{keys.ContainerLogMonitor, "limits on the size of logs"},
	} {
		if value := r.Get(unsupported.key); value != "" && value != "0" && !strings.EqualFold(value, "false") {
			r.warnf(unsupported.key, "the agent does not support %s", unsupported.feature)
		}
	}
}
