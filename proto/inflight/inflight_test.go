package inflight

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

func TestOneHolderGetsAQuarterAndAllGetTheTotal(t *testing.T) {
	const mb = 1 << 20
	b := New(8 * mb)
	_, err := b.Take("ann", mb+1)
	require.ErrorIs(t, err, ErrTooLarge)
	assert.ErrorContains(t, err, keys.BytesInFlight.Name())

	var taken []func()
	for _, holder := range []string{"ann", "bob", "cy", "dee"} {
		for range 2 {
			giveBack, err := b.Take(holder, mb)
			require.NoError(t, err)
			taken = append(taken, giveBack)
		}
		_, err := b.Take(holder, mb)
		require.ErrorIs(t, err, ErrBusy)
		assert.ErrorContains(t, err, "the calls of "+holder)
	}
	_, err = b.Take("eve", mb)
	require.ErrorIs(t, err, ErrBusy)
	assert.ErrorContains(t, err, keys.BytesInFlight.Name()+" allows 8388608")

	for _, giveBack := range taken {
		giveBack()
	}
	assert.Zero(t, b.used)
	assert.Empty(t, b.held)
}
