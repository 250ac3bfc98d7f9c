package chain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPushMovesALinkBetweenAndWithinLists(t *testing.T) {
	var a, b List[int]
	links := make([]Link[int], 4)
	for i := range links {
		a.Push(&links[i], i)
	}
	a.Push(&links[0], 0)
	b.Push(&links[2], 2)
	assert.Equal(t, []int{1, 3, 0}, a.Items())
	assert.Equal(t, []int{0, 3, 1}, slices.Collect(a.Backward()))
	assert.Equal(t, []int{2, 2, 1}, []int{b.First(), b.Last(), b.Len()})

	for i := range a.All() {
		links[i].Leave()
	}
	assert.Zero(t, a.Len())
	assert.False(t, links[0].Linked())
}
