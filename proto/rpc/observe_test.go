package rpc

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnObserverHearsOfHandledCallsOnly(t *testing.T) {
	const refuse, madeUp Method[*text, *text] = "test.Observed/refuse", "test.Observed/madeUp"
	var asked []string
	heard := make(chan Handled, 2)
	s := NewServer(ServerOptions{Observe: func(protocol, method string) func(Handled) {
		asked = append(asked, protocol+" "+method)
		return func(call Handled) { heard <- call }
	}})
	Handle(s, refuse, func(context.Context, *Caller, *text) (*text, error) { return nil, errors.New("no") })
	client := connect(t, serve(t, s), ClientOptions{User: "ann"})

	_, err := Call(t.Context(), client, madeUp, say("a"))
	require.ErrorContains(t, err, "unknown method")
	_, err = Call(t.Context(), client, refuse, say("b"))
	require.Error(t, err)

	assert.Equal(t, []string{"test.Observed refuse"}, asked)
	require.Len(t, heard, 1)
	call := <-heard
	assert.Equal(t, "ann", call.Caller.User)
	assert.EqualError(t, call.Err, "no")
}

func TestObservingAllocatesNothing(t *testing.T) {
	calls, request, caller := 0, say("a"), &Caller{}
	handler := observed(func(_ context.Context, _ *Caller, t *text) (*text, error) { return t, nil }, func(Handled) { calls++ })
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = handler(context.Background(), caller, request) }))
	assert.Equal(t, 101, calls)
}
