// Package rm is Fairisle's ResourceManager. [Start] runs one in this process.
//
// The parts are under internal/, and docs/architecture.md describes each: cluster is
// the single writer, with the scheduler; view answers readers; rpc and web translate
// Hadoop's protocols and HTTP; store keeps what a restart needs; ha decides which
// ResourceManager is active; config reads the site's configuration.
//
// The admin and web ports are served for as long as the daemon runs. All else
// belongs to a term, which begins from what a store holds.
package rm

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/config/racks"
	"github.com/fairisle/fairisle/rm/internal/config/reload"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
	"github.com/fairisle/fairisle/rm/internal/ha"
	"github.com/fairisle/fairisle/rm/internal/ha/watchdog"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/observe/metrics"
	"github.com/fairisle/fairisle/rm/internal/rpc/adminrpc"
)

// ResourceManager is a running daemon.
type ResourceManager struct {
	conf     *siteconf.Conf
	settings *settings.Settings
	login    *security.Login
	site     *reload.Site
	topology *racks.Resolver
	log      hclog.Logger
	audit    *auditlog.Log
	metrics  *metrics.Metrics
	watchdog *watchdog.Watchdog

	// mu guards addresses, which the first term completes.
	mu        sync.Mutex
	addresses Addresses

	webURL  string
	webTLS  *tls.Config
	gate    *webport.Gate
	admin   *rpc.Server
	web     *http.Server
	serving sync.WaitGroup

	// ha is nil unless the state is in ZooKeeper.
	ha      *ha.Controller
	standby http.Handler
	// term is nil while the daemon is not active.
	term atomic.Pointer[term]
}

// Start returns once every port is served, or for one of an HA pair once it stands
// by. ctx bounds only the start; call Close to stop. An address in conf may have
// port 0.
func Start(ctx context.Context, conf *siteconf.Conf, log hclog.Logger) (*ResourceManager, error) {
	r, err := configure(conf, log)
	if err != nil {
		return nil, err
	}
	// A second daemon on one state directory should be told that, and not of a busy port.
	st, err := r.openStore()
	if err != nil {
		return nil, err
	}
	ports, err := listen(ctx, r.settings.Admin, r.settings.Web)
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	admin, web := ports[0], webport.Listener(ports[1], r.webTLS)
	r.addresses.Admin, r.addresses.Web, r.webURL = admin.Addr().String(), web.Addr().String(), webURL(webport.Scheme(conf), r.settings.Web, web)
	r.warnOfOpenPorts()
	if r.paired() {
		// It can say why it stands by while it waits for ZooKeeper.
		r.serve(&r.serving, admin, r.admin.Serve)
		r.serve(&r.serving, web, r.web.Serve)
		if err := r.ha.Start(ctx); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		log.Info("ResourceManager is ready to take its turn", "id", r.settings.HA.ID, "admin", admin.Addr(), "web", web.Addr())
		return r, nil
	}
	if r.ha != nil {
		err = r.ha.Start(ctx)
	} else {
		err = r.beginTerm(ctx, st)
	}
	if err != nil {
		closeAll(ports)
		return nil, err
	}
	r.serve(&r.serving, admin, r.admin.Serve)
	r.serve(&r.serving, web, r.web.Serve)
	a := r.Addresses()
	log.Info("ResourceManager is ready", "client", a.Client, "scheduler", a.Scheduler, "tracker", a.Tracker, "admin", a.Admin, "web", a.Web)
	return r, nil
}

// configure makes a daemon that serves nothing yet.
func configure(conf *siteconf.Conf, log hclog.Logger) (*ResourceManager, error) {
	s, err := settings.Read(conf)
	if err != nil {
		return nil, err
	}
	for _, warning := range append(settings.Warnings(conf), security.Warnings(conf)...) {
		log.Warn(warning)
	}
	r := &ResourceManager{conf: conf, settings: s, log: log}
	if r.login, err = security.AsResourceManager(conf, s.Client.Host, log); err != nil {
		return nil, err
	}
	if r.topology, err = racks.New(conf, log); err != nil {
		return nil, err
	}
	if r.site, err = reload.Load(conf, s.Cluster.Scheduler.Types, r.login, r.recordPoll, log); err != nil {
		return nil, err
	}
	if err := r.prepareObservers(); err != nil {
		return nil, err
	}
	if err := r.secureWeb(); err != nil {
		return nil, err
	}
	r.admin = adminrpc.NewServer(r.serverOptions("admin"), r.activeCluster, r.site)
	r.web = &http.Server{
		Handler:           r.monitored(http.HandlerFunc(r.serveHTTP)),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	return r, r.prepareStandby()
}

func (r *ResourceManager) serverOptions(name string) rpc.ServerOptions {
	return r.observed(name, r.login.Server(rpc.ServerOptions{Logger: r.log.Named(name), Authorize: r.site.Authorize, Permit: r.site.Services.Permit}))
}

func (r *ResourceManager) activeCluster() (*cluster.Cluster, error) {
	if t := r.activeTerm(); t != nil {
		return t.cluster, nil
	}
	return nil, r.notActive()
}

func (r *ResourceManager) serveHTTP(w http.ResponseWriter, request *http.Request) {
	if t := r.activeTerm(); t != nil {
		t.web.ServeHTTP(w, request)
		return
	}
	r.standby.ServeHTTP(w, request)
}

// serve serves a port in the background, until its server is closed.
func (r *ResourceManager) serve(tasks *sync.WaitGroup, listener net.Listener, serve func(net.Listener) error) {
	tasks.Go(func() {
		if err := serve(listener); err != nil && !errors.Is(err, http.ErrServerClosed) {
			r.log.Error("a port is no longer served", "address", listener.Addr(), "cause", err)
		}
	})
}

// Addresses returns where the daemon listens. One of an HA pair has only Admin and Web
// until it has first been active.
func (r *ResourceManager) Addresses() Addresses {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.addresses
}

// Close stops the daemon and waits for its goroutines. It leaves containers
// running, for the next ResourceManager to take over. It may be called more
// than once.
func (r *ResourceManager) Close() error {
	if r.ha != nil {
		r.ha.Close()
	}
	err := r.web.Close()
	r.admin.Close()
	r.serving.Wait()
	return errors.Join(err, r.endTerm())
}
