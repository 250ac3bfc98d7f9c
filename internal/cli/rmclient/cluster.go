package rmclient

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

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
