package numbered

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATableActsLikeAMapAndKeepsNoEmptyPage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var table Table[int]
	plain := map[Key]*int{}
	for i := range 5000 {
		key := Key{random.Int64N(3), random.Int64N(200) - 100}
		require.Equal(t, plain[key], table.Get(key))
		if random.IntN(2) == 0 {
			plain[key] = &i
			table.Put(key, &i)
		} else {
			delete(plain, key)
			table.Delete(key)
		}
	}
	for key := range plain {
		table.Delete(key)
	}
	assert.Empty(t, table.pages)
}
