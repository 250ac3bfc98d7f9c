package rmclient

import (
	"context"
	"net/http"
	"net/url"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// Why returns what keeps an application waiting, in brief. It is cheap enough to poll.
func (c *Client) Why(ctx context.Context, id yarnid.App) (restapi.Why, error) {
	return rest[restapi.Why](ctx, c, &request{method: http.MethodGet, path: restapi.WhyPath(id.String()), query: url.Values{restapi.BriefParam: {"true"}}})
}

// Explain is Why with the holders, the outlook for preemption and a remedy.
func (c *Client) Explain(ctx context.Context, id yarnid.App) (restapi.Why, error) {
	return get[restapi.Why](ctx, c, restapi.WhyPath(id.String()))
}

// ExplainQueue says why the applications in and below a queue wait.
func (c *Client) ExplainQueue(ctx context.Context, name string) (restapi.QueueWhy, error) {
	return get[restapi.QueueWhy](ctx, c, restapi.QueueWhyPath(FullQueueName(name)))
}

// ExplainContainer says what has become of a container.
func (c *Client) ExplainContainer(ctx context.Context, id yarnid.Container) (restapi.ContainerWhy, error) {
	return get[restapi.ContainerWhy](ctx, c, restapi.ContainerWhyPath(id.String()))
}

// Plan says what a reload of the allocation file would do.
func (c *Client) Plan(ctx context.Context, file []byte) (restapi.Plan, error) {
	return rest[restapi.Plan](ctx, c, &request{
		method: http.MethodPost, path: restapi.PlanPath, header: http.Header{"Content-Type": {"application/xml"}}, body: file,
	})
}
