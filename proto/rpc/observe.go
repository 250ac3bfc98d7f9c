package rpc

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"
)

// Handled describes a call whose handler has returned.
type Handled struct {
	Caller *Caller
	// Request must not be kept. It is nil for a method given to HandleInline.
	Request proto.Message
	Took    time.Duration
	Err     error
}

// An Observer is asked once about each method that is given to Handle, and so
// never about a name that a client made up. The function that it returns is
// called after each call's handler, before the reply is sent.
type Observer func(protocol, method string) func(Handled)

type handlerFunc[Request, Response proto.Message] = func(context.Context, *Caller, Request) (Response, error)

func observed[Request, Response proto.Message](handler handlerFunc[Request, Response], observe func(Handled)) handlerFunc[Request, Response] {
	// time.Since reads one clock, where time.Now reads two.
	origin := time.Now()
	return func(ctx context.Context, caller *Caller, request Request) (Response, error) {
		began := time.Since(origin)
		response, err := handler(ctx, caller, request)
		observe(Handled{Caller: caller, Request: request, Took: time.Since(origin) - began, Err: err})
		return response, err
	}
}

type inlineFunc = func(caller *Caller, request, reply []byte) ([]byte, error)

func observedInline(handler inlineFunc, observe func(Handled)) inlineFunc {
	origin := time.Now()
	return func(caller *Caller, request, reply []byte) ([]byte, error) {
		began := time.Since(origin)
		reply, err := handler(caller, request, reply)
		observe(Handled{Caller: caller, Took: time.Since(origin) - began, Err: err})
		return reply, err
	}
}
