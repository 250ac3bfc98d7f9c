package memo

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOneLookUpServesAllUntilItExpires(t *testing.T) {
	now := time.Unix(1, 0)
	var calls atomic.Int32
	cache := New(func() time.Time { return now }, func(string) (int32, time.Duration) { return calls.Add(1), time.Minute })

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { assert.EqualValues(t, 1, cache.Get("a")) })
	}
	callers.Wait()

	now = now.Add(59 * time.Second)
	assert.EqualValues(t, 1, cache.Get("a"))
	assert.EqualValues(t, 2, cache.Get("b"))
	now = now.Add(time.Second)
	assert.EqualValues(t, 3, cache.Get("a"))
}

func TestAFloodOfKeysLeavesTheAnswersThatAreInUse(t *testing.T) {
	calls := 0
	cache := New(time.Now, func(string) (int, time.Duration) { calls++; return calls, time.Hour })
	cache.Get("busy")
	cache.Get("idle")
	for i := range maxEntries {
		cache.Get(fmt.Sprint(i))
		if i%1000 == 0 {
			cache.Get("busy")
		}
	}
	assert.Equal(t, 1, cache.Get("busy"))
	assert.NotEqual(t, 2, cache.Get("idle"))
}
