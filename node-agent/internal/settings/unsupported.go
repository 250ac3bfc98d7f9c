package settings

import "strings"

// checkUnsupported fails on a setting that isolates containers from each other
// or guards the node, and warns of any other that has no effect.
func (r *reader) checkUnsupported() {
	const sandbox = nm + "runtime.linux.sandbox-mode"
	if mode := r.Get(sandbox); mode != "" && !strings.EqualFold(mode, "disabled") {
		r.Failf(sandbox, "the agent has no Java sandbox, and will not start with less protection than is configured")
	}
	for _, unsupported := range []struct{ key, feature string }{
		{nm + "aux-services.manifest.enabled", "a manifest of auxiliary services"},
		{nm + "resource-plugins", "resource plugins: custom resources are counted, but not discovered or isolated"},
		{nm + "node-attributes.provider", "node attributes"},
		{nm + "opportunistic-containers-max-queue-length", "a queue of opportunistic containers"},
		{nm + "distributed-scheduling.enabled", "distributed scheduling"},
		{nm + "amrmproxy.enabled", "the AMRM proxy"},
		{nm + "elastic-memory-control.enabled", "elastic memory control"},
		{nm + "numa-awareness.enabled", "NUMA placement"},
		{nm + "container-log-monitor.enable", "limits on the size of logs"},
	} {
		if value := r.Get(unsupported.key); value != "" && value != "0" && !strings.EqualFold(value, "false") {
			r.warnf(unsupported.key, "the agent does not support %s", unsupported.feature)
		}
	}
}
