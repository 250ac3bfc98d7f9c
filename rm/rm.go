// Package rm is Fairisle's ResourceManager. [Start] runs one in this process.
//
// The parts are under internal/: cluster holds all state and the scheduler;
// clientrpc, masterrpc, trackerrpc and adminrpc each translate one protocol,
// and web does the same for HTTP; launcher starts application masters; settings
// and reload read the site's configuration.
package rm

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/racks"
	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/rm/internal/adminrpc"
	"github.com/fairisle/fairisle/rm/internal/clientrpc"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/launcher"
	"github.com/fairisle/fairisle/rm/internal/masterrpc"
	"github.com/fairisle/fairisle/rm/internal/reload"
	"github.com/fairisle/fairisle/rm/internal/settings"
	"github.com/fairisle/fairisle/rm/internal/tokens"
	"github.com/fairisle/fairisle/rm/internal/trackerrpc"
	"github.com/fairisle/fairisle/rm/internal/web"
)

// ResourceManager is a running daemon.
type ResourceManager struct {
	addresses Addresses
	log       hclog.Logger

	site     *reload.Site
	cluster  *cluster.Cluster
	issuer   *tokens.Issuer
	launcher *launcher.Launcher
	servers  []*rpc.Server
	web      *http.Server

	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// Start returns once every port is served. ctx bounds only the start; call
// Close to stop. An address in conf may have port 0.
func Start(ctx context.Context, conf *siteconf.Conf, log hclog.Logger) (*ResourceManager, error) {
	s, err := settings.Read(conf)
	if err != nil {
		return nil, err
	}
	for _, warning := range settings.Warnings(conf) {
		log.Warn(warning)
	}
	topology, err := racks.New(conf, log)
	if err != nil {
		return nil, err
	}
	ports, err := listen(ctx, s)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &ResourceManager{addresses: ports.addresses(), log: log, stop: stop}
	if err := r.build(running, conf, s, webURL(s.Web, ports.web)); err != nil {
		stop()
		ports.close()
		return nil, err
	}
	r.serve(s, ports, topology)
	r.tasks.Go(func() { r.cluster.Run(running) })
	r.tasks.Go(func() { r.issuer.Run(running) })
	if s.PollInterval > 0 {
		r.tasks.Go(func() { r.site.Watch(running, r.cluster, s.PollInterval) })
	}
	a := r.addresses
	log.Info("ResourceManager is ready", "client", a.Client, "scheduler", a.Scheduler, "tracker", a.Tracker, "admin", a.Admin, "web", a.Web)
	return r, nil
}

// build makes the parts, and starts none of them.
func (r *ResourceManager) build(running context.Context, conf *siteconf.Conf, s *settings.Settings, webURL string) error {
	site, initial, err := reload.Load(conf, s.Cluster.Scheduler.Types, r.log)
	if err != nil {
		return err
	}
	r.site = site
	r.cluster, err = cluster.New(cluster.Options{
		Settings: s.Cluster,
		Queues:   initial.Queues,
		Hosts:    initial.Hosts,
		WebURL:   webURL,
		ProxyURL: proxyURL(s.Proxy, webURL),
		Now:      time.Now,
		Groups:   site.Groups,
		Launch:   func(master cluster.Issued) { r.launcher.Launch(running, &master) },
		Log:      r.log,
	})
	if err != nil {
		return err
	}
	r.issuer = tokens.New(s.Tokens, r.cluster.Info())
	r.launcher = launcher.New(r.issuer, r.cluster, s.LaunchTimeout)

	handler, err := web.New(r.cluster, conf, r.log.Named("web"))
	r.web = &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          r.log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	return err
}

func (r *ResourceManager) serve(s *settings.Settings, ports *listeners, topology *racks.Resolver) {
	options := func(name string) rpc.ServerOptions {
		return rpc.ServerOptions{Logger: r.log.Named(name), MaxFrame: s.MaxFrame, Authorize: r.site.Authorize}
	}
	serve := func(listener net.Listener, server *rpc.Server) {
		r.servers = append(r.servers, server)
		r.run(listener, server.Serve)
	}
	serve(ports.client, clientrpc.NewServer(options("client"), r.cluster, r.issuer))
	serve(ports.scheduler, masterrpc.NewServer(options("scheduler"), r.cluster, r.issuer))
	serve(ports.admin, adminrpc.NewServer(options("admin"), r.cluster, r.site))
	serve(ports.tracker, trackerrpc.NewServer(options("tracker"), trackerrpc.Options{
		Settings: s.Nodes, Cluster: r.cluster, Issuer: r.issuer, Rack: topology.Resolve, Capacity: r.site.NodeCapacity,
	}))
	r.run(ports.web, r.web.Serve)
}

func (r *ResourceManager) run(listener net.Listener, serve func(net.Listener) error) {
	r.tasks.Go(func() {
		if err := serve(listener); err != nil && !errors.Is(err, http.ErrServerClosed) {
			r.log.Error("a port is no longer served", "address", listener.Addr(), "cause", err)
		}
	})
}

// Addresses returns where the daemon listens.
func (r *ResourceManager) Addresses() Addresses { return r.addresses }

// Close stops the daemon and waits for its goroutines. It leaves containers
// running. It may be called more than once.
func (r *ResourceManager) Close() error {
	r.stop()
	err := r.web.Close()
	for _, server := range r.servers {
		server.Close()
	}
	r.tasks.Wait()
	r.launcher.Wait()
	return err
}
