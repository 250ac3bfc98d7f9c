package rpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// clientConn is one connection of a Client. Callers write their own requests,
// and one goroutine hands out the replies.
type clientConn struct {
	client     *Client
	socket     net.Conn
	in         *bufio.Reader
	writing    chan struct{} // a lock that a context can stop waiting for
	readerDone chan struct{}

	mu      sync.Mutex
	waiting map[int32]chan<- answer
	pinger  *time.Timer
	failure error
}

// answer is a successful reply, whose frame the receiver releases, or an error.
type answer struct {
	frame *buffer
	body  []byte
	err   error
}

func (c *clientConn) usable() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure == nil
}

func (c *clientConn) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinger = time.AfterFunc(c.client.options.PingInterval, c.ping)
	go func() {
		defer close(c.readerDone)
		var err error
		for err == nil {
			err = c.deliverReply()
		}
		c.fail(err)
	}()
}

func (c *clientConn) roundTrip(ctx context.Context, id int32, request *buffer) answer {
	answers := make(chan answer, 1)
	c.mu.Lock()
	if c.failure != nil {
		defer c.mu.Unlock()
		return answer{err: c.failure}
	}
	c.waiting[id] = answers
	c.mu.Unlock()
	c.write(ctx, request)
	select {
	case a := <-answers:
		return a
	case <-ctx.Done():
		// A server that lets a call time out may have vanished without a word,
		// so the next call starts afresh unless others still wait here.
		if _, others := c.take(id); others == 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			c.fail(errors.New("connection given up after a call timed out"))
		}
		return answer{err: ctx.Err()}
	}
}

// write sends a frame unless ctx ends first. A failure reaches the callers
// through their answers.
func (c *clientConn) write(ctx context.Context, frame *buffer) {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return
	}
	deadline, _ := ctx.Deadline()
	_ = c.socket.SetWriteDeadline(deadline)
	if _, err := c.socket.Write(frame.finish()); err != nil {
		// A server that refuses a connection says why before it closes it, and
		// that is worth more than the broken pipe: let the reader find it.
		select {
		case <-c.readerDone:
		case <-ctx.Done():
		case <-time.After(lingerTime):
		}
		c.fail(fmt.Errorf("connection lost: %w", err))
	}
}

// take removes a call from those that wait, and counts the rest.
func (c *clientConn) take(id int32) (answers chan<- answer, others int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answers = c.waiting[id]
	delete(c.waiting, id)
	return answers, len(c.waiting)
}

func (c *clientConn) readReply(limit int) (*buffer, reply, error) {
	frame, err := readFrame(c.in, limit)
	if err != nil {
		return nil, reply{}, fmt.Errorf("connection lost: %w", err)
	}
	r, err := cutReply(frame.data)
	if err != nil {
		frame.release()
		return nil, reply{}, fmt.Errorf("bad reply header: %w", err)
	}
	return frame, r, nil
}

func (c *clientConn) deliverReply() error {
	frame, r, err := c.readReply(defaultMaxFrame)
	if err != nil {
		return err
	}
	if r.fatal {
		frame.release()
		return r.refusal
	}
	switch answers, _ := c.take(r.id); {
	case answers == nil: // Its caller has given up.
		frame.release()
	case r.refusal != nil:
		frame.release()
		answers <- answer{err: r.refusal}
	default:
		answers <- answer{frame: frame, body: r.body}
	}
	return nil
}

func (c *clientConn) ping() {
	c.mu.Lock()
	needed := len(c.waiting) > 0
	if c.failure == nil {
		c.pinger.Reset(c.client.options.PingInterval)
	}
	c.mu.Unlock()
	if needed {
		ctx, cancel := context.WithTimeout(c.client.closed, c.client.options.Timeout)
		defer cancel()
		frame := newBuffer()
		defer frame.release()
		frame.beginRequest(callPing, c.client.id[:])
		c.write(ctx, frame)
	}
}

// fail ends the connection and every call on it. The first cause stands.
func (c *clientConn) fail(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return
	}
	c.failure = cause
	c.pinger.Stop()
	_ = c.socket.Close()
	for _, answers := range c.waiting {
		answers <- answer{err: cause}
	}
	clear(c.waiting)
}
