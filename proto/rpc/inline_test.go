package rpc

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInlineCallsAreAnsweredOrRefusedLikeOthers(t *testing.T) {
	var refusals atomic.Int32
	s := newTestServer(ServerOptions{Observe: func(string, string) func(Handled) {
		return func(call Handled) {
			if call.Err != nil {
				refusals.Add(1)
			}
		}
	}})
	HandleInline(s, custom, func(_ *Caller, request, reply []byte) ([]byte, error) {
		switch {
		case bytes.HasSuffix(request, []byte("refuse")):
			return nil, Standby.Errorf("not me")
		case bytes.HasSuffix(request, []byte("panic")):
			panic("boom")
		}
		return append(reply, request...), nil
	})
	address := serve(t, s)
	var group sync.WaitGroup
	for i := range 8 {
		c := connect(t, address, alice)
		group.Go(func() {
			_, err := Call(t.Context(), c, custom, say("refuse"))
			assert.ErrorIs(t, err, Standby)
			_, err = Call(t.Context(), c, custom, say("panic"))
			assert.ErrorContains(t, err, "boom")
			want := strings.Repeat("x", 1<<(2*i))
			out, err := Call(t.Context(), c, custom, say(want))
			assert.NoError(t, err)
			assert.Equal(t, want, out.GetValue())
		})
	}
	group.Wait()
	assert.EqualValues(t, 8, refusals.Load())
}

// Each reply is larger than the sockets' buffers, so none is ever sent whole.
func TestAClientThatStopsReadingHoldsFewRepliesAndIsDropped(t *testing.T) {
	huge := say(strings.Repeat("x", 16<<20))
	for name, most := range map[string]int32{"inline": 1, "workers": 2} {
		t.Run(name, func(t *testing.T) {
			var served atomic.Int32
			s := newTestServer(ServerOptions{MaxCallsPerConnection: 2, StallTimeout: time.Second})
			if name == "inline" {
				HandleInline(s, custom, func(_ *Caller, _, reply []byte) ([]byte, error) {
					served.Add(1)
					return append(reply, huge.GetValue()...), nil
				})
			} else {
				Handle(s, custom, func(context.Context, *Caller, *text) (*text, error) {
					served.Add(1)
					return huge, nil
				})
			}
			address := serve(t, s)
			socket, err := net.Dial("tcp", address)
			require.NoError(t, err)
			defer socket.Close()
			require.NoError(t, socket.(*net.TCPConn).SetReadBuffer(4096))
			call := frameOf(t, 1, methodOf("custom", 1), say(""))
			_, err = io.WriteString(socket, simplePreamble+contextOf(t, "alice")+strings.Repeat(call, 20))
			require.NoError(t, err)
			requireEcho(t, connect(t, address, alice), "others are served")

			require.Eventually(t, func() bool {
				_, err := io.WriteString(socket, call)
				return err != nil
			}, patience, 10*time.Millisecond)
			s.Close()
			assert.LessOrEqual(t, served.Load(), most)
		})
	}
}
