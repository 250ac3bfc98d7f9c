package rpc

import (
	"context"
	"sync"
	"time"
)

// A connection earns time as it passes and spends it on calls, so that one
// client which floods the server cannot take more than a small part of a core.
// No stock client comes near these limits.
const (
	costPerCall = 200 * time.Microsecond // 5,000 calls a second
	costPerByte = 50 * time.Nanosecond   // 20 MB a second, requests and replies together
	// maxCredit is what a connection may save up, and spend at once.
	maxCredit = 250 * time.Millisecond
)

// pace is the account of one connection.
type pace struct {
	mu sync.Mutex
	// paidAt is when the calls so far will have been paid for.
	paidAt time.Time
}

// charge books a call that has been answered.
func (p *pace) charge(now time.Time, bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if earliest := now.Add(-maxCredit); p.paidAt.Before(earliest) {
		p.paidAt = earliest
	}
	p.paidAt = p.paidAt.Add(costPerCall + time.Duration(bytes)*costPerByte)
}

// debt is how long the next call has to wait.
func (p *pace) debt(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paidAt.Before(now) {
		return 0
	}
	return p.paidAt.Sub(now)
}

// wait returns once the connection owes nothing, or has ended.
func (p *pace) wait(ctx context.Context) {
	if debt := p.debt(time.Now()); debt > 0 {
		select {
		case <-time.After(debt):
		case <-ctx.Done():
		}
	}
}
