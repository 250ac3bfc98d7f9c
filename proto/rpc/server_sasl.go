package rpc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fairisle/fairisle/proto/internal/digest"
	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// methods lists how a client may say who it is, in the order that it should prefer.
func (o *ServerOptions) methods() []AuthMethod {
	if o.Tokens != nil {
		return []AuthMethod{Token}
	}
	login := Simple
	if o.Kerberos != nil {
		login = Kerberos
	}
	if o.Delegation != nil {
		return []AuthMethod{Token, login}
	}
	return []AuthMethod{login}
}

// choose records a client's method, unless the port does not take it.
func (c *serverConn) choose(method AuthMethod) error {
	methods, need := c.server.options.methods(), "a token"
	if slices.Contains(methods, method) {
		c.caller.Method = method
		return nil
	}
	if slices.Contains(methods, Kerberos) {
		need = "Kerberos: set hadoop.security.authentication to kerberos, and run kinit"
	} else if slices.Contains(methods, Simple) {
		need = "only a name"
	}
	return unauthorized(AccessControl, fmt.Errorf("%s authentication is not enabled on this port: it needs %s", method, need))
}

// negotiate runs the SASL exchange. Clients open one whenever they hold any
// token at all, so a port without tokens has to answer it too.
func (c *serverConn) negotiate() error {
	if _, err := c.expectSASL(rpcpb.RpcSasl_NEGOTIATE); err != nil {
		return err
	}
	options := &c.server.options
	if options.methods()[0] == Simple {
		// Success without an exchange tells the client to fall back to SIMPLE.
		c.caller.Method = Simple
		return c.succeed(nil, nil)
	}
	challenge := digest.NewChallenge(options.Protection)
	if err := c.sendSASL(options.offer(challenge)); err != nil {
		return err
	}
	choice, err := c.expectSASL(rpcpb.RpcSasl_INITIATE)
	if err != nil {
		return err
	}
	if len(choice.Auths) != 1 {
		return badHeader("expected SASL INITIATE with one method, not %d", len(choice.Auths))
	}
	method := AuthMethod(choice.Auths[0].GetMethod())
	if _, known := mechanisms[method]; !known {
		return badHeader("unknown authentication method %.40q", method)
	}
	switch err := c.choose(method); {
	case err != nil || method == Simple: // Such a client does not wait for an answer.
		return err
	case method == Token:
		return c.verifyToken(challenge, choice.Token)
	default:
		return c.verifyTicket(choice.Token)
	}
}

func (o *ServerOptions) offer(challenge digest.Challenge) *rpcpb.RpcSasl {
	offer := &rpcpb.RpcSasl{State: rpcpb.RpcSasl_NEGOTIATE.Enum()}
	for _, method := range o.methods() {
		auth := &rpcpb.RpcSasl_SaslAuth{Method: new(string(method)), Mechanism: new(mechanisms[method])}
		switch method {
		case Token:
			auth.Protocol, auth.ServerId, auth.Challenge = new(""), new(digest.Realm), challenge.Bytes()
		case Kerberos:
			name := o.Kerberos.Names[0]
			auth.Protocol, auth.ServerId = &name.Service, &name.Host
		}
		offer.Auths = append(offer.Auths, auth)
	}
	return offer
}

func (c *serverConn) verifyToken(challenge digest.Challenge, response []byte) error {
	options, caller := &c.server.options, &c.caller
	proof, layer, err := challenge.Verify(response, func(identifier []byte) (password []byte, err error) {
		if caller.TokenIdentifier = identifier; options.Tokens != nil {
			password, caller.Principal, err = options.Tokens(identifier)
		} else {
			password, caller.Principal, caller.RealPrincipal, err = options.Delegation(identifier)
		}
		return password, err
	})
	if err != nil {
		return unauthorized(InvalidToken, fmt.Errorf("token refused: %w", err))
	}
	return c.succeed(proof, layer)
}

// checkDelegation is asked at each call. A connection may stay open for ever, and
// must not outlast the delegation token that it was made with.
func (c *serverConn) checkDelegation() error {
	options := &c.server.options
	if c.caller.Method != Token || options.Tokens != nil {
		return nil
	}
	if _, _, _, err := options.Delegation(c.caller.TokenIdentifier); err != nil {
		return classOr(err, InvalidToken).Errorf("token refused: %v", err)
	}
	return nil
}

func (c *serverConn) verifyTicket(token []byte) error {
	var lost error
	client, layer, err := sasl.Accept(c.server.options.Kerberos, c.server.options.Protection, token, func(token []byte) ([]byte, error) {
		var response *rpcpb.RpcSasl
		if lost = c.sendSASL(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_CHALLENGE.Enum(), Token: token}); lost == nil {
			response, lost = c.expectSASL(rpcpb.RpcSasl_RESPONSE)
		}
		return response.GetToken(), lost
	})
	if err != nil && !errors.Is(err, lost) {
		// Not AccessControl, which is final: after a change of keys a new ticket will do.
		return unauthorized(saslException, err)
	} else if err != nil {
		return err
	}
	c.caller.Principal = client
	return c.succeed(nil, layer)
}

// succeed ends the exchange. All that follows goes through the layer, if there is one.
func (c *serverConn) succeed(token []byte, layer *sasl.Layer) error {
	err := c.sendSASL(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_SUCCESS.Enum(), Token: token})
	if layer != nil {
		options := &c.server.options
		c.socket, c.in = wrap(&wrapped{
			Conn: c.socket, in: c.in, layer: layer, limit: options.MaxFrame, stall: options.StallTimeout, deadline: c.pass.deadline, reserve: c.reserve,
		})
	}
	return err
}

func (c *serverConn) expectSASL(state rpcpb.RpcSasl_SaslState) (*rpcpb.RpcSasl, error) {
	var m rpcpb.RpcSasl
	if err := c.expect(callSASL, &m); err != nil {
		return nil, err
	}
	if m.GetState() != state {
		return nil, badHeader("expected SASL %s, not %s", state, m.GetState())
	}
	return &m, nil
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
