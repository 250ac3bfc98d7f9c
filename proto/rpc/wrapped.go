package rpc

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/internal/sasl"
)

var errWrapping = errors.New("bad SASL wrapping")

// wrapped is a connection whose bytes travel signed or encrypted, inside SASL
// frames. Those need not begin and end where the frames within them do. One
// goroutine may read while another writes.
type wrapped struct {
	net.Conn
	in    *bufio.Reader
	layer *sasl.Layer
	// clientID is nil on a server.
	clientID []byte
	// limit is the size of the largest frame within. Stock peers wrap a frame whole.
	limit int
	// stall, on a server, bounds the wait for the rest of a SASL frame while no deadline is set.
	stall    time.Duration
	deadline time.Time
	// reserve, on a server, counts a message against its budget. giveBack ends that.
	reserve  reserveFunc
	giveBack func()

	unread  []byte
	failure error
}

// wrap returns what takes the place of a socket and its reader.
func wrap(w *wrapped) (net.Conn, *bufio.Reader) { return w, bufio.NewReaderSize(w, readBufferSize) }

func (w *wrapped) Read(p []byte) (int, error) {
	for len(w.unread) == 0 {
		if w.failure != nil {
			return 0, w.failure
		}
		if _, err := w.in.Peek(1); err != nil {
			return 0, err
		}
		w.unread, w.failure = w.next()
	}
	n := copy(p, w.unread)
	if w.unread = w.unread[n:]; len(w.unread) == 0 {
		w.dropMessage() // An idle connection must not hold on to its last message.
	}
	return n, nil
}

func (w *wrapped) dropMessage() {
	if w.giveBack != nil {
		w.giveBack()
	}
	w.unread, w.giveBack = nil, nil
}

// SetReadDeadline is for the goroutine that reads, on a server.
func (w *wrapped) SetReadDeadline(deadline time.Time) error {
	if w.stall > 0 {
		w.deadline = deadline
	}
	return w.Conn.SetReadDeadline(deadline)
}

func (w *wrapped) next() ([]byte, error) {
	if w.stall > 0 && w.deadline.IsZero() && !frameIsBuffered(w.in) {
		_ = w.Conn.SetReadDeadline(time.Now().Add(w.stall))
		defer w.Conn.SetReadDeadline(time.Time{}) //nolint:errcheck // The next read reports a broken socket.
	}
	frame, err := readWithin(w.in, w.limit+2*sasl.Overhead, w.reserve)
	if err != nil {
		return nil, w.refuse(err)
	}
	defer frame.release()
	if frame.refusal != nil {
		// Without this message no later one can be unwrapped, so the connection ends.
		return nil, &fatalError{rpcpb.RpcResponseHeader_FATAL_UNKNOWN, ClassOf(frame.refusal), frame.refusal}
	}
	w.dropMessage() // It may have been empty.
	w.giveBack, frame.giveBack = frame.giveBack, nil
	token, err := w.cutToken(frame.data)
	if err == nil {
		token, err = w.layer.Unwrap(token)
	}
	if err != nil {
		return nil, w.refuse(fmt.Errorf("%w: %w", errWrapping, err))
	}
	return token, nil
}

// refuse makes a server tell its client what was wrong.
func (w *wrapped) refuse(err error) error {
	if w.clientID != nil {
		return err
	}
	return badHeader("cannot read a frame: %w", err)
}

func (w *wrapped) cutToken(frame []byte) ([]byte, error) {
	var r reply
	var err error
	if w.clientID == nil {
		r.id, r.body, err = cutCallID(frame)
	} else {
		r, err = cutReply(frame)
	}
	if err != nil {
		return nil, err
	}
	var m rpcpb.RpcSasl
	if _, err := decodeNext(r.body, &m); err != nil || r.id != callSASL || m.GetState() != rpcpb.RpcSasl_WRAP {
		return nil, errors.New("a frame came without the protection that was agreed")
	}
	return m.Token, nil
}

func (w *wrapped) Write(p []byte) (written int, err error) {
	frame := newBuffer()
	defer frame.release()
	for message := range slices.Chunk(p, w.layer.MaxMessage()) {
		if w.clientID == nil {
			frame.beginSuccess(callSASL)
		} else {
			frame.beginRequest(callSASL, w.clientID)
		}
		m := &rpcpb.RpcSasl{State: rpcpb.RpcSasl_WRAP.Enum()}
		if m.Token, err = w.layer.Wrap(message); err == nil {
			err = frame.add(m)
		}
		if err == nil {
			_, err = w.Conn.Write(frame.finish())
		}
		if err != nil {
			return written, err
		}
		written += len(message)
	}
	return written, nil
}
