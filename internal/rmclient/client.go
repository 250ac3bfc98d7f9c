// Package rmclient asks a ResourceManager what the command line shows, over RPC
// and REST. Its types are the JSON that the commands print.
package rmclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
)

// Timeout bounds each call.
const Timeout = 30 * time.Second

const (
	clientKey    = "yarn.resourcemanager.address"
	schedulerKey = "yarn.resourcemanager.scheduler.address"
	webKey       = "yarn.resourcemanager.webapp.address"
)

// Client talks to the ResourceManager that a configuration names, or to the
// active one of a pair.
type Client struct {
	// User is whom the client acts as.
	User string
	// NodeExpiry is how long a node may be away before it counts as lost.
	NodeExpiry time.Duration

	managers []*manager
	// active is the one that last answered, if it is one of a pair.
	active        atomic.Pointer[manager]
	http          *http.Client
	configuration string
}

// New returns a client that connects when it is first used. Like Hadoop's own,
// it acts as $HADOOP_USER_NAME if that is set.
func New(conf *siteconf.Conf) (*Client, error) {
	r := conf.Reader()
	c := &Client{
		User:          cmp.Or(os.Getenv("HADOOP_USER_NAME"), siteconf.UserName()),
		NodeExpiry:    r.Duration("yarn.nm.liveness-monitor.expiry-interval-ms", time.Millisecond),
		configuration: conf.Dir(),
		// A transport of its own, so that $http_proxy does not divert calls within the cluster.
		http: &http.Client{Transport: &http.Transport{}, Timeout: Timeout},
	}
	addresses, schedulers, webs := r.ResourceManagers(clientKey), r.ResourceManagers(schedulerKey), r.ResourceManagers(webKey)
	if err := r.Err(); err != nil {
		return nil, err
	}
	for i, address := range addresses {
		client := rpc.NewClient(address, rpc.ClientOptions{User: c.User, Timeout: Timeout})
		c.managers = append(c.managers, &manager{address, schedulers[i], webs[i], client})
	}
	return c, nil
}

// Close ends the client's connections.
func (c *Client) Close() {
	for _, m := range c.managers {
		m.rpc.Close()
	}
	c.http.CloseIdleConnections()
}

// Refused reports whether err is a server's answer, and not the lack of one.
func Refused(err error) bool {
	_, refused := errors.AsType[*rpc.Error](err)
	return refused
}

func (c *Client) unreachable(address, key string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	advice := fmt.Sprintf("Check that it is running, and that %s is right in %s.", key, c.configuration)
	if len(c.managers) > 1 {
		advice = fmt.Sprintf("Check that one is running, and that each %s.ID or yarn.resourcemanager.hostname.ID is right in %s.", key, c.configuration)
	}
	if c.configuration == "" {
		advice = "That is the default address. Name your cluster with --conf DIR or $HADOOP_CONF_DIR, or start a local one with `fairisle dev`."
	}
	return fmt.Errorf("no answer from the ResourceManager at %s: %w\n%s", address, err, advice)
}

func rest[T any](ctx context.Context, c *Client, method, path string, query url.Values) (reply T, err error) {
	if query == nil {
		query = url.Values{}
	}
	query.Set(restapi.UserParam, c.User)
	err = c.follow(ctx, func(m *manager) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+m.web+path+"?"+query.Encode(), nil)
		if err != nil {
			return false, err
		}
		request.Header.Set("Accept", "application/json")
		response, err := c.http.Do(request)
		if err != nil {
			// A change that may have arrived must not be made twice.
			failure, _ := errors.AsType[*net.OpError](err)
			return method == http.MethodGet || failure != nil && failure.Op == "dial", c.unreachable(m.web, webKey, errors.Unwrap(err))
		}
		defer response.Body.Close()
		reply, err = decode[T](response, m.web, path)
		return response.StatusCode == http.StatusServiceUnavailable, err
	})
	return reply, err
}

func decode[T any](response *http.Response, web, path string) (reply T, err error) {
	if response.StatusCode != http.StatusOK {
		var failure restapi.Failure
		if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) == nil && failure.RemoteException.Message != "" {
			return reply, errors.New(failure.RemoteException.Message)
		}
		return reply, fmt.Errorf("%s answered %s with %s; is it a Fairisle ResourceManager?", web, path, response.Status)
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("the answer of %s to %s is unreadable: %w; check %s", web, path, err, webKey)
	}
	return reply, nil
}
