// Package memo remembers the answers of slow look-ups for a while.
package memo

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxEntries bounds a Cache, whose keys may come from clients. Beyond it, the
// answer that was used least recently goes.
const maxEntries = 200_000

// Cache holds one answer for each key. Callers that want the same missing key
// share one look-up. It is safe for concurrent use.
type Cache[V any] struct {
	lookUp func(key string) (V, time.Duration)
	now    func() time.Time

	mu      sync.Mutex
	entries *simplelru.LRU[string, *entry[V]]
}

type entry[V any] struct {
	once  sync.Once
	value V
	// expires is zero until the look-up is done. The Cache's mutex guards it.
	expires time.Time
}

// New returns a Cache of lookUp, which gives a value and how long it holds.
func New[V any](now func() time.Time, lookUp func(key string) (V, time.Duration)) *Cache[V] {
	entries, _ := simplelru.NewLRU[string, *entry[V]](maxEntries, nil) // It refuses only a size below 1.
	return &Cache[V]{lookUp: lookUp, now: now, entries: entries}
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
	e, found := c.entries.Get(key)
	if !found || !e.expires.IsZero() && !c.now().Before(e.expires) {
		e = new(entry[V])
		c.entries.Add(key, e)
	}
	return e
}
