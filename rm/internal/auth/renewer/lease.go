package renewer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Lease is an application's hold on its tokens.
type Lease struct {
	renewer *Renewer
	tokens  []*watched
}

// maxTokens bounds the goroutines that one submission can start. A real job has a
// token for each file system that it uses.
const maxTokens = 1000

// Admit renews a submission's tokens and returns a lease on them, or an error if
// one of them cannot be renewed.
func (r *Renewer) Admit(submission *yarnpb.ApplicationSubmissionContext) (model.Lease, error) {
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
func (r *Renewer) Resume(submission *yarnpb.ApplicationSubmissionContext) model.Lease {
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
	var errs []error // One for each token that is ours to renew.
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
		if len(errs) > maxTokens {
			return lease, fmt.Errorf("the credentials hold more than %d tokens to renew", maxTokens)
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
	w.RenewalInfo, err = w.service.Inspect(w.token)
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
func (l *Lease) Release() {
	r := l.renewer
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.started:
		l.end(true)
	default:
		r.early = append(r.early, l)
	}
}

// Drop ends the lease of a submission that was refused, which cancels nothing.
func (l *Lease) Drop() {
	l.renewer.mu.Lock()
	defer l.renewer.mu.Unlock()
	l.end(false)
}

func (l *Lease) end(used bool) {
	for _, w := range l.tokens {
		w.cancelAtEnd = w.cancelAtEnd || used && w.cancel
		if w.holders--; w.holders > 0 {
			continue
		}
		if close(w.released); !w.cancelAtEnd {
			delete(l.renewer.tokens, w.identity())
		}
	}
	l.tokens = nil
}
