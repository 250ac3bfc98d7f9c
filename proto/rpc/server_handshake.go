package rpc

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
)

const httpRefusal = "HTTP/1.1 404 Not Found\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n" +
	"This port speaks Hadoop RPC, not HTTP. The web pages and the REST API are on another port.\r\n"

var errHTTP = errors.New("an HTTP request came to an RPC port")

// handshake reads all that comes before the first call, within the limits on
// time and connections, and fills in the caller.
func (c *serverConn) handshake() error {
	options, gate := &c.server.options, &c.server.gate
	c.pass.deadline = time.Now().Add(options.HandshakeTimeout)
	_ = c.socket.SetReadDeadline(c.pass.deadline)
	defer c.clearReadDeadline()
	gate.arrive(&c.pass, c.socket, options.MaxHandshakes)
	err := c.identify()
	switch inTime := gate.endHandshake(&c.pass); {
	case !inTime:
		return busy("more than %d clients are connecting to this port, and this one has taken longest", options.MaxHandshakes)
	case err != nil && time.Now().After(c.pass.deadline):
		return badHeader("the client has not said who it is within %s", options.HandshakeTimeout)
	case err != nil:
		return err
	case !gate.admit(&c.pass, options.MaxConnections):
		return busy("this port has its limit of %d connections: see ipc.server.max.connections", options.MaxConnections)
	}
	return nil
}

func busy(format string, limit int) error {
	return &fatalError{rpcpb.RpcResponseHeader_FATAL_UNKNOWN, Retriable, fmt.Errorf(format, limit)}
}

func (c *serverConn) identify() error {
	auth, err := c.readPreamble()
	switch {
	case err != nil:
	case auth == authSASL:
		err = c.negotiate()
	case auth == authNone:
		err = c.choose(Simple)
	default:
		err = badHeader("unknown authentication protocol %d", auth)
	}
	if err != nil {
		return err
	}
	return c.readContext()
}

func (c *serverConn) readPreamble() (auth byte, err error) {
	var preamble [7]byte
	if _, err := io.ReadFull(c.in, preamble[:]); err != nil {
		return 0, err
	}
	switch start := string(preamble[:len(magic)]); {
	case slices.Contains([]string{"GET ", "HEAD", "POST", "PUT ", "DELE", "OPTI", "PATC"}, start):
		return 0, errHTTP
	case start != magic:
		return 0, badHeader("this port speaks Hadoop RPC, which begins with %q, not %q", magic, start)
	case preamble[4] != version:
		return 0, &fatalError{rpcpb.RpcResponseHeader_FATAL_VERSION_MISMATCH, versionMismatch,
			fmt.Errorf("this server speaks RPC version %d, not %d", version, preamble[4])}
	}
	return preamble[6], nil
}

func (c *serverConn) readContext() error {
	var context rpcpb.IpcConnectionContext
	if err := c.expect(callContext, &context); err != nil {
		return err
	}
	options := &c.server.options
	err := c.caller.takeClaim(context.GetUserInfo())
	if err == nil {
		err = c.caller.shorten(options)
	}
	if err == nil && options.Authorize != nil {
		err = options.Authorize(&c.caller)
	}
	if err != nil {
		return unauthorized(AccessControl, err)
	}
	return c.permit(context.GetProtocol())
}

// takeClaim sets whom the client says it acts as beside what it has proved.
func (c *Caller) takeClaim(claim *rpcpb.UserInformation) error {
	switch user := claim.GetEffectiveUser(); {
	case c.Method == Simple && user == "":
		return errors.New("the client did not name its user")
	case c.Method == Simple:
		c.Principal, c.RealPrincipal = user, claim.GetRealUser()
	case user == "" || user == c.Principal:
	case c.Method == Token:
		return fmt.Errorf("the token is that of %s, but the client claims to be %.200q", c.Principal, user)
	default:
		c.Principal, c.RealPrincipal = user, c.Principal
	}
	if c.RealPrincipal == c.Principal {
		c.RealPrincipal = ""
	}
	return nil
}

func (c *Caller) shorten(options *ServerOptions) (err error) {
	if options.Tokens != nil {
		c.User = c.Principal // Such a token stands for an attempt, not for a principal.
		return nil
	}
	if c.User, err = options.ShortName(c.Principal); err == nil && c.RealPrincipal != "" {
		c.RealUser, err = options.ShortName(c.RealPrincipal)
	}
	return err
}

// permit is asked about each call, since a call may name another protocol than
// its connection did. Hadoop checks only the latter.
func (c *serverConn) permit(protocol string) error {
	permit := c.server.options.Permit
	if permit == nil || protocol == "" || slices.Contains(c.permitted, protocol) {
		return nil
	}
	if err := permit(&c.caller, protocol); err != nil {
		return unauthorized(AccessControl, err)
	}
	c.permitted = append(c.permitted, protocol)
	return nil
}

// expect reads the next frame of the handshake.
func (c *serverConn) expect(want int32, m proto.Message) error {
	id, frame, rest, err := c.read(maxHandshakeFrame, nil)
	if err != nil {
		return err
	}
	defer frame.release()
	name := m.ProtoReflect().Descriptor().Name()
	if id != want {
		return badHeader("expected %s with call id %d, not call id %d", name, want, id)
	}
	if _, err := decodeNext(rest, m); err != nil {
		return badHeader("cannot decode %s: %w", name, err)
	}
	return nil
}
