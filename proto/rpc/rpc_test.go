package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type text = yarnpb.StringStringMap

const (
	echo   Method[*text, *text] = "test/echo"
	whoami Method[*text, *text] = "test/whoami"
	custom Method[*text, *text] = "test/custom"

	patience = time.Minute
)

func say(value string) *text { return &text{Value: &value} }

func newTestServer(options ServerOptions) *Server {
	s := NewServer(options)
	Handle(s, echo, func(_ context.Context, _ *Caller, in *text) (*text, error) { return in, nil })
	Handle(s, whoami, func(_ context.Context, c *Caller, _ *text) (*text, error) {
		return say(fmt.Sprintf("%s|%s|%s|%s", c.User, c.RealUser, c.TokenIdentifier, c.Addr.(*net.TCPAddr).IP)), nil
	})
	return s
}

func serve(t testing.TB, s *Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan error)
	go func() { done <- s.Serve(listener) }()
	t.Cleanup(func() {
		s.Close()
		assert.NoError(t, <-done)
	})
	return listener.Addr().String()
}

func connect(t testing.TB, address string, options ClientOptions) *Client {
	c := NewClient(address, options)
	t.Cleanup(c.Close)
	return c
}

var alice = ClientOptions{User: "alice"}

func requireEcho(t *testing.T, c *Client, value string) {
	t.Helper()
	out, err := Call(t.Context(), c, echo, say(value))
	require.NoError(t, err)
	require.Equal(t, value, out.GetValue())
}

