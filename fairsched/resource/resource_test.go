package resource

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArithmeticWorksOnEachTypeAlone(t *testing.T) {
	a, b := Of(4096, 1), Of(1024, 2)
	assert.Equal(t, Of(5120, 3), a.Plus(b))
	assert.Equal(t, Of(3072, -1), a.Minus(b))
	assert.True(t, a.Minus(b).HasNegative())
	assert.Equal(t, Of(3072, 0), a.Beyond(b))
	assert.Equal(t, Of(1024, 1), a.Min(b))
	assert.Equal(t, Of(4096, 2), a.Max(b))
	assert.False(t, a.FitsIn(b))
	assert.False(t, b.FitsIn(a))
	assert.True(t, a.FitsIn(a))
}

func TestTimesCannotOverflow(t *testing.T) {
	assert.Equal(t, Of(3072, 3), Of(1024, 1).Times(3))
	assert.Equal(t, Of(MaxAmount, math.MaxInt32), Of(MaxAmount, 1).Times(math.MaxInt32))
}

func TestFormatNeverRounds(t *testing.T) {
	types := append(Standard(), Type{Name: "yarn.io/gpu"})
	assert.Equal(t, "2 GB, 1 vcore", types.Format(Of(2048, 1)))
	assert.Equal(t, "1408 MB, 2 vcores, 1 yarn.io/gpu", types.Format(Vector{1408, 2, 1}))
	assert.Equal(t, "1.5 GB", types.FormatAmount(Memory, 1536))
	assert.Equal(t, "8 of 8 GB", types.FormatPart(Memory, 8192, 8192))
	assert.Equal(t, "512 MB of 8 GB", types.FormatPart(Memory, 512, 8192))
	assert.Equal(t, "1 of 4 vcores", types.FormatPart(VCores, 1, 4))
}
