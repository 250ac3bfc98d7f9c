package kerberos

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"
)

// maxRemembered allows some 3,000 log-ins a second at the usual clock skew.
const maxRemembered = 2_000_000

// replayCache remembers each authenticator for at least its life, in two
// generations, so that forgetting costs nothing.
type replayCache struct {
	life  time.Duration
	limit int

	mu         sync.Mutex
	young, old map[[16]byte]struct{}
	since      time.Time
}

func (r *replayCache) add(authenticator []byte, now time.Time) error {
	sum := sha256.Sum256(authenticator)
	key := [16]byte(sum[:])
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.since) > r.life {
		r.young, r.old, r.since = map[[16]byte]struct{}{}, r.young, now
	}
	_, inYoung := r.young[key]
	if _, inOld := r.old[key]; inYoung || inOld {
		return errors.New("the request is a replay")
	}
	if len(r.young) >= r.limit {
		return fmt.Errorf("more than %d have been presented within %s", r.limit, r.life)
	}
	r.young[key] = struct{}{}
	return nil
}
