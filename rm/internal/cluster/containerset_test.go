package cluster

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
)

func TestAContainerSetBehavesAsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	set, want := containerSet{chain: onNode}, map[yarnid.Container]*container{}
	for range 5000 {
		// Ids that differ only in their epoch share a bucket.
		id := yarnid.Container{Attempt: yarnid.Attempt{App: yarnid.App{Seq: random.Int32N(3)}}, ID: random.Int64N(3)<<yarnid.EpochShift | random.Int64N(50)}
		require.Same(t, want[id], set.get(id))
		if ct := want[id]; ct != nil {
			set.remove(ct)
			set.remove(ct)
			delete(want, id)
		} else {
			want[id] = &container{id: id}
			set.add(want[id])
		}
		require.Equal(t, len(want), set.count)
	}
	assert.ElementsMatch(t, slices.Collect(maps.Values(want)), set.list())

	visited := 0
	for range set.all() {
		visited++
		for _, ct := range want {
			set.remove(ct)
		}
	}
	assert.Equal(t, 1, visited)
}
