package rpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// ErrClosed is the cause of every failure of a Client that has been closed.
var ErrClosed = errors.New("the client is closed")

// ClientOptions configures a Client.
type ClientOptions struct {
	// User is whom to act as. A server that accepts Token does not ask for it.
	User string
	// RealUser is who logged in, when impersonating User.
	RealUser string
	// Token is presented to a server that asks for one.
	Token *yarnpb.Token
	// Kerberos proves the client to a server that asks for a ticket and is Server.
	// User is then whom to impersonate if RealUser is set, and is otherwise ignored.
	Kerberos *kerberos.Identity
	Server   kerberos.Server
	// Protection lists the levels that will do, best liked first. Default Authentication.
	Protection []Protection
	// RefuseSimple keeps the client from going on with a server that wants no proof, and so gives none.
	RefuseSimple bool
	// Timeout bounds each call, connecting included. Default two minutes.
	Timeout time.Duration
	// PingInterval is how often the server is reminded of a waiting call, so
	// that it does not take the connection for idle. Default one minute.
	PingInterval time.Duration
}

// Client calls one server over one connection, which it opens when first needed
// and again after it has broken. It never repeats a call, since only the caller
// knows whether that is safe. It may be used from many goroutines.
type Client struct {
	address  string
	options  ClientOptions
	id       [16]byte
	token    atomic.Pointer[yarnpb.Token]
	lastCall atomic.Int32

	closed  context.Context
	close   context.CancelFunc
	dialing chan struct{} // a lock that a context can stop waiting for
	conn    atomic.Pointer[clientConn]
}

// NewClient returns a client of the server at host:port.
func NewClient(address string, options ClientOptions) *Client {
	options.Timeout = cmp.Or(options.Timeout, 2*time.Minute)
	options.PingInterval = cmp.Or(options.PingInterval, time.Minute)
	options.Protection = orAuthentication(options.Protection)
	c := &Client{address: address, options: options, dialing: make(chan struct{}, 1)}
	c.closed, c.close = context.WithCancel(context.Background())
	_, _ = rand.Read(c.id[:]) // Never fails.
	c.token.Store(options.Token)
	return c
}

// SetToken replaces the token that later connections present.
func (c *Client) SetToken(token *yarnpb.Token) { c.token.Store(token) }

// Close fails the calls under way, and all later ones.
func (c *Client) Close() {
	c.close()
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	if conn := c.conn.Load(); conn != nil {
		conn.fail(ErrClosed)
		<-conn.readerDone
	}
}

// Call invokes a method. A refusal by the server is returned as an *Error.
func Call[Request, Response proto.Message](ctx context.Context, c *Client, m Method[Request, Response], request Request) (Response, error) {
	protocol, name := m.split()
	response := empty[Response]()
	err := c.call(ctx, protocol, name, request, response)
	if err == nil {
		return response, nil
	}
	if _, refused := errors.AsType[*Error](err); !refused {
		err = fmt.Errorf("%s at %s: %w", name, c.address, err)
	}
	var none Response
	return none, err
}

func (c *Client) call(ctx context.Context, protocol, name string, request, response proto.Message) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	id := c.lastCall.Add(1) & math.MaxInt32
	frame := newBuffer()
	defer frame.release()
	frame.beginRequest(id, c.id[:])
	frame.addMethod(protocol, name)
	if err := frame.add(request); err != nil {
		return fmt.Errorf("cannot encode the request: %w", err)
	}
	conn, err := c.connection(ctx, protocol)
	if err != nil {
		return err
	}
	answer := conn.roundTrip(ctx, id, frame)
	if answer.err != nil {
		return answer.err
	}
	defer answer.frame.release()
	if _, err := decodeNext(answer.body, response); err != nil {
		return fmt.Errorf("cannot decode the response: %w", err)
	}
	return nil
}

// connection returns a connection that is not known to be broken.
func (c *Client) connection(ctx context.Context, protocol string) (*clientConn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if conn := c.conn.Load(); conn.usable() {
		return conn, nil
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.closed.Err() != nil {
		return nil, ErrClosed
	}
	if conn := c.conn.Load(); conn.usable() {
		return conn, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.closed, func() { cancel(ErrClosed) })()
	conn, err := c.dial(ctx, protocol)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c.conn.Store(conn)
	return conn, nil
}
