package renewer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The pause after a failure doubles from the first to the longest.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
	// cancelTries ends after about two minutes. The token lapses by itself anyway.
	cancelTries = 10
)

// watched is a token that is being kept alive.
type watched struct {
	RenewalInfo
	token   *yarnpb.Token
	service Service
	// app is the first that held it, and cancel is what that one asked for.
	app    yarnid.App
	cancel bool
	// verified brings the expiry that a submission's renewal has won.
	verified chan time.Time
	// released is closed when the last holder has gone.
	released chan struct{}

	// The renewer's mutex guards these two until then.
	holders     int
	cancelAtEnd bool
}

func (w *watched) identity() identity {
	return identity{w.token.GetKind(), string(w.token.GetIdentifier()), string(w.token.GetPassword())}
}

// failure begins as Hadoop's message does. It has no class, since a stock client
// would try again after some of a NameNode's.
func (w *watched) failure(cause error) error {
	return fmt.Errorf("Failed to renew token: Kind: %s, Service: %.200q: %v", w.token.GetKind(), w.token.GetService(), cause) //nolint:staticcheck,errorlint // See above.
}

func nextPause(last time.Duration) time.Duration { return min(max(2*last, firstPause), longestPause) }

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// verify renews a token for a submission. It waits out a failover of the service,
// but takes its no for an answer.
func (r *Renewer) verify(ctx context.Context, w *watched) error {
	for pause := firstPause; ; pause = min(nextPause(pause), r.opts.Timeout/10) {
		expires, err := w.service.Renew(ctx, w.token)
		if err == nil {
			select {
			case w.verified <- expires:
			default:
			}
			return nil
		}
		if errors.Is(err, rpc.InvalidToken) || errors.Is(err, rpc.AccessControl) || !sleep(ctx, pause) {
			return w.failure(err)
		}
	}
}

// watch is a token's goroutine.
func (r *Renewer) watch(w *watched, resumed bool) {
	select {
	case <-r.started:
	case <-r.running.Done():
		return
	}
	log := r.opts.Log.With("kind", w.token.GetKind(), "service", fmt.Sprintf("%.200s", w.token.GetService()), "app", w.app)
	valid := r.keepAlive(w, resumed, log)
	select {
	case <-w.released:
	case <-r.running.Done():
		return
	}
	if !w.cancelAtEnd {
		return
	}
	if valid {
		r.cancel(w, log)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tokens, w.identity())
}

// keepAlive renews a token for as long as that is wanted and possible. It returns
// false if the token is known to be invalid.
func (r *Renewer) keepAlive(w *watched, resumed bool, log hclog.Logger) bool {
	var due <-chan time.Time
	if resumed {
		due = time.After(0)
	}
	var expires time.Time
	var pause time.Duration
	for {
		select {
		case <-r.running.Done():
			return true
		case <-w.released:
			return true
		case expires = <-w.verified:
		case <-due:
			renewed, err := r.renew(w)
			if errors.Is(err, rpc.InvalidToken) {
				log.Error("a token can no longer be renewed, so its application cannot use it", "cause", err)
				return false
			} else if err != nil {
				if pause == 0 && r.running.Err() == nil {
					log.Warn("cannot renew a token, and will keep trying", "expires", expires, "cause", err)
				}
				pause = nextPause(pause)
				due = time.After(min(pause, halfway(expires)))
				continue
			}
			expires, pause = renewed, 0
			log.Info("renewed a token", "expires", expires)
		}
		if !expires.Before(w.End) {
			log.Warn("a token has been renewed up to its maximum lifetime, and stops working then", "end", w.End)
			return true
		}
		due = time.After(halfway(expires))
	}
}

// halfway leaves as much time for retries as has passed. A time in the past may
// only show that the service's clock is behind ours.
func halfway(expires time.Time) time.Duration {
	if left := time.Until(expires); left > 0 {
		return max(left/2, firstPause)
	}
	return longestPause
}

// call waits for its turn, and bounds the call's time.
func (r *Renewer) call(do func(context.Context) error) error {
	select {
	case r.calls <- struct{}{}:
		defer func() { <-r.calls }()
	case <-r.running.Done():
		return r.running.Err()
	}
	ctx, cancel := context.WithTimeout(r.running, r.opts.Timeout)
	defer cancel()
	return do(ctx)
}

func (r *Renewer) renew(w *watched) (expires time.Time, err error) {
	err = r.call(func(ctx context.Context) (err error) {
		expires, err = w.service.Renew(ctx, w.token)
		return err
	})
	return expires, err
}

func (r *Renewer) cancel(w *watched, log hclog.Logger) {
	var pause time.Duration
	for try := 1; ; try++ {
		err := r.opts.Flush()
		if err == nil {
			err = r.call(func(ctx context.Context) error { return w.service.Cancel(ctx, w.token) })
		}
		pause = nextPause(pause)
		switch {
		case err == nil:
			log.Info("cancelled a token")
			return
		case errors.Is(err, rpc.InvalidToken):
			log.Debug("a token was invalid already", "cause", err)
			return
		case try == cancelTries || !sleep(r.running, pause):
			log.Warn("a token is not cancelled, and stays valid until it expires", "cause", err)
			return
		}
	}
}
