package rm

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/rm/internal/auth/tokens"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/amrpc"
	"github.com/fairisle/fairisle/rm/internal/rpc/launcher"
	"github.com/fairisle/fairisle/rm/internal/rpc/requests"
	"github.com/fairisle/fairisle/rm/internal/rpc/trackerrpc"
	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/web"
)

// term is one spell of being active: a cluster recovered from a store, and the
// services around it. Nothing of it outlives it.
type term struct {
	store    store.Store
	cluster  *cluster.Cluster
	issuer   *tokens.Issuer
	launcher *launcher.Launcher
	secure   secureParts
	web      *web.Handler
	servers  []*rpc.Server

	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// beginTerm makes the daemon active. It takes over the store, which is closed
// when the term ends or if it cannot begin. Calls of beginTerm and endTerm must
// take turns.
func (r *ResourceManager) beginTerm(ctx context.Context, st store.Store) error {
	s := r.settings
	ports, err := listen(ctx, r.termEndpoints()...)
	if err != nil {
		return errors.Join(err, st.Close())
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	t, err := r.restore(running, stop, st)
	if err != nil {
		stop()
		closeAll(ports)
		return errors.Join(err, st.Close())
	}
	r.mu.Lock()
	if r.addresses.Client == "" {
		a := &r.addresses
		a.Client, a.Scheduler, a.Tracker = ports[0].Addr().String(), ports[1].Addr().String(), ports[2].Addr().String()
	}
	r.mu.Unlock()
	for i, server := range t.servers {
		r.serve(&t.tasks, ports[i], server.Serve)
	}
	t.tasks.Go(func() { t.cluster.Run(running) })
	t.tasks.Go(func() { r.watchdog.Run(running, t.cluster.Ping) })
	t.tasks.Go(func() { t.issuer.Run(running) })
	t.tasks.Go(func() { trackerrpc.CorrectRacks(running, t.cluster, r.topology) })
	t.tasks.Go(func() { t.secure.run(running) })
	if s.PollInterval > 0 {
		t.tasks.Go(func() { r.site.Watch(running, t.cluster, s.PollInterval) })
	}
	r.term.Store(t)
	return nil
}

// restore makes a term's parts from its store, and starts none of them.
func (r *ResourceManager) restore(running context.Context, stop context.CancelFunc, st store.Store) (_ *term, err error) {
	s := r.settings
	initial, err := r.site.Initial()
	if err != nil {
		return nil, err
	}
	recovered, err := store.Recover(st, s.Cluster.Scheduler.Types, r.log)
	if err != nil {
		return nil, err
	}
	current := s.Cluster
	current.Scheduler.MaxAllocation, current.Policy = initial.MaxAllocation, initial.Policy
	// The cluster needs the renewer in order to recover, and the launcher only once a node
	// has registered. Both need the cluster in turn.
	var secure secureParts
	var amLauncher *launcher.Launcher
	defer func() {
		if err != nil {
			secure.close()
		}
	}()
	c, err := cluster.New(cluster.Options{
		Settings:       current,
		Queues:         initial.Queues,
		Hosts:          initial.Hosts,
		Store:          st,
		Recovered:      recovered,
		ReadSubmission: requests.Submission,
		WebURL:         r.webURL,
		ProxyURL:       proxyURL(webport.Scheme(r.conf), s.Proxy, r.webURL),
		Now:            time.Now,
		TickInterval:   time.Second,
		Groups:         r.site.Groups,
		Launch:         func(am model.Issued) { amLauncher.Launch(running, &am) },
		NewRenewer: func(journal *cluster.Journal) model.Renewer {
			if !r.login.Secure() {
				return nil
			}
			secure = r.restoreDelegation(journal, &recovered.Delegation)
			return secure.renewer
		},
		Log: r.log,
	})
	if err != nil {
		return nil, err
	}
	issuer, err := tokens.New(s.Tokens, c, recovered.AMRMKeys)
	if err != nil {
		return nil, err
	}
	amLauncher = launcher.New(issuer, c.AMs(), r.login, s.LaunchTimeout)
	handler, err := web.New(c, r.webConf(), r.gate, secure.manager, r.electionStatus, r.log.Named("web"))
	if err != nil {
		return nil, err
	}
	servers := []*rpc.Server{
		secure.clientServer(r.termOptions("client"), c, issuer),
		amrpc.NewServer(r.termOptions("scheduler"), c, issuer),
		trackerrpc.NewServer(r.termOptions("tracker"), trackerrpc.Options{
			Settings: s.Nodes, Cluster: c, Issuer: issuer, Rack: r.topology.Resolve, Capacity: r.site.NodeCapacity,
		}),
	}
	return &term{store: st, cluster: c, issuer: issuer, launcher: amLauncher, secure: secure, web: handler, servers: servers, stop: stop}, nil
}

// termEndpoints are the client, scheduler and tracker ports. Later terms come back on
// the first one's ports, even if those were chosen freely.
func (r *ResourceManager) termEndpoints() []settings.Endpoint {
	client, scheduler, tracker := r.settings.Client, r.settings.Scheduler, r.settings.Tracker
	if a := r.Addresses(); a.Client != "" {
		client.Listen, scheduler.Listen, tracker.Listen = a.Client, a.Scheduler, a.Tracker
	}
	return []settings.Endpoint{client, scheduler, tracker}
}

// endTerm stops the active services, if they run, and closes their store.
func (r *ResourceManager) endTerm() error {
	t := r.term.Swap(nil)
	if t == nil {
		return nil
	}
	t.secure.close()
	for _, server := range t.servers {
		server.Close()
	}
	t.stop()
	t.tasks.Wait()
	// What is left was acknowledged to nobody, so a failure here loses nothing.
	_ = t.cluster.Journal().Flush()
	t.launcher.Wait()
	return t.store.Close()
}
