package rpc

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/principal"
	"github.com/fairisle/fairisle/proto/internal/digest"
	"github.com/fairisle/fairisle/proto/internal/rpcpb"
)

// SASL methods, as a server lists them.
const (
	methodSimple    = "SIMPLE"
	methodToken     = "TOKEN"
	mechanismDigest = "DIGEST-MD5"
)

const httpRefusal = "HTTP/1.1 404 Not Found\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n" +
	"This port speaks Hadoop RPC, not HTTP. The web pages and the REST API are on another port.\r\n"

var (
	errHTTP        = errors.New("an HTTP request came to an RPC port")
	errTokenNeeded = errors.New("SIMPLE authentication is not enabled on this port: it needs a token")
)

// handshake reads all that comes before the first call, and fills in the caller.
func (c *serverConn) handshake() error {
	_ = c.socket.SetReadDeadline(time.Now().Add(c.server.options.StallTimeout))
	defer c.clearReadDeadline()
	auth, err := c.readPreamble()
	switch {
	case err != nil:
	case auth == authSASL:
		err = c.negotiate()
	case auth != authNone:
		err = badHeader("unknown authentication protocol %d", auth)
	case c.server.options.Tokens != nil:
		err = unauthorized(AccessControl, errTokenNeeded)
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

// negotiate runs the SASL exchange. Clients open one whenever they hold any
// token at all, so a port without tokens has to answer it too.
func (c *serverConn) negotiate() error {
	var opening rpcpb.RpcSasl
	if err := c.expect(callSASL, &opening); err != nil {
		return err
	}
	if opening.GetState() != rpcpb.RpcSasl_NEGOTIATE {
		return badHeader("a SASL exchange begins with NEGOTIATE, not %s", opening.GetState())
	}
	if c.server.options.Tokens == nil {
		// Success without an exchange tells the client to fall back to SIMPLE.
		return c.sendSASL(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_SUCCESS.Enum()})
	}
	challenge := digest.NewChallenge()
	err := c.sendSASL(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_NEGOTIATE.Enum(), Auths: []*rpcpb.RpcSasl_SaslAuth{{
		Method: new(methodToken), Mechanism: new(mechanismDigest),
		Protocol: new(""), ServerId: new(digest.Realm), Challenge: challenge.Bytes(),
	}}})
	if err != nil {
		return err
	}
	var choice rpcpb.RpcSasl
	if err := c.expect(callSASL, &choice); err != nil {
		return err
	}
	if choice.GetState() != rpcpb.RpcSasl_INITIATE || len(choice.Auths) != 1 {
		return badHeader("expected SASL INITIATE with one method, not %s with %d", choice.GetState(), len(choice.Auths))
	}
	if method := choice.Auths[0].GetMethod(); method != methodToken {
		return unauthorized(AccessControl, fmt.Errorf("%.40q authentication is not enabled on this port: it needs a token", method))
	}
	return c.verifyToken(challenge, choice.Token)
}

func (c *serverConn) verifyToken(challenge digest.Challenge, response []byte) error {
	proof, err := challenge.Verify(response, func(identifier []byte) (password []byte, err error) {
		c.caller.TokenIdentifier = identifier
		password, c.caller.User, err = c.server.options.Tokens(identifier)
		return password, err
	})
	if err != nil {
		return unauthorized(InvalidToken, fmt.Errorf("token refused: %w", err))
	}
	return c.sendSASL(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_SUCCESS.Enum(), Token: proof})
}

func (c *serverConn) readContext() error {
	var context rpcpb.IpcConnectionContext
	if err := c.expect(callContext, &context); err != nil {
		return err
	}
	user, realUser := context.GetUserInfo().GetEffectiveUser(), context.GetUserInfo().GetRealUser()
	switch {
	case c.server.options.Tokens != nil:
		if user != "" && user != c.caller.User {
			return unauthorized(AccessControl, fmt.Errorf("the token is that of %s, but the client claims to be %.200q", c.caller.User, user))
		}
	case user == "":
		return unauthorized(AccessControl, errors.New("the client did not name its user"))
	default:
		c.caller.User = principal.ShortName(user)
		if realUser != user {
			c.caller.RealUser = principal.ShortName(realUser)
		}
	}
	if authorize := c.server.options.Authorize; authorize != nil {
		if err := authorize(&c.caller); err != nil {
			return unauthorized(AccessControl, err)
		}
	}
	return nil
}

// expect reads the next frame of the handshake.
func (c *serverConn) expect(want int32, m proto.Message) error {
	id, frame, rest, err := c.read(maxHandshakeFrame)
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

func (c *serverConn) sendSASL(m *rpcpb.RpcSasl) error {
	frame := newBuffer()
	defer frame.release()
	frame.beginSuccess(callSASL)
	if err := frame.add(m); err != nil {
		return err
	}
	c.write(frame)
	return nil
}
