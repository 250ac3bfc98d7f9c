// Package memo remembers the answers of slow look-ups for a while.
package memo

import (
	"sync"
	"time"
)

// maxEntries bounds a Cache, whose keys may come from clients.
const maxEntries = 200_000

// Cache holds one answer for each key. Callers that want the same missing key
// share one look-up. It is safe for concurrent use.
type Cache[V any] struct {
	lookUp func(key string) (V, time.Duration)
	now    func() time.Time

	mu      sync.Mutex
	entries map[string]*entry[V]
}

type entry[V any] struct {
	once  sync.Once
	value V
	// expires is zero until the look-up is done. The Cache's mutex guards it.
	expires time.Time
}

// New returns a Cache of lookUp, which gives a value and how long it holds.
func New[V any](now func() time.Time, lookUp func(key string) (V, time.Duration)) *Cache[V] {
	return &Cache[V]{lookUp: lookUp, now: now, entries: map[string]*entry[V]{}}
}

// Get returns the key's value, waiting for a look-up if it has none in date.
func (c *Cache[V]) Get(key string) V {
	e := c.entry(key)
	e.once.Do(func() {
		value, life := c.lookUp(key)
		c.mu.Lock()
		defer c.mu.Unlock()
		e.value, e.expires = value, c.now().Add(life)
	})
	return e.value
}

func (c *Cache[V]) entry(key string) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil || !e.expires.IsZero() && !c.now().Before(e.expires) {
		if len(c.entries) >= maxEntries {
			clear(c.entries)
		}
		e = new(entry[V])
		c.entries[key] = e
	}
	return e
}