// hang serves custom with a handler that reports its start, and then waits.
func hang(s *Server) (started, release chan struct{}) {
	started, release = make(chan struct{}, 100), make(chan struct{})
	Handle(s, custom, func(ctx context.Context, _ *Caller, in *text) (*text, error) {
		started <- struct{}{}
		select {
		case <-release:
			return in, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return started, release
}

func callLater(ctx context.Context, c *Client) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := Call(ctx, c, custom, say(""))
		result <- err
	}()
	return result
}

func TestParallelCallsOfEverySizeGetTheirOwnReplies(t *testing.T) {
	c := connect(t, serve(t, newTestServer(ServerOptions{})), alice)
	var group sync.WaitGroup
	for i := range 200 {
		group.Go(func() {
			want := strings.Repeat(fmt.Sprint(i), i*i)
			out, err := Call(t.Context(), c, echo, say(want))
			assert.NoError(t, err)
			assert.True(t, want == out.GetValue(), "call %d", i)
		})
	}
	group.Wait()
}

func TestASlowCallIsOvertakenAndSurvivesPings(t *testing.T) {
	s := newTestServer(ServerOptions{})
	started, release := hang(s)
	c := connect(t, serve(t, s), alice)
	slow := callLater(t.Context(), c)
	<-started
	c.conn.Load().ping()
	requireEcho(t, c, "fast")
	close(release)
	assert.NoError(t, <-slow)
}

func TestCallsOfOneConnectionAreBounded(t *testing.T) {
	s := newTestServer(ServerOptions{MaxCallsPerConnection: 1})
	started, release := hang(s)
	address := serve(t, s)
	c := connect(t, address, alice)
	slow := callLater(t.Context(), c)
	<-started
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Call(ctx, c, echo, say("queued"))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	requireEcho(t, connect(t, address, alice), "another connection")
	close(release)
	assert.NoError(t, <-slow)
	requireEcho(t, c, "the late reply is dropped")
}

func TestFailuresKeepTheirClassAndTheConnection(t *testing.T) {
	s := newTestServer(ServerOptions{})
	Handle(s, custom, func(_ context.Context, _ *Caller, in *text) (*text, error) {
		switch in.GetValue() {
		case "class":
			return nil, fmt.Errorf("wrapped: %w", Standby.Errorf("not me"))
		case "plain":
			return nil, errors.New("plain")
		}
		panic("boom")
	})
	Handle(s, Method[*text, *yarnpb.Token]("test/incomplete"), func(context.Context, *Caller, *text) (*yarnpb.Token, error) {
		return &yarnpb.Token{}, nil
	})
	s.Refuse("test", "refused", AccessControl.Errorf("never"))
	c := connect(t, serve(t, s), alice)
	requireEcho(t, c, "first")
	conn := c.conn.Load()
	for _, tc := range []struct {
		method         Method[*text, *text]
		value, message string
		class          Class
	}{
		{custom, "class", "wrapped: not me", Standby},
		{custom, "plain", "plain", YarnException},
		{custom, "panic", "boom", YarnException},
		{"test/incomplete", "", "cannot encode the response", YarnException},
		{"test/refused", "", "never", AccessControl},
		{"test/missing", "", `unknown method "missing"`, YarnException},
		{"other/echo", "", `protocol "other" is not served`, YarnException},
	} {
		_, err := Call(t.Context(), c, tc.method, say(tc.value))
		assert.ErrorIs(t, err, tc.class)
		assert.ErrorContains(t, err, tc.message)
	}
	requireEcho(t, c, "last")
	assert.Same(t, conn, c.conn.Load())
}

func TestMethodsAreListedAndRegisteredOnce(t *testing.T) {
	s := newTestServer(ServerOptions{})
	s.Refuse("test", "no", IOException)
	assert.Equal(t, []MethodInfo{{"test", "echo", nil}, {"test", "no", IOException}, {"test", "whoami", nil}}, s.Methods())
	assert.Panics(t, func() { s.Refuse("test", "echo", IOException) })
}

func TestClientReconnects(t *testing.T) {
	s := newTestServer(ServerOptions{})
	started, _ := hang(s)
	c := connect(t, serve(t, s), alice)
	lost := callLater(t.Context(), c)
	<-started
	require.NoError(t, c.conn.Load().socket.Close())
	assert.ErrorContains(t, <-lost, "connection lost")
	requireEcho(t, c, "again")
}

func TestClosingEitherSideEndsWaitingCalls(t *testing.T) {
	s := newTestServer(ServerOptions{})
	started, _ := hang(s)
	address := serve(t, s)
	first, second := connect(t, address, alice), connect(t, address, alice)
	results := []<-chan error{callLater(t.Context(), first), callLater(t.Context(), second)}
	<-started
	<-started
	first.Close()
	assert.ErrorIs(t, <-results[0], ErrClosed)
	assert.ErrorIs(t, <-callLater(t.Context(), first), ErrClosed)
	s.Close()
	assert.Error(t, <-results[1])
}

func TestASilentServerTimesOut(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	for _, token := range []*yarnpb.Token{nil, testToken("id", "secret")} {
		c := connect(t, listener.Addr().String(), ClientOptions{User: "alice", Token: token, Timeout: 50 * time.Millisecond})
		_, err = Call(t.Context(), c, echo, say(""))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.False(t, c.conn.Load().usable())
	}
}

func TestAJavaStackTraceIsLeftOutOfTheMessage(t *testing.T) {
	assert.EqualError(t, &Error{YarnException, "no such queue\n\tat org.Example.run(Example.java:1)"}, "no such queue")
	assert.EqualError(t, &Error{Class: InvalidToken}, "InvalidToken")
}

func TestAServerThatIsNoLongerInChargeWithholdsItsAnswers(t *testing.T) {
	var deposed atomic.Bool
	var served atomic.Int32
	s := newTestServer(ServerOptions{InCharge: func() error {
		if deposed.Load() {
			return Standby.Errorf("deposed")
		}
		return nil
	}})
	Handle(s, custom, func(_ context.Context, _ *Caller, in *text) (*text, error) {
		served.Add(1)
		deposed.Store(true)
		return in, nil
	})
	c := connect(t, serve(t, s), alice)
	requireEcho(t, c, "in charge")
	for range 2 {
		_, err := Call(t.Context(), c, custom, say("late"))
		require.ErrorIs(t, err, Standby)
	}
	assert.EqualValues(t, 1, served.Load())
}
