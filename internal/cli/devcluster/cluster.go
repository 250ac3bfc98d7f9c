package devcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/yarnid"
	nodeagent "github.com/fairisle/fairisle/node-agent"
	"github.com/fairisle/fairisle/rm"
)

// finalPollWait is long enough for a client that polls once a second to see the final states.
const finalPollWait = 2 * time.Second

// Cluster is a running local cluster.
type Cluster struct {
	// ConfDir is the absolute path of the configuration for clients.
	ConfDir    string
	WebAddress string
	// Nodes are as they registered.
	Nodes []rmclient.Node

	lock    *os.File
	manager *rm.ResourceManager
	agents  []*nodeagent.Agent
	client  *rmclient.Client
}

// Start returns once every node has registered. An empty dir means DefaultDir.
func Start(ctx context.Context, dir string, nodes int, log hclog.Logger) (*Cluster, error) {
	dir, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{ConfDir: confDir(dir)}
	if c.lock, err = claim(dir); err != nil {
		return nil, err
	}
	if err := c.start(ctx, dir, nodes, log); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func resolve(dir string) (path string, err error) {
	if dir == "" {
		path, err = DefaultDir()
	} else {
		path, err = filepath.Abs(dir)
	}
	// Hadoop's settings split at the first two, and its launch commands interpret the rest.
	if at := strings.IndexAny(path, ",\n$\"`"); at >= 0 {
		return "", fmt.Errorf("a cluster cannot live in %s, because of the %q; choose another directory with --dir", path, path[at])
	}
	return path, err
}

func (c *Cluster) start(ctx context.Context, dir string, nodes int, log hclog.Logger) error {
	if err := writeMissing(dir); err != nil {
		return err
	}
	conf, err := siteconf.Load(c.ConfDir)
	if err != nil {
		return err
	}
	for _, warning := range conf.Warnings() {
		log.Warn(warning)
	}
	if !conf.IsSet(keys.StateDir) {
		// The state stays in the directory even under /tmp, so that deleting it deletes the cluster.
		conf = conf.With(map[string]string{keys.StateDir.Name(): conf.Get(keys.StateDir)})
	}
	last := lastAddresses(conf)
	if c.manager, err = startManager(ctx, conf, last, log.Named("rm")); err != nil {
		return err
	}
	bound := c.manager.Addresses()
	addresses := map[string]string{
		clientKey: bound.Client, schedulerKey: bound.Scheduler, trackerKey: bound.Tracker, adminKey: bound.Admin, webKey: bound.Web,
	}
	c.WebAddress, conf = bound.Web, conf.With(addresses)
	for _, number := range nodesToStart(dir, nodes) {
		agent, err := nodeagent.Start(ctx, conf.With(agentSettings(dir, number)), log.Named(fmt.Sprint("node", number)))
		if err != nil {
			return fmt.Errorf("starting node %d: %w", number, err)
		}
		c.agents = append(c.agents, agent)
	}
	if c.client, err = rmclient.New(conf); err != nil {
		return err
	}
	if err := c.awaitNodes(ctx); err != nil {
		return err
	}
	if !maps.Equal(addresses, last) {
		err = c.killApps("The local cluster was killed, and came back on other ports.")
	}
	return errors.Join(err, c.retire(nodes), publish(dir, addresses))
}

// startManager prefers the last addresses, since that is where the applications
// of a cluster that was killed will look for it.
func startManager(ctx context.Context, conf *siteconf.Conf, last map[string]string, log hclog.Logger) (*rm.ResourceManager, error) {
	conf = conf.With(map[string]string{keys.RMBindHost.Name(): loopback})
	manager, err := rm.Start(ctx, conf.With(last), log)
	if errors.Is(err, syscall.EADDRINUSE) {
		log.Warn("taking other ports", "cause", err)
		return rm.Start(ctx, conf.With(rmAddresses()), log)
	}
	return manager, err
}

// retire stops all but the first so many agents, and with them their containers.
func (c *Cluster) retire(keep int) (err error) {
	for _, agent := range c.agents[keep:] {
		err = errors.Join(err, agent.Close())
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n rmclient.Node) bool { return n.ID == agent.NodeID() })
	}
	c.agents = c.agents[:keep]
	return err
}

func (c *Cluster) awaitNodes(ctx context.Context) error {
	return rmclient.Poll(ctx, func() (done bool, err error) {
		for _, agent := range c.agents {
			select {
			case <-agent.Done():
				return false, fmt.Errorf("node %s stopped: %w", agent.NodeID(), agent.Err())
			default:
			}
		}
		c.Nodes, err = c.client.Nodes(ctx)
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n rmclient.Node) bool { return n.State != "RUNNING" && n.State != "UNHEALTHY" })
		return len(c.Nodes) >= len(c.agents), err
	})
}

// killApps ends what is running, and gives its clients time to hear of it, or
// they would go on calling in vain.
func (c *Cluster) killApps(reason string) error {
	ctx, cancel := context.WithTimeout(context.Background(), rmclient.Timeout)
	defer cancel()
	apps, err := c.client.Apps(ctx, rmclient.Filter{Active: true})
	for _, app := range apps {
		id, parseErr := yarnid.ParseApp(app.ID)
		err = errors.Join(err, parseErr, c.client.Kill(ctx, id, reason))
	}
	if len(apps) > 0 {
		time.Sleep(finalPollWait)
	}
	return err
}

// Close stops the applications and the daemons, and keeps the directory.
func (c *Cluster) Close() error {
	errs := make([]error, len(c.agents))
	if c.client != nil {
		errs = append(errs, c.killApps("The local cluster was stopped."))
		c.client.Close()
	}
	// The agents go first, because they report to the ResourceManager as they stop.
	var closing sync.WaitGroup
	for i, agent := range c.agents {
		closing.Go(func() { errs[i] = agent.Close() })
	}
	closing.Wait()
	if c.manager != nil {
		errs = append(errs, c.manager.Close())
	}
	return errors.Join(append(errs, c.lock.Close())...)
}
