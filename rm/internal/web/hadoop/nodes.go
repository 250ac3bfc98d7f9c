package hadoop

import (
	"net/http"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// nodesAPI lists and resizes nodes.
type nodesAPI struct {
	*values
	admin *cluster.AdminService
}

var nodeStates = []model.NodeState{
	model.NodeNew, model.NodeRunning, model.NodeUnhealthy, model.NodeDecommissioned,
	model.NodeLost, model.NodeRebooted, model.NodeDecommissioning, model.NodeShutdown,
}

func (a *nodesAPI) nodes(r *http.Request) (reply, error) {
	var states []model.NodeState
	for _, text := range listed(r.URL.Query(), "states") {
		state, ok := oneOf(text, nodeStates)
		if !ok {
			return reply{}, refusal.IllegalArgument.Errorf("the node state %q is not one of %s", text, javaList(nodeStates))
		}
		states = append(states, state)
	}
	nodes := a.view.Nodes(states...)
	return document(jersey.Wrapped, "nodes", func(w *jersey.Writer) {
		jersey.List(w, "node", nodes, func(n *model.Node) { a.writeNode(w, n) })
	})
}

func (a *nodesAPI) node(r *http.Request) (reply, error) {
	n, err := a.findNode(r)
	if err != nil {
		return reply{}, err
	}
	return document(jersey.Wrapped, "node", func(w *jersey.Writer) { a.writeNode(w, &n) })
}

func (a *nodesAPI) findNode(r *http.Request) (model.Node, error) {
	id := r.PathValue("nodeId")
	parsed, err := yarnconv.ParseNode(id)
	if err != nil {
		return model.Node{}, refusal.IllegalArgument.Errorf("%v", err)
	}
	n, err := a.view.Node(yarnconv.Node(parsed))
	if err != nil {
		return n, refusal.NotFound.Errorf("nodeId, %s, is not found", id)
	}
	return n, nil
}

func (a *nodesAPI) writeNode(w *jersey.Writer, n *model.Node) {
	address := n.HTTPAddress
	if !n.State.Active() {
		address = ""
	}
	w.Text("rack", n.Rack)
	w.Text("state", string(n.State))
	w.Text("id", n.ID)
	w.Text("nodeHostName", n.Host)
	w.Text("nodeHTTPAddress", address)
	w.Int("lastHealthUpdate", model.Millis(n.HealthUpdated))
	w.Text("version", n.Version)
	w.Text("healthReport", n.HealthReport)
	w.Count("numContainers", n.Containers)

	var available resource.Vector
	var memoryPercent, cpuPercent float64
	if n.State.Scheduled() {
		available = n.Capacity.Minus(n.Used)
		memoryPercent = percent(float64(n.NodeUtilization.PhysicalMB), n.Physical[resource.Memory])
		cpuPercent = percent(n.NodeUtilization.CPU, n.Physical[resource.VCores])
	}
	w.Int("usedMemoryMB", n.Used[resource.Memory])
	w.Int("availMemoryMB", available[resource.Memory])
	w.Int("usedVirtualCores", n.Used[resource.VCores])
	w.Int("availableVirtualCores", available[resource.VCores])
	w.Float("memUtilization", float32(memoryPercent))
	w.Float("cpuUtilization", float32(cpuPercent))
	// Every container is a guaranteed one.
	for _, name := range []string{"numRunningOpportContainers", "usedMemoryOpportGB", "usedVirtualCoresOpport", "numQueuedContainers"} {
		w.Int(name, 0)
	}
	if n.Label != "" {
		w.Texts("nodeLabels", []string{n.Label})
	}
	w.Empty("allocationTags")
	w.Element("resourceUtilization", func() { writeUtilization(w, n) })
	if n.State.Scheduled() {
		a.resources(w, "usedResource", n.Used)
		a.resources(w, "availableResource", available)
	}
	w.Empty("nodeAttributesInfo")
	a.resources(w, "totalResource", n.Capacity)
}

func writeUtilization(w *jersey.Writer, n *model.Node) {
	w.Int("nodePhysicalMemoryMB", n.NodeUtilization.PhysicalMB)
	w.Int("nodeVirtualMemoryMB", n.NodeUtilization.VirtualMB)
	w.Double("nodeCPUUsage", n.NodeUtilization.CPU)
	w.Int("aggregatedContainersPhysicalMemoryMB", n.ContainersUtilization.PhysicalMB)
	w.Int("aggregatedContainersVirtualMemoryMB", n.ContainersUtilization.VirtualMB)
	w.Double("containersCPUUsage", n.ContainersUtilization.CPU)
}

// resizeNode leaves configured types, which the request cannot state, as they are.
func (a *nodesAPI) resizeNode(r *http.Request) (reply, error) {
	n, err := a.findNode(r)
	if err != nil {
		return reply{}, err
	}
	option, err := jersey.Read[struct {
		Resource *resourceBody `xml:"resource"`
		// OverCommitTimeout is in milliseconds.
		OverCommitTimeout int32 `xml:"overCommitTimeout"`
	}](r, "resourceOption")
	if err != nil {
		return reply{}, err
	}
	if option.Resource == nil {
		return reply{}, missing("resource")
	}
	capacity := n.Capacity
	capacity[resource.Memory], capacity[resource.VCores] = option.Resource.Memory, int64(option.Resource.VCores)
	timeout := time.Duration(option.OverCommitTimeout) * time.Millisecond
	auditlog.Of(r).Detail = auditlog.Size(capacity[resource.Memory], capacity[resource.VCores])
	if err := a.admin.ResizeNode(caller.Name(r), n.ID, capacity, timeout); err != nil {
		return reply{}, err
	}
	return document(jersey.Wrapped, "resourceInfo", func(w *jersey.Writer) { a.resourceFields(w, capacity) })
}
