package rpc

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/fairisle/fairisle/proto/internal/digest"
	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/internal/sasl"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// delegationKind is the one kind of token that a port wants which also takes a plain name.
const delegationKind = "RM_DELEGATION_TOKEN"

type authOffer = rpcpb.RpcSasl_SaslAuth

// negotiate runs the SASL exchange, and returns the method that it came to.
func (c *clientConn) negotiate(token *yarnpb.Token) (AuthMethod, error) {
	offer, err := c.exchange(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_NEGOTIATE.Enum()})
	if err != nil {
		return "", err
	}
	offered := map[AuthMethod]*authOffer{}
	var names []string
	for _, auth := range offer.Auths {
		names = append(names, auth.GetMethod())
		if method := AuthMethod(auth.GetMethod()); auth.GetMechanism() == mechanisms[method] {
			offered[method] = auth
		}
	}
	options, fallsBack := &c.client.options, offer.GetState() == rpcpb.RpcSasl_SUCCESS
	switch {
	case offered[Token] != nil && token != nil && (offered[Simple] == nil || token.GetKind() == delegationKind):
		return Token, c.proveToken(offered[Token], token)
	case offered[Kerberos] != nil && options.Kerberos != nil:
		return Kerberos, c.proveTicket(offered[Kerberos])
	case !fallsBack && offered[Simple] == nil:
		return "", AccessControl.Errorf("%s accepts only %.80q, for which this client has no credentials", c.client.address, names)
	case options.RefuseSimple:
		return "", AccessControl.Errorf("%s asks to do without authentication, but this client is configured for Kerberos: see ipc.client.fallback-to-simple-auth-allowed", c.client.address)
	case fallsBack:
		return Simple, nil
	default:
		return Simple, c.send(callSASL, initiate(offered[Simple], nil))
	}
}

// cannotProve makes a failure on our own side final, as a server's refusal is.
func (c *clientConn) cannotProve(err error) error {
	return AccessControl.Errorf("cannot authenticate to %s: %v", c.client.address, err)
}

func (c *clientConn) proveToken(auth *authOffer, token *yarnpb.Token) error {
	response, err := digest.Respond(auth.Challenge, token.Identifier, token.Password, c.client.options.Protection)
	if err != nil {
		return c.cannotProve(err)
	}
	outcome, err := c.exchange(initiate(auth, response.Token))
	if err != nil {
		return err
	}
	if outcome.GetState() != rpcpb.RpcSasl_SUCCESS || subtle.ConstantTimeCompare(outcome.Token, response.Proof) != 1 {
		return errors.New("the server could not prove that it knows the token")
	}
	c.protect(response.Layer)
	return nil
}

func (c *clientConn) proveTicket(auth *authOffer) error {
	options := &c.client.options
	host, _, _ := net.SplitHostPort(c.client.address)
	service, err := options.Kerberos.Expect(options.Server, host, auth.GetProtocol(), auth.GetServerId())
	if err != nil {
		return c.cannotProve(err)
	}
	attempt, err := options.Kerberos.Initiate(service)
	if err != nil && options.Kerberos.HasKeytab() {
		return err // A daemon should try again: the KDC may come back, or new keys arrive.
	} else if err != nil {
		return c.cannotProve(err)
	}
	var lost error
	respond := func(token []byte) ([]byte, error) {
		m := &rpcpb.RpcSasl{State: rpcpb.RpcSasl_RESPONSE.Enum(), Token: token}
		if slices.Equal(token, attempt.Token) {
			m = initiate(auth, token)
		}
		m, lost = c.exchange(m)
		return m.GetToken(), lost
	}
	last, layer, err := sasl.Initiate(attempt, options.Protection, respond)
	if err == nil {
		_, err = respond(last)
	}
	switch {
	case err == nil:
		c.protect(layer)
	case lost == nil:
		return c.cannotProve(err)
	case errors.Is(lost, saslException):
		options.Kerberos.Forget(service)
	}
	return err
}

func (c *clientConn) protect(layer *sasl.Layer) {
	if layer != nil {
		c.socket, c.in = wrap(&wrapped{Conn: c.socket, in: c.in, layer: layer, clientID: c.client.id[:], limit: defaultMaxFrame})
	}
}

// initiate chooses a method. A Java server compares the entry with the one that
// it offered, field by field, so it goes back unchanged but for its challenge.
func initiate(auth *authOffer, response []byte) *rpcpb.RpcSasl {
	auth.Challenge = nil
	return &rpcpb.RpcSasl{State: rpcpb.RpcSasl_INITIATE.Enum(), Token: response, Auths: []*authOffer{auth}}
}

func (c *clientConn) exchange(m *rpcpb.RpcSasl) (*rpcpb.RpcSasl, error) {
	if err := c.send(callSASL, m); err != nil {
		return nil, err
	}
	frame, r, err := c.readReply(maxHandshakeFrame)
	if err != nil {
		return nil, err
	}
	defer frame.release()
	if r.refusal != nil {
		return nil, r.refusal
	}
	var next rpcpb.RpcSasl
	if _, err := decodeNext(r.body, &next); err != nil {
		return nil, fmt.Errorf("bad SASL message: %w", err)
	}
	return &next, nil
}
