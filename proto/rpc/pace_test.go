package rpc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFloodIsHeldToItsRate(t *testing.T) {
	callsInTenSeconds := func(cost time.Duration) (calls int) {
		var p pace
		start := time.Now()
		for now := start; ; calls++ {
			advance, wait := p.book(now)
			if now = now.Add(wait); now.Sub(start) >= 10*time.Second {
				return calls
			}
			p.settle(advance, cost)
		}
	}
	assert.Equal(t, 51250, callsInTenSeconds(costOf(0, 0, true)))
	assert.Equal(t, 52, callsInTenSeconds(costOf(0, 4e6, true)))
	assert.Equal(t, 11, callsInTenSeconds(costOf(0, 4e6, false)))
}

func TestDearCallsBeginOneAtATime(t *testing.T) {
	var p pace
	now := time.Now()
	advance, _ := p.book(now)
	p.settle(advance, time.Second)
	now = now.Add(time.Hour)
	for _, want := range []time.Duration{0, time.Second - maxCredit, 2*time.Second - maxCredit} {
		_, wait := p.book(now)
		assert.Equal(t, want, wait)
	}
}

func TestABusyAMIsNeverHeldBack(t *testing.T) {
	var p pace
	now := time.Now()
	for range 100 {
		advance, wait := p.book(now)
		require.Zero(t, wait)
		p.settle(advance, costOf(1<<10, 1<<20, true))
		now = now.Add(100 * time.Millisecond)
	}
}

func TestAServerHoldsAFloodBack(t *testing.T) {
	c := connect(t, serve(t, newTestServer(ServerOptions{})), alice)
	const size = 1 << 20
	start := time.Now()
	requireEcho(t, c, string(make([]byte, size)))
	requireEcho(t, c, "the next")
	assert.GreaterOrEqual(t, time.Since(start), costOf(size, size, false)-maxCredit)
}
