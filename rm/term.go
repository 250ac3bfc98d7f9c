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
	ports, err := listen(ctx, s.Client, s.Scheduler, s.Tracker)
	if err != nil {
		return errors.Join(err, st.Close())
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	t := &term{store: st, stop: stop}
	if err := r.restore(running, t); err != nil {
		stop()
		t.secure.close()
		closeAll(ports)
		return errors.Join(err, st.Close())
	}
	r.mu.Lock()
	if r.addresses.Client == "" {
		a := &r.addresses
		a.Client, a.Scheduler, a.Tracker = ports[0].Addr().String(), ports[1].Addr().String(), ports[2].Addr().String()
		// Later terms come back on the same ports, even if these were chosen freely.
		s.Client.Listen, s.Scheduler.Listen, s.Tracker.Listen = a.Client, a.Scheduler, a.Tracker
	}
	r.mu.Unlock()
	t.servers = []*rpc.Server{
		t.clientServer(r.termOptions("client")),
		amrpc.NewServer(r.termOptions("scheduler"), t.cluster, t.issuer),
		trackerrpc.NewServer(r.termOptions("tracker"), trackerrpc.Options{
			Settings: s.Nodes, Cluster: t.cluster, Issuer: t.issuer, Rack: r.topology.Resolve, Capacity: r.site.NodeCapacity,
		}),
	}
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
func (r *ResourceManager) restore(running context.Context, t *term) error {
	s := r.settings
	initial, err := r.site.Initial()
	if err != nil {
		return err
	}
	recovered, err := store.Recover(t.store, s.Cluster.Scheduler.Types, r.log)
	if err != nil {
		return err
	}
	current := s.Cluster
	current.Scheduler.MaxAllocation, current.Policy = initial.MaxAllocation, initial.Policy
	t.cluster, err = cluster.New(cluster.Options{
		Settings:       current,
		Queues:         initial.Queues,
		Hosts:          initial.Hosts,
		Store:          t.store,
		Recovered:      recovered,
		ReadSubmission: requests.Submission,
		WebURL:         r.webURL,
		ProxyURL:       proxyURL(webport.Scheme(r.conf), s.Proxy, r.webURL),
		Now:            time.Now,
		TickInterval:   time.Second,
		Groups:         r.site.Groups,
		Launch:         func(am model.Issued) { t.launcher.Launch(running, &am) },
		Renewer:        r.restoreDelegation(t, &recovered.Delegation),
		Log:            r.log,
	})
	if err != nil {
		return err
	}
	if t.issuer, err = tokens.New(s.Tokens, t.cluster, recovered.AMRMKeys); err != nil {
		return err
	}
	t.launcher = launcher.New(t.issuer, t.cluster, s.LaunchTimeout)
	t.launcher.Login = r.login
	t.web, err = web.New(t.cluster, r.conf, r.gate, t.secure.manager, r.electionStatus, r.log.Named("web"))
	return err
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
	_ = t.cluster.Flush()
	t.launcher.Wait()
	return t.store.Close()
}
