package javanum

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFloatTakesJavasSpellingsOnly(t *testing.T) {
	for text, want := range map[string]float64{
		"2": 2, "2.": 2, ".5": 0.5, "+1e2": 100, "0.5f": 0.5, "-2D": -2, "0x1p2": 4, "1e999": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		got, ok := Float(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", ".", "1,5", "1_000", "inf", "nan", "0x10", "2L", "50%"} {
		_, ok := Float(text)
		assert.False(t, ok, text)
	}
	nan, ok := Float("-NaN")
	assert.True(t, ok && math.IsNaN(nan))
}
