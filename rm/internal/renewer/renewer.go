// Package renewer keeps applications' delegation tokens alive while they run,
// and cancels them afterwards.
//
// An application takes a [Lease] on the tokens in its credentials. Applications
// may share a token, as a workflow's jobs do. Each token has one goroutine, from
// its first lease to the end of its last.
package renewer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnconv"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Service renews and cancels tokens of one kind. A refusal that will never change
// is an rpc.InvalidToken.
type Service interface {
	// Inspect reads a token without calling anyone.
	Inspect(*yarnpb.Token) (Terms, error)
	// Renew returns when the token now lapses.
	Renew(context.Context, *yarnpb.Token) (time.Time, error)
	Cancel(context.Context, *yarnpb.Token) error
}

// Terms are what a token says about its renewal.
type Terms struct {
	// Renewer is empty if the token is not meant to be renewed.
	Renewer string
	// End is when it ends, however often it is renewed.
	End time.Time
}

// ErrForeign is Inspect's answer for a token that is another's to look after.
var ErrForeign = errors.New("it was issued elsewhere")

// Settings are the site's.
type Settings struct {
	// Timeout bounds the renewals of one submission, and each later call.
	Timeout time.Duration
	// AlwaysCancel overrides an application's wish to have its tokens left valid.
	AlwaysCancel bool
}

// Options connect a Renewer to the world.
type Options struct {
	Settings
	// Services is keyed by the kind of token.
	Services map[string]Service
	// Flush returns once the ends of applications are stored. A token must not be
	// cancelled while a restart could still bring its application back.
	Flush func() error
	Log   hclog.Logger
}

// maxCalls bounds the calls made in the background, of which a restart has one
// for every token.
const maxCalls = 32

// Renewer is safe for concurrent use.
type Renewer struct {
	opts    Options
	running context.Context
	stop    context.CancelFunc
	started chan struct{}
	calls   chan struct{}
	tasks   sync.WaitGroup

	// mu is never held during a call.
	mu     sync.Mutex
	tokens map[identity]*watched
}

// identity includes the password, so that nobody gets a say over a token by
// knowing only its identifier.
type identity struct{ kind, identifier, password string }

// New returns a renewer that makes no call in the background until Start.
func New(opts Options) *Renewer {
	r := &Renewer{opts: opts, started: make(chan struct{}), calls: make(chan struct{}, maxCalls), tokens: map[identity]*watched{}}
	r.running, r.stop = context.WithCancel(context.Background())
	return r
}

// Start is called once, when every recovered application has its lease.
func (r *Renewer) Start() { close(r.started) }

// Close interrupts every call and cancels nothing: the next ResourceManager
// takes the tokens over.
func (r *Renewer) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.tasks.Wait()
}

// Lease is an application's hold on its tokens.
type Lease struct {
	renewer *Renewer
	tokens  []*watched
}

// Admit renews a submission's tokens and returns a lease on them, or an error if
// one of them cannot be renewed.
func (r *Renewer) Admit(submission *yarnpb.ApplicationSubmissionContext) (*Lease, error) {
	lease, err := r.lease(submission, false)
	ctx, cancel := context.WithTimeout(r.running, r.opts.Timeout)
	defer cancel()
	for i := 0; err == nil && i < len(lease.tokens); i++ {
		err = r.verify(ctx, lease.tokens[i])
	}
	if err == nil {
		return lease, nil
	}
	lease.Drop()
	if r.running.Err() != nil {
		return nil, rpc.Standby.Errorf("this ResourceManager is no longer active")
	}
	return nil, err
}

// Resume returns a lease for an application that was admitted before a restart.
// It does not wait for any call.
func (r *Renewer) Resume(submission *yarnpb.ApplicationSubmissionContext) *Lease {
	lease, err := r.lease(submission, true)
	if err != nil {
		r.opts.Log.Warn("a recovered application's token is not renewed", "app", yarnconv.App(submission.GetApplicationId()), "cause", err)
	}
	return lease
}

// lease takes hold of the tokens that can be read, even if others cannot.
func (r *Renewer) lease(submission *yarnpb.ApplicationSubmissionContext, resumed bool) (*Lease, error) {
	lease, app := &Lease{renewer: r}, yarnconv.App(submission.GetApplicationId())
	held, err := credentials.Parse(submission.GetAmContainerSpec().GetTokens())
	if err != nil {
		return lease, err
	}
	var errs []error
	passedOver := map[string]bool{}
	for _, alias := range slices.Sorted(maps.Keys(held.Tokens)) {
		w := &watched{token: held.Tokens[alias], app: app, cancel: submission.GetCancelTokensWhenComplete() || r.opts.AlwaysCancel}
		switch err := r.inspect(w); {
		case errors.Is(err, ErrForeign):
			passedOver[w.token.GetKind()] = true
		case err != nil:
			errs = append(errs, w.failure(err))
		case w.Renewer != "":
			errs = append(errs, lease.hold(w, resumed))
		}
	}
	maps.DeleteFunc(passedOver, func(kind string, _ bool) bool { return slices.Contains(neverRenewed, kind) })
	if len(passedOver) > 0 {
		r.opts.Log.Warn("tokens of these kinds are not renewed or cancelled, so they stop working when they first expire",
			"app", app, "kinds", fmt.Sprintf("%.60q", slices.Sorted(maps.Keys(passedOver))[:min(len(passedOver), 10)]))
	}
	return lease, errors.Join(errs...)
}

// neverRenewed are kinds that Hadoop does not renew either.
var neverRenewed = []string{"YARN_AM_RM_TOKEN", "YARN_CLIENT_TOKEN", "HBASE_AUTH_TOKEN", "HIVE_DELEGATION_TOKEN"}

func (r *Renewer) inspect(w *watched) (err error) {
	if w.service = r.opts.Services[w.token.GetKind()]; w.service == nil {
		return ErrForeign
	}
	w.Terms, err = w.service.Inspect(w.token)
	return err
}

// hold joins those who share the token. As in Hadoop, the first of them has
// decided whether it is cancelled in the end.
func (l *Lease) hold(w *watched, resumed bool) error {
	r := l.renewer
	r.mu.Lock()
	defer r.mu.Unlock()
	switch shared := r.tokens[w.identity()]; {
	case r.running.Err() != nil:
		return r.running.Err()
	case shared != nil && shared.holders == 0:
		return w.failure(errors.New("it is being cancelled, since the last application that used it has ended"))
	case shared != nil:
		w = shared
	default:
		w.verified, w.released = make(chan time.Time, 1), make(chan struct{})
		r.tokens[w.identity()] = w
		r.tasks.Go(func() { r.watch(w, resumed) })
	}
	w.holders++
	l.tokens = append(l.tokens, w)
	return nil
}

// Release ends the lease of an application that is over. It does not block.
func (l *Lease) Release() { l.end(true) }

// Drop ends the lease of a submission that was refused, which cancels nothing.
func (l *Lease) Drop() { l.end(false) }

func (l *Lease) end(used bool) {
	r := l.renewer
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range l.tokens {
		w.doomed = w.doomed || used && w.cancel
		if w.holders--; w.holders > 0 {
			continue
		}
		if close(w.released); !w.doomed {
			delete(r.tokens, w.identity())
		}
	}
	l.tokens = nil
}
