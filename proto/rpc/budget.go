package rpc

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/proto/inflight"
)

// reserveFunc claims room for a frame that is about to be read.
type reserveFunc func(bytes int) (giveBack func(), err error)

// reserver returns nil on a server without a budget.
func (c *serverConn) reserver() reserveFunc {
	if c.server.options.Budget == nil {
		return nil
	}
	return func(bytes int) (func(), error) {
		holder := c.caller.User
		if of := c.server.options.Holder; of != nil {
			holder = of(&c.caller)
		}
		giveBack, err := c.server.options.Budget.Take(holder, bytes)
		if errors.Is(err, inflight.ErrBusy) {
			err = Retriable.Errorf("%v", err)
		}
		return giveBack, err
	}
}

// readWithin is readFrame for a frame that counts against a budget until it is
// released. Of one that is refused it keeps only the start, which says what call to
// answer, and skips the rest: a client reads no reply until it has sent it all.
func readWithin(r *bufio.Reader, limit int, reserve reserveFunc) (*buffer, error) {
	size, err := readLength(r, limit)
	if err != nil {
		return nil, err
	}
	if reserve == nil || size <= inflight.Free {
		return readBody(r, size)
	}
	giveBack, refusal := reserve(size)
	if refusal == nil {
		frame, err := readBody(r, size)
		if err != nil {
			giveBack()
			return nil, err
		}
		frame.giveBack = giveBack
		return frame, nil
	}
	frame, err := readBody(r, inflight.Free)
	if err != nil {
		return nil, err
	}
	frame.refusal = refusal
	if _, err := r.Discard(size - inflight.Free); err != nil {
		frame.release()
		return nil, fmt.Errorf("frame cut short: %w", truncation(err, true))
	}
	return frame, nil
}
