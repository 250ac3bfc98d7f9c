package rmclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// administer makes a call on the administrators' port that is safe to repeat.
func administer[Request, Response proto.Message](ctx context.Context, c *Client, method rpc.Method[Request, Response], request Request) error {
	_, err := callAt(ctx, c, func(m *manager) port { return m.admin }, method, request)
	return err
}

// ReloadQueues has the ResourceManager read its allocation file now.
func (c *Client) ReloadQueues(ctx context.Context) error {
	return administer(ctx, c, yarn.AdminRefreshQueues, &yarnpb.RefreshQueuesRequest{})
}

// ReloadNodes has it read its include and exclude files. Nodes that they bar
// finish their work first.
func (c *Client) ReloadNodes(ctx context.Context) error {
	return administer(ctx, c, yarn.AdminRefreshNodes, &yarnpb.RefreshNodesRequest{DecommissionType: yarnpb.RefreshNodesRequest_GRACEFUL.Enum()})
}

// Drain begins to drain a node, or each node of a host, and returns their ids.
// A negative timeout means none.
func (c *Client) Drain(ctx context.Context, node string, timeout time.Duration) ([]string, error) {
	query := url.Values{}
	if timeout >= 0 {
		query.Set(restapi.TimeoutParam, timeout.String())
	}
	reply, err := rest[restapi.Drain](ctx, c, &request{method: http.MethodPut, path: restapi.DrainPath(node), query: query})
	return reply.Nodes, err
}

// CancelDrain undoes Drain for nodes that have not yet left.
func (c *Client) CancelDrain(ctx context.Context, node string) ([]string, error) {
	reply, err := rest[restapi.Drain](ctx, c, &request{method: http.MethodDelete, path: restapi.DrainPath(node)})
	return reply.Nodes, err
}

// AwaitDrain returns once the nodes have left. It reports each as it leaves, and
// before that whenever the number of its containers changes.
func (c *Client) AwaitDrain(ctx context.Context, ids []string, report func(Node)) error {
	containers := map[string]int32{}
	for _, id := range ids {
		containers[id] = 0
	}
	for {
		nodes, err := c.Nodes(ctx)
		if err != nil && !Elsewhere(err) {
			return err
		}
		for _, n := range nodes {
			switch last, awaited := containers[n.ID]; {
			case !awaited:
			case !n.Present():
				delete(containers, n.ID)
				report(n)
			case n.State != "DECOMMISSIONING":
				return fmt.Errorf("%s is %s: its drain was cancelled, or it has left and been started again", n.ID, n.State)
			case n.Containers != last:
				containers[n.ID] = n.Containers
				report(n)
			}
		}
		if len(containers) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.New("stopped waiting; the drain goes on, unless `fairisle drain --cancel` ends it")
		case <-time.After(drainInterval):
		}
	}
}

// drainInterval is long because each look lists every node.
const drainInterval = time.Second
