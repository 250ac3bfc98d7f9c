// Package play plays NodeManagers, ApplicationMasters, clients and an
// administrator against any ResourceManager, over real RPC on loopback. No
// container runs a process, so a scenario takes as long as its heartbeats.
//
//	stage := play.New(play.Options{Client: ..., Scheduler: ..., Tracker: ..., Admin: ...})
//	defer stage.Close()
//	node, err := stage.AddNode(ctx, play.NodeSpec{Capacity: resource.Of(8192, 8)})
//	app, err := stage.Start(ctx, play.AppSpec{Queue: "a"})
//	app.Ask(play.Ask{Size: resource.Of(1024, 1), Count: 4})
//	// ... until len(app.State().Running) == 4
//
// Nodes and AMs heartbeat by themselves, and behave well: they verify
// tokens, start what is granted, obey orders to kill and ask again for what was
// taken from them. They register again after a restart of the ResourceManager.
// A scenario can pause either and drive it call by call. All
// methods may be called in parallel.
package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
)

// Options says where the ResourceManager is and how to talk to it.
type Options struct {
	// The ResourceManager's four RPC addresses, as host:port.
	Client, Scheduler, Tracker, Admin string
	// User is whom clients, nodes and the administrator act as. Default "player".
	User string
	// Types are the cluster's resource types. Default memory and vcores.
	Types resource.Types
	// AMInterval is the time between an AM's calls. Default 50 ms. Nodes
	// keep the interval that the ResourceManager tells them.
	AMInterval time.Duration
}

// Stage owns the players of one scenario.
type Stage struct {
	// Client and Admin act as Options.User.
	Client yarn.ApplicationClient
	Admin  yarn.AdminClient

	options Options
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	clients map[string]yarn.ApplicationClient
	apps    map[yarnid.App]*App
	nodes   []*Node
	hosts   int
	faults  []error
}

// New returns an empty stage.
func New(options Options) *Stage {
	options.User = cmp.Or(options.User, "player")
	options.AMInterval = cmp.Or(options.AMInterval, 50*time.Millisecond)
	if options.Types == nil {
		options.Types = resource.Standard()
	}
	s := &Stage{options: options, clients: map[string]yarn.ApplicationClient{}, apps: map[yarnid.App]*App{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.Client = s.ClientAs(options.User)
	s.Admin.Client = rpc.NewClient(options.Admin, rpc.ClientOptions{User: options.User})
	return s
}

// ClientAs returns a client that acts as another user. The stage closes it.
func (s *Stage) ClientAs(user string) yarn.ApplicationClient {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.clients[user]; !ok {
		s.clients[user] = yarn.ApplicationClient{Client: rpc.NewClient(s.options.Client, rpc.ClientOptions{User: user})}
	}
	return s.clients[user]
}

// Err returns what the players have seen the ResourceManager do wrong, such as
// issue a bad token, or grant or complete one container twice.
func (s *Stage) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.faults...)
}

func (s *Stage) fault(format string, args ...any) {
	const limit = 20
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.faults) < limit {
		s.faults = append(s.faults, fmt.Errorf(format, args...))
	}
}

// Close stops every player where it stands, telling the ResourceManager
// nothing. Call it after all other calls have returned.
func (s *Stage) Close() {
	s.stop()
	for _, node := range s.nodes {
		node.Crash()
	}
	s.running.Wait()
	for _, app := range s.apps {
		app.disconnect()
	}
	for _, client := range s.clients {
		client.Close()
	}
	s.Admin.Close()
}

// poll repeats a check until it is done, fails, or ctx ends.
func (s *Stage) poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-time.After(s.options.AMInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*rpc.Error](err)
	return refused
}
