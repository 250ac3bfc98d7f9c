package history

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASearchInBatchesFindsWhatOneWalkDoes(t *testing.T) {
	const kept = 2*searchStride + 7
	for _, added := range []int{0, 1, batchSize, kept - 1, kept, kept + 1, 3*kept + 100} {
		var r ring[int]
		for n := range added {
			r.add(&n, kept)
		}
		for _, every := range []int{1, 3, searchStride + 1} {
			match := func(n *int) bool { return *n%every == 0 }
			for _, limit := range []int{0, 1, batchSize + 1, math.MaxInt} {
				var want, found []int
				for n := added - 1; n >= max(added-kept, 0) && len(want) < limit; n-- {
					if match(&n) {
						want = append(want, n)
					}
				}
				for n := range r.newestFirst(match) {
					if len(found) == limit {
						break
					}
					found = append(found, n)
				}
				assert.Equal(t, want, found, "added %d, every %d, limit %d", added, every, limit)
			}
		}
	}
}
