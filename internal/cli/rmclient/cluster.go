package rmclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Node is a node, which may have left the cluster.
type Node struct {
	ID          string            `json:"id"`
	State       string            `json:"state"`
	Rack        string            `json:"rack"`
	Labels      []string          `json:"labels"`
	HTTPAddress string            `json:"httpAddress"`
	Containers  int32             `json:"containers"`
	Used        restapi.Resources `json:"used"`
	Capacity    restapi.Resources `json:"capacity"`
	Health      string            `json:"health"`
}

// Nodes lists the nodes by id.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	reply, err := call(ctx, c, yarn.ClientGetClusterNodes, &yarnpb.GetClusterNodesRequest{})
	nodes := []Node{}
	for _, r := range reply.GetNodeReports() {
		nodes = append(nodes, Node{
			ID:          yarnconv.Node(r.GetNodeId()),
			State:       strings.TrimPrefix(r.GetNodeState().String(), "NS_"),
			Rack:        r.GetRackName(),
			Labels:      append([]string{}, r.GetNodeLabels()...),
			HTTPAddress: r.GetHttpAddress(),
			Containers:  r.GetNumContainers(),
			Used:        resourcesOf(r.GetUsed()),
			Capacity:    resourcesOf(r.GetCapability()),
			Health:      r.GetHealthReport(),
		})
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes, err
}

// Queue is a queue. Its amounts and counts include the queues below it.
type Queue struct {
	Name        string            `json:"name"`
	Policy      string            `json:"policy"`
	ActiveApps  int               `json:"activeApps"`
	PendingApps int               `json:"pendingApps"`
	Containers  int               `json:"containers"`
	Used        restapi.Resources `json:"used"`
	Reserved    restapi.Resources `json:"reserved"`
	// Demand includes what is used.
	Demand      restapi.Resources `json:"demand"`
	Share       restapi.Resources `json:"share"`
	SteadyShare restapi.Resources `json:"steadyShare"`
	Min         restapi.Resources `json:"min"`
	Max         restapi.Resources `json:"max"`
	// Leaf is false for a parent, even one that has no queue below it now.
	Leaf bool `json:"-"`
}

// hadoopQueue is what is read of a queue in Hadoop's /scheduler route.
type hadoopQueue struct {
	QueueName, Type, SchedulingPolicy                  string
	NumActiveApps, NumPendingApps, AllocatedContainers int
	UsedResources, ReservedResources, DemandResources  hadoopResource
	FairResources, SteadyFairResources                 hadoopResource
	MinResources, MaxResources                         hadoopResource
	ChildQueues                                        struct{ Queue []hadoopQueue }
}

type hadoopResource struct {
	Memory, VCores       int64
	ResourceInformations struct {
		ResourceInformation []struct {
			Name  string
			Value int64
		}
	}
}

func (r *hadoopResource) amounts() restapi.Resources {
	amounts := restapi.Resources{restapi.Memory: r.Memory, restapi.VCores: r.VCores}
	for _, entry := range r.ResourceInformations.ResourceInformation {
		addCustom(amounts, entry.Name, entry.Value)
	}
	return amounts
}

// addCustom skips memory and vcores, which Hadoop lists a second time.
func addCustom(amounts restapi.Resources, name string, amount int64) {
	if name != resource.MemoryName && name != resource.VCoresName {
		amounts[name] = max(amount, 0)
	}
}

// flatten returns the queue and then all below it, siblings by name.
func (h *hadoopQueue) flatten() []Queue {
	queues := []Queue{{
		Name: h.QueueName, Policy: strings.ToLower(h.SchedulingPolicy), Leaf: h.Type == "fairSchedulerLeafQueueInfo",
		ActiveApps: h.NumActiveApps, PendingApps: h.NumPendingApps, Containers: h.AllocatedContainers,
		Used: h.UsedResources.amounts(), Reserved: h.ReservedResources.amounts(), Demand: h.DemandResources.amounts(),
		Share: h.FairResources.amounts(), SteadyShare: h.SteadyFairResources.amounts(),
		Min: h.MinResources.amounts(), Max: h.MaxResources.amounts(),
	}}
	slices.SortFunc(h.ChildQueues.Queue, func(a, b hadoopQueue) int { return cmp.Compare(a.QueueName, b.QueueName) })
	for _, child := range h.ChildQueues.Queue {
		below := child.flatten()
		queues[0].ActiveApps += below[0].ActiveApps
		queues[0].PendingApps += below[0].PendingApps
		queues = append(queues, below...)
	}
	return queues
}

// Queues lists the queues, each parent before its children.
func (c *Client) Queues(ctx context.Context) ([]Queue, error) {
	type envelope struct {
		Scheduler struct {
			SchedulerInfo struct{ RootQueue *hadoopQueue }
		}
	}
	reply, err := get[envelope](ctx, c, "/ws/v1/cluster/scheduler")
	if err != nil {
		return nil, err
	}
	root := reply.Scheduler.SchedulerInfo.RootQueue
	if root == nil {
		return nil, errors.New("this ResourceManager does not run a fair scheduler")
	}
	return root.flatten(), nil
}

// Audit has the scheduler check its accounting now.
func (c *Client) Audit(ctx context.Context) (restapi.Audit, error) {
	return get[restapi.Audit](ctx, c, restapi.AuditPath)
}

// Ledger lists the reservations.
func (c *Client) Ledger(ctx context.Context) (restapi.Ledger, error) {
	return get[restapi.Ledger](ctx, c, restapi.ReservationsPath)
}

// Withdraw gives up members of a gang's group, or the whole group if count is 0.
func (c *Client) Withdraw(ctx context.Context, id yarnid.App, group string, count int) (restapi.Withdrawal, error) {
	query := url.Values{}
	if count != 0 {
		query.Set(restapi.CountParam, strconv.Itoa(count))
	}
	return rest[restapi.Withdrawal](ctx, c, &request{method: http.MethodDelete, path: restapi.GangGroupPath(id.String(), group), query: query})
}
