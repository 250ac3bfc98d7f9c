package play

import (
	"context"
	"sync"
	"time"
)

// pacer makes a player's heartbeats, one at a time.
type pacer struct {
	turn   sync.Mutex // held during each call to the ResourceManager
	paused bool
	wake   chan struct{}
}

func newPacer() *pacer { return &pacer{wake: make(chan struct{}, 1)} }

// Pause stops the player's own heartbeats. None is under way once it returns.
func (p *pacer) Pause() { p.setPaused(true) }

// Resume undoes Pause.
func (p *pacer) Resume() {
	p.setPaused(false)
	p.hurry()
}

func (p *pacer) setPaused(paused bool) {
	p.turn.Lock()
	defer p.turn.Unlock()
	p.paused = paused
}

// hurry brings the next heartbeat forward.
func (p *pacer) hurry() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// run calls beat, with the turn held, until ctx ends. Beat returns the time to
// the next call.
func (p *pacer) run(ctx context.Context, beat func() time.Duration) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-p.wake:
		case <-ctx.Done():
			return
		}
		p.turn.Lock()
		if !p.paused {
			timer.Reset(beat())
		}
		p.turn.Unlock()
	}
}
