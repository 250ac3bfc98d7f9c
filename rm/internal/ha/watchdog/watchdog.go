// Package watchdog notices when the scheduler stops answering.
package watchdog

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// checks is how many parts the limit is counted in. Counting them, and not
// reading a clock, keeps a pause of the whole process from looking like a stall.
const checks = 10

// Watchdog is safe for concurrent use, with one Run at a time.
type Watchdog struct {
	// Limit is how long an answer may take.
	Limit time.Duration

	stall atomic.Pointer[error]
}

// Err is not nil while an answer is overdue.
func (w *Watchdog) Err() error {
	if err := w.stall.Load(); err != nil {
		return *err
	}
	return nil
}

// Run calls ping now and then, and onStall once for each stall. It returns once
// ctx has ended and ping has returned.
func (w *Watchdog) Run(ctx context.Context, ping func(), onStall func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.Limit / checks):
		}
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			ping()
		}()
		w.await(answered, onStall)
	}
}

func (w *Watchdog) await(answered <-chan struct{}, onStall func(error)) {
	for range checks {
		select {
		case <-answered:
			return
		case <-time.After(w.Limit / checks):
		}
	}
	err := fmt.Errorf("its scheduler has not answered for %s", w.Limit)
	w.stall.Store(&err)
	onStall(err)
	<-answered
	w.stall.Store(nil)
}
