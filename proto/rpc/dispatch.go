package rpc

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
)

// method is either served or refused.
type method struct {
	serve   func(ctx context.Context, caller *Caller, body []byte) (proto.Message, error)
	refusal error
}

// Handle serves a method. Handlers run in parallel, those of one connection
// too. The context ends with the connection. A response is encoded after the
// handler has returned, so nobody may change it from then on.
func Handle[Request, Response proto.Message](s *Server, m Method[Request, Response], handler func(context.Context, *Caller, Request) (Response, error)) {
	protocol, name := m.split()
	if s.options.Observe != nil {
		handler = observed(handler, s.options.Observe(protocol, name))
	}
	s.register(protocol, name, method{serve: func(ctx context.Context, caller *Caller, body []byte) (proto.Message, error) {
		request := empty[Request]()
		if _, err := decodeNext(body, request); err != nil {
			return nil, fmt.Errorf("cannot decode the request of %s: %w", name, err)
		}
		return handler(ctx, caller, request)
	}})
}

// Refuse answers every call of a method with err.
func (s *Server) Refuse(protocol, name string, err error) {
	s.register(protocol, name, method{refusal: err})
}

func (s *Server) register(protocol, name string, m method) {
	if s.protocols[protocol] == nil {
		s.protocols[protocol] = map[string]method{}
	}
	if _, taken := s.protocols[protocol][name]; taken {
		panic(fmt.Sprintf("rpc: %s of %s is registered twice", name, protocol))
	}
	s.protocols[protocol][name] = m
}

// MethodInfo describes a registered method.
type MethodInfo struct {
	Protocol, Name string
	// Refusal is nil for a method that is served.
	Refusal error
}

// Methods lists what was given to Handle and Refuse, by protocol and name.
func (s *Server) Methods() []MethodInfo {
	var list []MethodInfo
	for protocol, methods := range s.protocols {
		for name, m := range methods {
			list = append(list, MethodInfo{protocol, name, m.refusal})
		}
	}
	slices.SortFunc(list, func(a, b MethodInfo) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// call is a request on its way to a worker.
type call struct {
	conn  *serverConn
	id    int32
	frame *buffer
	rest  []byte // the frame after its first header
}

// run answers the call, in the buffer that it came in.
func (c call) run() {
	if code, err := c.invoke(); err != nil {
		c.frame.setFailure(c.id, code, ClassOf(err), err.Error())
	}
	c.conn.write(c.frame)
	c.frame.release()
	<-c.conn.slots
}

// invoke leaves a successful reply in the frame, or says why there is none.
// Hadoop refuses an unknown method with an IOException, which its clients retry
// for 15 minutes; the errors made here have no class, so they fail at once.
func (c call) invoke() (code errorCode, err error) {
	s := c.conn.server
	defer func() {
		if cause := recover(); cause != nil {
			s.options.Logger.Error("a call panicked", "from", c.conn.caller.Addr, "panic", cause, "stack", string(debug.Stack()))
			code, err = rpcpb.RpcResponseHeader_ERROR_RPC_SERVER, fmt.Errorf("internal error, see the server's log: %v", cause)
		}
	}()
	protocol, name, version, body, err := cutMethod(c.rest)
	if err != nil {
		return rpcpb.RpcResponseHeader_ERROR_RPC_SERVER, fmt.Errorf("cannot decode the name of the method: %w", err)
	}
	methods := s.protocols[string(protocol)]
	m, known := methods[string(name)]
	switch {
	case methods == nil:
		return rpcpb.RpcResponseHeader_ERROR_NO_SUCH_PROTOCOL, fmt.Errorf("protocol %.200q is not served on this port", protocol)
	case version != protocolVersion:
		return rpcpb.RpcResponseHeader_ERROR_RPC_VERSION_MISMATCH, fmt.Errorf("%s is served in version %d, not %d", protocol, protocolVersion, version)
	case !known:
		return rpcpb.RpcResponseHeader_ERROR_NO_SUCH_METHOD, fmt.Errorf("unknown method %.200q of %s", name, protocol)
	case m.refusal != nil:
		return rpcpb.RpcResponseHeader_ERROR_APPLICATION, m.refusal
	}
	response, err := c.serve(m, body)
	if err != nil {
		return rpcpb.RpcResponseHeader_ERROR_APPLICATION, err
	}
	c.frame.beginSuccess(c.id)
	if err := c.frame.add(response); err != nil {
		return rpcpb.RpcResponseHeader_ERROR_SERIALIZING_RESPONSE, fmt.Errorf("cannot encode the response: %w", err)
	}
	return 0, nil
}

func (c call) serve(m method, body []byte) (proto.Message, error) {
	inCharge := c.conn.server.options.InCharge
	if inCharge == nil {
		return m.serve(c.conn.ctx, &c.conn.caller, body)
	}
	if err := inCharge(); err != nil {
		return nil, err
	}
	response, err := m.serve(c.conn.ctx, &c.conn.caller, body)
	return response, cmp.Or(inCharge(), err)
}
