package cluster

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRecallInBatchesFindsWhatOneWalkDoes(t *testing.T) {
	const kept = 2*recallStride + 7
	for _, added := range []int{0, 1, batchSize, kept - 1, kept, kept + 1, 3*kept + 100} {
		var r recent[int]
		for n := range added {
			r.add(n, kept)
		}
		for _, every := range []int{1, 3, recallStride + 1} {
			match := func(n *int) bool { return *n%every == 0 }
			for _, limit := range []int{0, 1, batchSize + 1, math.MaxInt} {
				assert.Equal(t, r.matching(limit, match), recall(&Cluster{}, &r, limit, match), "added %d, every %d, limit %d", added, every, limit)
			}
		}
	}
}
