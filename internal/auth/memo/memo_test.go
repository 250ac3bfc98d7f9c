package memo

import (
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
