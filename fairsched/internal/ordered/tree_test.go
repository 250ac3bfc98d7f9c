package ordered

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSearchAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tree := Tree[int, uint8]{Less: func(a, b int) bool { return a < b }, Merge: func(into, from *uint8) { *into |= *from }}
	entries, flags := make([]Entry[int, uint8], 100), make([]uint8, 100)
	for range 5000 {
		i := random.IntN(len(entries))
		tree.Remove(&entries[i])
		if flags[i] = 0; random.IntN(3) > 0 {
			flags[i] = 1 << random.IntN(8)
			tree.Insert(&entries[i], i, flags[i])
		}
		i = random.IntN(len(entries))
		flag := uint8(1) << random.IntN(8)
		if require.Equal(t, flags[i] != 0, tree.Update(&entries[i], flag)); flags[i] != 0 {
			flags[i] = flag
		}

		wanted, direction := uint8(1)<<random.IntN(8), Direction(random.IntN(2))
		var want, got []int
		var all uint8
		for item, flag := range flags {
			if all |= flag; flag == wanted {
				want = append(want, item)
			}
		}
		if direction == Descending {
			slices.Reverse(want)
		}
		tree.Search(direction, func(s *uint8) bool { return *s&wanted != 0 }, func(item int) bool {
			got = append(got, item)
			return false
		})
		require.Equal(t, want, got)
		require.Equal(t, all, tree.Summary())
	}
}

func TestSearchSkipsWhatCannotMatch(t *testing.T) {
	tree := Tree[int, int]{Less: func(a, b int) bool { return a < b }, Merge: func(into, from *int) { *into = max(*into, *from) }}
	entries := make([]Entry[int, int], 10000)
	for i := range entries {
		tree.Insert(&entries[i], i, i)
	}
	looks := 0
	require.True(t, tree.Search(Ascending, func(s *int) bool { looks++; return *s >= 7000 }, func(item int) bool { return item == 7000 }))
	require.Less(t, looks, 100)
}
