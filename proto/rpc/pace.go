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
	costPerByte = 50 * time.Nanosecond   // 20 MB a second
	// A reply that is built as a message takes far more work than its bytes.
	costPerBuiltByte = 5 * costPerByte
	// maxCredit is what a connection may save up, and spend at once.
	maxCredit = 250 * time.Millisecond
)

func costOf(request, reply int, inline bool) time.Duration {
	if inline {
		return costPerCall + time.Duration(request+reply)*costPerByte
	}
	return costPerCall + time.Duration(request)*costPerByte + time.Duration(reply)*costPerBuiltByte
}

// pace is the account of one connection. A call pays in advance what the last one
// cost, so that dear calls begin one at a time rather than all together.
type pace struct {
	mu sync.Mutex
	// paidAt is when the calls so far will have been paid for.
	paidAt   time.Time
	lastCost time.Duration
}

// book returns what a call has paid in advance, and how long it has to wait.
func (p *pace) book(now time.Time) (advance, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if earliest := now.Add(-maxCredit); p.paidAt.Before(earliest) {
		p.paidAt = earliest
	}
	wait = max(p.paidAt.Sub(now), 0)
	p.paidAt = p.paidAt.Add(p.lastCost)
	return p.lastCost, wait
}

// settle replaces a call's advance by its cost.
func (p *pace) settle(advance, cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paidAt, p.lastCost = p.paidAt.Add(cost-advance), cost
}

// admit returns once a call may begin, or its connection has ended.
func (p *pace) admit(ctx context.Context) (advance time.Duration) {
	advance, wait := p.book(time.Now())
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return advance
}
