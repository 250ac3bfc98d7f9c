package rpc

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/inflight"
)

// awaitUnused waits until a holder's whole share of a budget of 8 MiB is free.
func awaitUnused(t *testing.T, budget *inflight.Budget, holder string) {
	t.Helper()
	require.Eventually(t, func() bool {
		for range 2 {
			giveBack, err := budget.Take(holder, 1<<20)
			if err != nil {
				return false
			}
			defer giveBack()
		}
		return true
	}, patience, time.Millisecond)
}

func TestAUserWhoseShareIsInFlightDelaysNobodyElse(t *testing.T) {
	budget := inflight.New(8 << 20)
	server := newTestServer(ServerOptions{Budget: budget})
	started, release := hang(server)
	address := serve(t, server)
	c, large := connect(t, address, alice), strings.Repeat("x", 1000<<10)
	results := make(chan error, 2)
	for range cap(results) {
		go func() {
			_, err := Call(t.Context(), c, custom, say(large))
			results <- err
		}()
		<-started
	}
	conn := c.conn.Load()

	_, err := Call(t.Context(), c, echo, say(large))
	require.ErrorIs(t, err, Retriable)
	assert.ErrorContains(t, err, keys.BytesInFlight.Name())
	_, err = Call(t.Context(), c, echo, say(large+large))
	require.ErrorIs(t, err, YarnException, "it would never fit")
	requireEcho(t, c, "a small call")
	assert.Same(t, conn, c.conn.Load())
	requireEcho(t, connect(t, address, ClientOptions{User: "bob"}), large)

	close(release)
	require.NoError(t, <-results)
	require.NoError(t, <-results)
	awaitUnused(t, budget, "alice")
}

func TestAFrameThatIsCutShortGivesItsBytesBack(t *testing.T) {
	budget := inflight.New(8 << 20)
	call := frameOf(t, 1, methodOf("echo", 1), say(strings.Repeat("x", 1000<<10)))
	socket, in := send(t, serve(t, newTestServer(ServerOptions{Budget: budget})), simplePreamble+contextOf(t, "alice")+call[:len(call)-1])
	require.NoError(t, socket.CloseWrite())
	assert.Contains(t, readHeader(t, in).GetErrorMsg(), "cut short")
	awaitUnused(t, budget, "alice")
}

func TestAFrameThatIsTooLongToSkipNamesItsKey(t *testing.T) {
	_, in := send(t, serve(t, newTestServer(ServerOptions{})), simplePreamble+contextOf(t, "alice")+"\x09\x00\x00\x00")
	assert.Contains(t, readHeader(t, in).GetErrorMsg(), "ipc.maximum.data.length")
}

func TestSignedMessagesCountAgainstTheBudgetToo(t *testing.T) {
	budget := inflight.New(8 << 20)
	server, client := kerberised(t)
	server.Budget, server.Holder = budget, func(*Caller) string { return "all" }
	server.Protection, client.Protection = []Protection{Integrity}, []Protection{Integrity}
	c, large := connect(t, serveSecure(t, server), client), strings.Repeat("x", 1000<<10)
	requireEcho(t, c, large)
	awaitUnused(t, budget, "all")

	first, _ := budget.Take("all", 1<<20)
	second, _ := budget.Take("all", 1<<20)
	_, err := Call(t.Context(), c, echo, say(large[:20<<10]))
	require.ErrorIs(t, err, Retriable)
	assert.ErrorContains(t, err, keys.BytesInFlight.Name())
	requireEcho(t, c, "a small call")
	first()
	second()
	awaitUnused(t, budget, "all")
}
