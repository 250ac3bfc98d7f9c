// Package inflight bounds the memory that the calls on one port take while they
// are read and served.
package inflight

import (
	"errors"
	"fmt"
	"sync"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

const (
	// Free is the size up to which a call is not counted, and so never refused. That
	// covers an ordinary heartbeat, a kill and an administrator's command.
	Free = 16 << 10
	// shares is how many holders it takes to use the total up.
	shares = 4
)

// The kinds of refusal.
var (
	// ErrBusy passes as other calls end.
	ErrBusy = errors.New("too many bytes are in flight")
	// ErrTooLarge does not.
	ErrTooLarge = errors.New("the request is too large")
)

// Budget is one port's. It is safe for concurrent use.
type Budget struct {
	total, largest int
	largestKey     string

	mu   sync.Mutex
	used int
	held map[string]int
}

// New returns a Budget of so many bytes. One call may take half of a share, since
// one that is signed or encrypted is held twice.
func New(total int) *Budget {
	return &Budget{total: total, largest: total / shares / 2, largestKey: keys.BytesInFlight.Name(), held: map[string]int{}}
}

// LimitCalls lowers the size of the largest call to what a key allows. It must come
// before any Take.
func (b *Budget) LimitCalls(bytes int, key string) {
	if bytes < b.largest {
		b.largest, b.largestKey = bytes, key
	}
}

// Take counts a call of more than Free bytes against its holder, such as a user,
// until giveBack is called. It never waits.
func (b *Budget) Take(holder string, bytes int) (giveBack func(), err error) {
	if bytes > b.largest {
		return nil, fmt.Errorf("%w: it has %d bytes, and this port takes %d; see %s", ErrTooLarge, bytes, b.largest, b.largestKey)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch share := b.total / shares; {
	case b.held[holder]+bytes > share:
		return nil, fmt.Errorf("%w: the calls of %s take %d, this one has %d, and %s allows one caller %d; try again", ErrBusy, holder, b.held[holder], bytes, keys.BytesInFlight.Name(), share)
	case b.used+bytes > b.total:
		return nil, fmt.Errorf("%w: this port's calls take %d, this one has %d, and %s allows %d; try again", ErrBusy, b.used, bytes, keys.BytesInFlight.Name(), b.total)
	}
	b.count(holder, bytes)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count(holder, -bytes)
	}, nil
}

func (b *Budget) count(holder string, bytes int) {
	b.used += bytes
	if b.held[holder] += bytes; b.held[holder] == 0 {
		delete(b.held, holder)
	}
}
