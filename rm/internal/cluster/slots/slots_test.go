package slots

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlotsAreUsedAgainAndFoundFromASet(t *testing.T) {
	var table Table[int]
	var set Set
	for i := range 200 {
		if slot := table.Take(&i); i%63 == 0 {
			assert.True(t, set.Add(slot))
			assert.False(t, set.Add(slot))
		}
	}
	set.Remove(127)
	set.Remove(5000)
	table.Release(0)
	table.Release(127)
	assert.Equal(t, []*int{new(0), new(63), new(189)}, slices.Collect(table.In(set)))
	assert.Equal(t, 127, table.Take(new(0)))
	assert.Equal(t, 201, table.Take(new(0)))
	assert.False(t, set.Empty())
	assert.True(t, Set{0, 0}.Empty())
}
