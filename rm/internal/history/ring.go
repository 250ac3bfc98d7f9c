package history

import (
	"iter"
	"math"
	"slices"
	"sync"
)

// A search holds the lock, and so the writer, for one batch at a time: until it has
// found batchSize values, or has looked at searchStride.
const (
	batchSize    = 64
	searchStride = 16 * batchSize
)

// ring keeps the last so many values.
type ring[T any] struct {
	mu     sync.Mutex
	values []T
	// added counts all values ever. Number n, while it is kept, is at n % len(values).
	added int
}

func (r *ring[T]) add(value *T, limit int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) < limit {
		// All the room is taken at once: growing to it would make five times as much garbage.
		r.values = append(slices.Grow(r.values, limit-len(r.values)), *value)
	} else {
		r.values[r.added%limit] = *value
	}
	r.added++
}

// newestFirst leaves out what is added, or pushed out, during the search. It calls
// match under the lock.
func (r *ring[T]) newestFirst(match func(*T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		var batch []T
		for next := math.MaxInt; next >= 0; {
			batch, next = r.search(batch[:0], next, match)
			for _, value := range batch {
				if !yield(value) {
					return
				}
			}
		}
	}
}

// search goes back from value number from. next is negative once it is past the oldest.
func (r *ring[T]) search(batch []T, from int, match func(*T) bool) (_ []T, next int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	oldest := r.added - len(r.values)
	next = min(from, r.added-1)
	for last := max(oldest, next-searchStride+1); next >= last && len(batch) < batchSize; next-- {
		if value := &r.values[next%len(r.values)]; match(value) {
			batch = append(batch, *value)
		}
	}
	if next < oldest {
		return batch, -1
	}
	return batch, next
}
