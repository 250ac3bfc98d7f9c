package rpc

import (
	"bufio"
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/internal/digest"
	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func (c *Client) dial(ctx context.Context, protocol string) (*clientConn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	conn := &clientConn{
		client: c, socket: socket, in: bufio.NewReaderSize(socket, readBufferSize),
		writing: make(chan struct{}, 1), readerDone: make(chan struct{}), waiting: map[int32]chan<- answer{},
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = conn.handshake(protocol, c.token.Load())
	if !stop() || err != nil {
		_ = socket.Close()
		return nil, cmp.Or(err, ctx.Err())
	}
	conn.start()
	return conn, nil
}

func (c *clientConn) handshake(protocol string, token *yarnpb.Token) error {
	auth := byte(authNone)
	if token != nil {
		auth = authSASL
	}
	_, err := c.socket.Write(append([]byte(magic), version, 0, auth))
	proved := false
	if err == nil && token != nil {
		proved, err = c.negotiate(token)
	}
	if err != nil {
		return err
	}
	context := &rpcpb.IpcConnectionContext{Protocol: &protocol}
	if options := &c.client.options; !proved {
		context.UserInfo = &rpcpb.UserInformation{EffectiveUser: &options.User}
		if options.RealUser != "" {
			context.UserInfo.RealUser = &options.RealUser
		}
	}
	return c.send(callContext, context)
}

// negotiate runs the SASL exchange, and reports whether the server took the
// token rather than fall back to SIMPLE.
func (c *clientConn) negotiate(token *yarnpb.Token) (proved bool, err error) {
	offer, err := c.exchange(&rpcpb.RpcSasl{State: rpcpb.RpcSasl_NEGOTIATE.Enum()})
	if err != nil || offer.GetState() == rpcpb.RpcSasl_SUCCESS {
		return false, err
	}
	var offered []string
	for _, auth := range offer.Auths {
		// A port that takes SIMPLE too wants delegation tokens, not ours.
		if auth.GetMethod() == methodSimple {
			return false, c.send(callSASL, initiate(auth, nil))
		}
		offered = append(offered, auth.GetMethod()+"/"+auth.GetMechanism())
	}
	i := slices.Index(offered, methodToken+"/"+mechanismDigest)
	if i < 0 {
		return false, AccessControl.Errorf("the server accepts only %v, which this client does not support", offered)
	}
	return true, c.proveToken(offer.Auths[i], token)
}

func (c *clientConn) proveToken(auth *rpcpb.RpcSasl_SaslAuth, token *yarnpb.Token) error {
	response, proof, err := digest.Respond(auth.Challenge, token.Identifier, token.Password)
	if err != nil {
		return err
	}
	outcome, err := c.exchange(initiate(auth, response))
	if err != nil {
		return err
	}
	if outcome.GetState() != rpcpb.RpcSasl_SUCCESS || subtle.ConstantTimeCompare(outcome.Token, proof) != 1 {
		return errors.New("the server could not prove that it knows the token")
	}
	return nil
}

// initiate chooses a method. A Java server compares the entry with the one that
// it offered, field by field, so it goes back unchanged but for its challenge.
func initiate(auth *rpcpb.RpcSasl_SaslAuth, response []byte) *rpcpb.RpcSasl {
	auth.Challenge = nil
	return &rpcpb.RpcSasl{State: rpcpb.RpcSasl_INITIATE.Enum(), Token: response, Auths: []*rpcpb.RpcSasl_SaslAuth{auth}}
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

func (c *clientConn) send(id int32, m proto.Message) error {
	frame := newBuffer()
	defer frame.release()
	frame.beginRequest(id, c.client.id[:])
	if err := frame.add(m); err != nil {
		return err
	}
	_, err := c.socket.Write(frame.finish())
	return err
}
