package jmx

import (
	"encoding/json"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

func (b *Beans) clusterMetrics() []attribute {
	m := b.View.Metrics()
	return append([]attribute{
		text("tag.ClusterMetrics", "ResourceManager"),
		text("tag.Context", "yarn"),
		text("tag.Hostname", b.Hostname),
		number("CapabilityMB", m.Capacity[resource.Memory]),
		number("CapabilityVirtualCores", m.Capacity[resource.VCores]),
		number("ContainerAssignedPerSecond", m.ContainersPerSecond),
		number("NumActiveNMs", m.NodesIn[model.NodeRunning]),
		number("NumDecommissionedNMs", m.NodesIn[model.NodeDecommissioned]),
		number("NumDecommissioningNMs", m.NodesIn[model.NodeDecommissioning]),
		number("NumLostNMs", m.NodesIn[model.NodeLost]),
		number("NumRebootedNMs", m.NodesIn[model.NodeRebooted]),
		number("NumShutdownNMs", m.NodesIn[model.NodeShutdown]),
		number("NumUnhealthyNMs", m.NodesIn[model.NodeUnhealthy]),
		// Events are handled as they come, and never queued.
		number("RmDispatcherEventQueueSize", 0),
		number("SchedulerDispatcherEventQueueSize", 0),
		number("UtilizedMB", m.Utilized[resource.Memory]),
		number("UtilizedVirtualCores", m.Utilized[resource.VCores]),
	}, b.configured("Capability", m.Capacity)...)
}

// configured gives an amount of each type beyond memory and vcores.
func (b *Beans) configured(prefix string, v resource.Vector) (attributes []attribute) {
	for i, t := range b.View.Info().Types {
		if i > resource.VCores {
			attributes = append(attributes, number(prefix+"."+t.Name, v[i]))
		}
	}
	return attributes
}

type liveNode struct {
	HostName           string
	Rack               string
	State              model.NodeState
	NodeID             string `json:"NodeId"`
	NodeHTTPAddress    string
	LastHealthUpdate   int64
	HealthReport       string
	NodeManagerVersion string
	// The rest are absent from an unhealthy node.
	NumContainers     *int   `json:",omitempty"`
	UsedMemoryMB      *int64 `json:",omitempty"`
	AvailableMemoryMB *int64 `json:",omitempty"`
}

// liveNodes has one attribute: a string that holds JSON.
func (b *Beans) liveNodes() []attribute {
	nodes := b.View.Nodes(model.NodeRunning, model.NodeUnhealthy, model.NodeDecommissioning)
	live := make([]liveNode, len(nodes))
	for i := range nodes {
		n := &nodes[i]
		live[i] = liveNode{
			HostName: n.Host, Rack: n.Rack, State: n.State, NodeID: n.ID, NodeHTTPAddress: n.HTTPAddress,
			LastHealthUpdate: model.Millis(n.HealthUpdated), HealthReport: n.HealthReport, NodeManagerVersion: n.Version,
		}
		if n.State.Scheduled() {
			used := n.Used[resource.Memory]
			live[i].NumContainers, live[i].UsedMemoryMB, live[i].AvailableMemoryMB = &n.Containers, &used, new(n.Capacity[resource.Memory]-used)
		}
	}
	list, _ := json.Marshal(live) // Strings and integers always encode.
	return []attribute{text("LiveNodeManagers", string(list))}
}
