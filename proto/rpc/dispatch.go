package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/pbwire"
)

// method is either served or refused.
type method struct {
	// protocol is empty for a call that names no method of ours.
	protocol string
	request  protoreflect.MessageDescriptor
	// serve appends the encoded response to reply.
	serve func(ctx context.Context, caller *Caller, request, reply []byte) ([]byte, error)
	// inline calls are served by their connection, which reads nothing meanwhile.
	inline  bool
	refusal error
	// code goes with refusal.
	code errorCode
}

var errEncoding = errors.New("cannot encode the response")

// Handle serves a method. Handlers run in parallel, those of one connection
// too. The context ends with the connection. A response is encoded after the
// handler has returned, so nobody may change it from then on.
func Handle[Request, Response proto.Message](s *Server, m Method[Request, Response], handler func(context.Context, *Caller, Request) (Response, error)) {
	protocol, name := m.split()
	if s.options.Observe != nil {
		handler = observed(handler, s.options.Observe(protocol, name))
	}
	s.register(protocol, name, method{request: empty[Request]().ProtoReflect().Descriptor(), serve: func(ctx context.Context, caller *Caller, body, reply []byte) ([]byte, error) {
		request := empty[Request]()
		if err := proto.Unmarshal(body, request); err != nil {
			return nil, fmt.Errorf("cannot decode the request of %s: %w", name, err)
		}
		response, err := handler(ctx, caller, request)
		if err != nil {
			return nil, err
		}
		if reply, err = (proto.MarshalOptions{}).MarshalAppend(reply, response); err != nil {
			return nil, fmt.Errorf("%w: %w", errEncoding, err)
		}
		return reply, nil
	}})
}

// HandleInline serves a method that is called very often and never waits. The
// handler gets the encoded request and appends the encoded response to reply; it
// may keep neither. Its connection reads no further call until it has returned.
func HandleInline[Request, Response proto.Message](s *Server, m Method[Request, Response], handler func(caller *Caller, request, reply []byte) ([]byte, error)) {
	protocol, name := m.split()
	if s.options.Observe != nil {
		handler = observedInline(handler, s.options.Observe(protocol, name))
	}
	s.register(protocol, name, method{inline: true, request: empty[Request]().ProtoReflect().Descriptor(), serve: func(_ context.Context, caller *Caller, request, reply []byte) ([]byte, error) {
		return handler(caller, request, reply)
	}})
}

// Refuse answers every call of a method with err.
func (s *Server) Refuse(protocol, name string, err error) {
	s.register(protocol, name, method{refusal: err, code: rpcpb.RpcResponseHeader_ERROR_APPLICATION})
}

func (s *Server) register(protocol, name string, m method) {
	if s.protocols[protocol] == nil {
		s.protocols[protocol] = map[string]*method{}
	}
	if _, taken := s.protocols[protocol][name]; taken {
		panic(fmt.Sprintf("rpc: %s of %s is registered twice", name, protocol))
	}
	m.protocol = protocol
	s.protocols[protocol][name] = &m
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

// find reads what follows a call's first header. A call that cannot be served
// gets a method that refuses it. Hadoop refuses an unknown method with an
// IOException, which its clients retry for 15 minutes; the errors made here have
// no class, so they fail at once.
func (s *Server) find(rest []byte) (_ *method, request []byte) {
	protocol, name, version, rest, err := cutMethod(rest)
	if err != nil {
		return refused(rpcpb.RpcResponseHeader_ERROR_RPC_SERVER, "cannot decode the name of the method: %w", err), nil
	}
	methods := s.protocols[string(protocol)]
	m := methods[string(name)]
	switch {
	case methods == nil:
		return refused(rpcpb.RpcResponseHeader_ERROR_NO_SUCH_PROTOCOL, "protocol %.200q is not served on this port", protocol), nil
	case version != protocolVersion:
		return refused(rpcpb.RpcResponseHeader_ERROR_RPC_VERSION_MISMATCH, "%s is served in version %d, not %d", protocol, protocolVersion, version), nil
	case m == nil:
		return refused(rpcpb.RpcResponseHeader_ERROR_NO_SUCH_METHOD, "unknown method %.200q of %s", name, protocol), nil
	}
	if request, _, err = cutMessage(rest); err != nil && m.refusal == nil {
		return refused(rpcpb.RpcResponseHeader_ERROR_APPLICATION, "cannot decode the request of %s: %w", name, err), nil
	}
	return m, request
}

func refused(code errorCode, format string, args ...any) *method {
	return &method{refusal: fmt.Errorf(format, args...), code: code}
}

// call is a request on its way to its reply.
type call struct {
	conn         *serverConn
	id           int32
	method       *method
	frame, reply *buffer
	request      []byte // points into frame
	// advance is what the call has paid to its connection's pace.
	advance time.Duration
}

// answer fills in the reply.
func (c *call) answer() {
	c.reply = bufferFrom(&replyBuffers)
	if code, err := c.invoke(); err != nil {
		c.reply.setFailure(c.id, code, ClassOf(err), err.Error())
	}
}

// send writes the reply, and ends the call.
func (c *call) send() {
	c.conn.pace.settle(c.advance, costOf(len(c.frame.data), len(c.reply.data), c.method.inline))
	c.frame.release()
	c.conn.write(c.reply)
	c.reply.release()
	*c = call{} // What is idle must not keep buffers or a connection in memory.
}

// run is a worker's part in a call that is not inline.
func (c *call) run() {
	slots := c.conn.slots
	c.answer()
	c.send()
	<-slots
}

// invoke leaves a successful reply, or says why there is none.
func (c *call) invoke() (code errorCode, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.conn.server.options.Logger.Error("a call panicked", "from", c.conn.caller.Addr, "panic", cause, "stack", string(debug.Stack()))
			code, err = rpcpb.RpcResponseHeader_ERROR_RPC_SERVER, fmt.Errorf("internal error, see the server's log: %v", cause)
		}
	}()
	if c.method.refusal != nil {
		return c.method.code, c.method.refusal
	}
	c.reply.beginSuccess(c.id)
	reply, start := pbwire.OpenDelimited(c.reply.data)
	switch reply, err = c.serve(reply); {
	case errors.Is(err, errEncoding):
		return rpcpb.RpcResponseHeader_ERROR_SERIALIZING_RESPONSE, err
	case err != nil:
		return rpcpb.RpcResponseHeader_ERROR_APPLICATION, err
	}
	c.reply.data = pbwire.Close(reply, start)
	return 0, nil
}

func (c *call) serve(reply []byte) ([]byte, error) {
	if err := c.conn.checkDelegation(); err != nil {
		return nil, err
	}
	if err := c.countEntries(); err != nil {
		return nil, err
	}
	inCharge := c.conn.server.options.InCharge
	if inCharge == nil {
		return c.method.serve(c.conn.ctx, &c.conn.caller, c.request, reply)
	}
	if err := inCharge(); err != nil {
		return nil, err
	}
	reply, err := c.method.serve(c.conn.ctx, &c.conn.caller, c.request, reply)
	return reply, cmp.Or(inCharge(), err)
}
