// Package delegation keeps the ResourceManager's delegation tokens, with which a
// job that has no Kerberos ticket calls the ResourceManager as its user.
//
// A token lapses unless its renewer renews it within each interval, and ends for
// good at its maximum age. The rules on who may do what are those of Hadoop's
// AbstractDelegationTokenSecretManager. Nothing is answered before it is stored.
package delegation

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// Settings are the site's.
type Settings struct {
	// KeyInterval is how long one key signs new tokens.
	KeyInterval time.Duration
	// RenewInterval is how long a token lasts unless it is renewed, and
	// MaxLifetime how long it can last at all.
	RenewInterval, MaxLifetime time.Duration
	// PerUser bounds the tokens that one user owns.
	PerUser int
}

// Journal is the way to the store.
type Journal interface {
	// Keep notes changes, in order and without waiting.
	Keep(...store.Record)
	// Flush returns once they are durable. After an error they are tried again.
	Flush() error
}

// Login is the daemon's own identity.
type Login interface {
	Principal() string
	ShortName(principal string) (string, error)
}

// Options connect a Manager to the world.
type Options struct {
	Settings
	Journal Journal
	Login   Login
	Now     func() time.Time
	Log     hclog.Logger
}

// Manager is safe for concurrent use. A nil one refuses callers without Kerberos
// as any other does.
type Manager struct {
	opts Options

	// mu is held while a change is noted, and never while it is written.
	mu     sync.Mutex
	keys   map[int32]store.DelegationKey
	newest store.DelegationKey
	tokens map[int32]*store.DelegationToken
	// owned counts tokens by their owners.
	owned    map[string]int
	sequence int32
}

// New returns a manager of the stored tokens.
func New(opts Options, stored *store.Delegation) *Manager {
	m := &Manager{
		opts: opts, sequence: stored.Sequence,
		keys: map[int32]store.DelegationKey{}, tokens: map[int32]*store.DelegationToken{}, owned: map[string]int{},
	}
	for _, key := range stored.Keys {
		if m.keys[key.ID] = key; key.ID >= m.newest.ID {
			m.newest = key
		}
	}
	for _, t := range stored.Tokens {
		m.add(&t)
		m.sequence = max(m.sequence, t.ID.GetSequenceNumber())
	}
	return m
}

func (m *Manager) add(t *store.DelegationToken) {
	m.tokens[t.ID.GetSequenceNumber()] = t
	m.owned[t.ID.GetOwner()]++
}

func (m *Manager) remove(t *store.DelegationToken) {
	delete(m.tokens, t.ID.GetSequenceNumber())
	owner := t.ID.GetOwner()
	if m.owned[owner]--; m.owned[owner] == 0 {
		delete(m.owned, owner)
	}
	m.opts.Journal.Keep(store.Record{Key: t.Record().Key})
}

// durably makes a change, and returns once it is stored.
func (m *Manager) durably(change func(now time.Time) error) error {
	m.mu.Lock()
	err := change(m.opts.Now())
	m.mu.Unlock()
	if err != nil {
		return err
	}
	return m.opts.Journal.Flush()
}

// keySize is in bytes. Hadoop makes shorter keys, and reads any.
const keySize = 32

// signingKey returns a key that outlives a token issued now. That rolls the key
// once in each KeyInterval in which one is needed.
func (m *Manager) signingKey(now time.Time) store.DelegationKey {
	if end := now.Add(m.opts.MaxLifetime); !m.newest.Expires.After(end) {
		m.newest = store.DelegationKey{ID: m.newest.ID + 1, Expires: end.Add(m.opts.KeyInterval), Secret: make([]byte, keySize)}
		_, _ = rand.Read(m.newest.Secret) // Never fails.
		m.keys[m.newest.ID] = m.newest
		m.opts.Journal.Keep(m.newest.Record())
	}
	return m.newest
}

// nextNumber stays positive, and passes over numbers that are still in use.
func (m *Manager) nextNumber() int32 {
	for {
		if m.sequence = max(m.sequence, 0)%math.MaxInt32 + 1; m.tokens[m.sequence] == nil {
			return m.sequence
		}
	}
}

// Sweep forgets the tokens that have lapsed and the keys that have ended.
func (m *Manager) Sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.opts.Now()
	for _, t := range m.tokens {
		if now.After(t.Expires) {
			m.remove(t)
		}
	}
	for id, key := range m.keys {
		// The newest stays, so that its id is never used for another.
		if now.After(key.Expires) && id != m.newest.ID {
			delete(m.keys, id)
			m.opts.Journal.Keep(store.Record{Key: key.Record().Key})
		}
	}
}

// Run sweeps now and then until ctx ends.
func (m *Manager) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.Sweep()
		}
	}
}

// describe names a token without anything secret.
func describe(id *yarnpb.YARNDelegationTokenIdentifier) string {
	return fmt.Sprintf("delegation token %d of %.200q", id.GetSequenceNumber(), id.GetOwner())
}
