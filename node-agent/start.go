package nodeagent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/groups"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/node-agent/internal/cmservice"
	"github.com/fairisle/fairisle/node-agent/internal/containers"
	"github.com/fairisle/fairisle/node-agent/internal/health"
	"github.com/fairisle/fairisle/node-agent/internal/localcache"
	"github.com/fairisle/fairisle/node-agent/internal/logagg"
	"github.com/fairisle/fairisle/node-agent/internal/state"
	"github.com/fairisle/fairisle/node-agent/internal/supervise"
	"github.com/fairisle/fairisle/node-agent/internal/tracker"
	"github.com/fairisle/fairisle/node-agent/internal/userdirs"
	"github.com/fairisle/fairisle/node-agent/internal/web"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
)

// start does all that can fail before it touches a container.
func (a *Agent) start(ctx context.Context, conf *siteconf.Conf) error {
	s := a.settings
	members, err := groups.New(conf, a.log)
	if err != nil {
		return err
	}
	if err := a.logIn(conf, members); err != nil {
		return err
	}
	aggregator, err := logagg.New(conf, a.login, members.Groups, a.log)
	if err != nil {
		return err
	}
	if a.store, err = a.openStore(); err != nil {
		return fmt.Errorf("opening the agent's state: %w", err)
	}
	local, logs := health.NewDisks("local-dirs", s.LocalDirs, s.Disks), health.NewDisks("log-dirs", s.LogDirs, s.Disks)
	checks := health.Checks{local, logs}
	for _, script := range s.Scripts {
		if checks = append(checks, script); s.ScriptsFirst {
			script.Check(ctx)
		}
	}
	accounts, guard := a.keepUsersApart()
	apps := a.store.Apps()
	ports, err := a.listen(ctx, apps)
	if err != nil {
		a.store.Close()
		return err
	}

	keys := token.NewNodeKeys()
	a.containers = containers.Open(containers.Config{
		Rules: s.Rules, Node: a.node, HTTPPort: a.httpPort, LocalDirs: local, LogDirs: logs,
		Store: a.store, Keys: keys, Accounts: accounts, Guard: guard, Shuffle: a.shuffle, Aggregator: aggregator, Now: time.Now, Log: a.log,
		Cache: localcache.Open(localcache.Config{
			Dirs: s.LocalDirs, Pick: local.Pick, MaxBytes: s.CacheBytes, LinkTargets: s.LinkTargets,
			Open: localcache.Sources(conf), Guard: guard, Log: a.log,
		}),
	}, apps)
	a.tracker = tracker.New(tracker.Config{
		Link: s.Link, Login: a.login, Node: a.node, HTTPPort: a.httpPort, Containers: a.containers, Health: checks, Keys: keys, Store: a.store, Log: a.log,
	})

	running, stop := context.WithCancel(context.Background())
	a.stop = stop
	a.serve(running, ports, keys, checks, a.webAccess(members))
	a.runPeriodicTasks(running, local, logs, checks)
	a.workers.Go(func() {
		defer close(a.done)
		a.err = a.tracker.Run(running)
	})
	cgroups := s.Rules.Limits.Cgroups
	a.log.Info("started", "node", a.NodeID(), "http", a.HTTPAddress(), "memoryMB", s.Link.Capacity.GetMemory(), "vcores", s.Link.Capacity.GetVirtualCores(),
		"memoryCgroup", cgroups.LimitsMemory(), "cpuCgroup", cgroups.LimitsCPU(), "runsAsUsers", s.Users != nil)
	return nil
}

// openStore refuses what a newer release has left running, and leaves it alone.
func (a *Agent) openStore() (*state.Store, error) {
	s := a.settings
	if err := state.TakeOver(s.State, s.LocalDirs, a.log); err != nil {
		return nil, err
	}
	store, err := state.Open(s.State.Dir, s.LocalDirs, a.log)
	if err != nil {
		return nil, err
	}
	for _, id := range store.Supervised() {
		if err := supervise.CheckVersion(store.SupervisorDir(id)); err != nil {
			store.Close()
			return nil, err
		}
	}
	a.log.Info("keeping state", "dir", s.State.Dir)
	return store, nil
}

// keepUsersApart returns nothing where containers run as the agent's own user.
func (a *Agent) keepUsersApart() (*account.Directory, *userdirs.Guard) {
	s := a.settings
	if s.Users == nil {
		return nil, nil
	}
	guard := &userdirs.Guard{Roots: slices.Concat(s.LocalDirs, s.LogDirs)}
	for _, dir := range s.LocalDirs {
		if err := guard.TakeOver(dir); err != nil {
			a.log.Warn("cannot clear a local directory of what a NodeManager has left", "error", err)
		}
	}
	return account.NewDirectory(*s.Users), guard
}

// webAccess is nil where ACLs are off.
func (a *Agent) webAccess(members *groups.Mapper) *web.Access {
	acls := a.settings.Access
	if acls == nil {
		return nil
	}
	return &web.Access{Admins: acls.Admins, OwnAppsOnly: acls.OwnAppsOnly, Operator: a.login.User(), Groups: members.Groups}
}

func (a *Agent) serve(ctx context.Context, ports listeners, keys *token.NodeKeys, checks health.Check, access *web.Access) {
	s := a.settings
	service := &cmservice.Service{
		Node: a.node, Keys: keys, Containers: a.containers, Registration: a.tracker.Registration, Log: a.log,
		Options: a.login.Server(rpc.ServerOptions{Permit: a.policy.Permit}),
	}
	a.rpc = service.NewServer(ctx)
	pages := &web.Node{
		ID: a.node, Version: yarn.HadoopVersion, Started: time.Now(), Capacity: a.tracker.CurrentCapacity, Limits: s.Rules.Limits,
		Health: checks, Containers: a.containers, LogDirs: s.LogDirs, LogServer: s.LogServer,
		Gate: a.gate, Access: access,
	}
	a.http = &http.Server{
		Handler: a.withProbes(checks, pages.Handler()), ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: a.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	for listener, serve := range map[net.Listener]func(net.Listener) error{ports.rpc: a.rpc.Serve, webport.Listener(ports.http, a.webTLS): a.http.Serve} {
		a.workers.Go(func() {
			if err := serve(listener); err != nil && !errors.Is(err, http.ErrServerClosed) && ctx.Err() == nil {
				a.log.Error("a port has stopped serving", "address", listener.Addr(), "error", err)
			}
		})
	}
}

// runPeriodicTasks starts the work that goes by the clock.
func (a *Agent) runPeriodicTasks(ctx context.Context, local, logs *health.Disks, checks health.Check) {
	every := func(interval time.Duration, chore func()) {
		if interval <= 0 {
			return
		}
		a.workers.Go(func() {
			for ticks := time.Tick(interval); ctx.Err() == nil; {
				chore()
				select {
				case <-ticks:
				case <-ctx.Done():
				}
			}
		})
	}
	every(a.settings.WatchInterval, a.containers.Watch)
	every(time.Second, a.containers.Sweep)
	every(a.settings.DiskInterval, func() {
		local.Check()
		logs.Check()
	})
	for _, script := range a.settings.Scripts {
		every(script.Interval, func() { script.Check(ctx) })
	}
	last := ""
	every(time.Second, func() {
		if healthy, report := checks.Status(); report != last {
			last = report
			a.log.Warn("the node's health has changed", "healthy", healthy, "report", report)
		}
	})
}
