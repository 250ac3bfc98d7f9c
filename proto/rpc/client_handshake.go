package rpc

import (
	"bufio"
	"cmp"
	"context"
	"net"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func (c *Client) dial(ctx context.Context, protocol string) (*clientConn, error) {
	conn, err := c.open(ctx, protocol)
	if err == nil {
		conn.start()
	}
	return conn, err
}

func (c *Client) open(ctx context.Context, protocol string) (*clientConn, error) {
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
	return conn, nil
}

// Connect returns a connection that is past its handshake, for a caller that
// writes frames of its own. Any signing or encryption happens inside it.
func Connect(ctx context.Context, address, protocol string, options ClientOptions) (net.Conn, error) {
	c := NewClient(address, options)
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	conn, err := c.open(ctx, protocol)
	if err != nil {
		return nil, err
	}
	return &bufferedConn{conn.socket, conn.in}, nil
}

type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *clientConn) handshake(protocol string, token *yarnpb.Token) error {
	options, method := &c.client.options, Simple
	auth := byte(authNone)
	if token != nil || options.Kerberos != nil || options.RefuseSimple {
		auth = authSASL
	}
	_, err := c.socket.Write(append([]byte(magic), version, 0, auth))
	if err == nil && auth == authSASL {
		method, err = c.negotiate(token)
	}
	if err != nil {
		return err
	}
	context := &rpcpb.IpcConnectionContext{Protocol: &protocol}
	switch {
	case method == Token:
	case options.RealUser == "" && method == Kerberos:
		context.UserInfo = &rpcpb.UserInformation{EffectiveUser: new(options.Kerberos.Principal())}
	case options.RealUser == "" || method == Kerberos:
		context.UserInfo = &rpcpb.UserInformation{EffectiveUser: &options.User}
	default:
		context.UserInfo = &rpcpb.UserInformation{EffectiveUser: &options.User, RealUser: &options.RealUser}
	}
	return c.send(callContext, context)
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
