package rpc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

const (
	magic           = "hrpc"
	version         = 9
	protocolVersion = 1

	// The last byte of the preamble.
	authNone = 0x00
	authSASL = 0xDF

	// Call ids of the frames that are not calls.
	callNone    = -1
	callContext = -3
	callPing    = -4
	callSASL    = -33

	lengthSize = 4

	// defaultMaxFrame is the default of Hadoop's ipc.maximum.data.length.
	defaultMaxFrame = 128 << 20
	// maxHandshakeFrame bounds what a peer may send before it is known.
	maxHandshakeFrame = 64 << 10

	// readBufferSize is all the buffer that an idle connection holds. It takes
	// a usual call in one read; the rest of a larger one bypasses it.
	readBufferSize = 1 << 10
	minBufferSize  = 1 << 10
	maxPooledSize  = 256 << 10
)

var errFrameSize = errors.New("bad frame length")

// buffer holds one frame at a time.
type buffer struct {
	data []byte
	pool *sync.Pool
	// giveBack, if set, returns the frame's bytes to a budget. A frame for which
	// the budget had no room has a refusal instead, and only its start.
	giveBack func()
	refusal  error
}

// Replies have buffers of their own. They grow large, and would otherwise be held
// by every small request that waits.
var buffers, replyBuffers sync.Pool

func newBuffer() *buffer { return bufferFrom(&buffers) }

func bufferFrom(pool *sync.Pool) *buffer {
	if b, ok := pool.Get().(*buffer); ok {
		return b
	}
	return &buffer{data: make([]byte, 0, minBufferSize), pool: pool}
}

func (b *buffer) leaveBudget() {
	if b.giveBack != nil {
		b.giveBack()
	}
	b.giveBack, b.refusal = nil, nil
}

func (b *buffer) release() {
	b.leaveBudget()
	if cap(b.data) <= maxPooledSize {
		b.pool.Put(b)
	}
}

// readFrame returns the next frame without its length. Its error is io.EOF
// only between frames.
func readFrame(r *bufio.Reader, limit int) (*buffer, error) { return readWithin(r, limit, nil) }

func readLength(r *bufio.Reader, limit int) (int, error) {
	prefix, err := r.Peek(lengthSize)
	if err != nil {
		return 0, truncation(err, len(prefix) > 0)
	}
	size := int(int32(binary.BigEndian.Uint32(prefix)))
	if size <= 0 || size > limit {
		return 0, fmt.Errorf("%w: %d bytes, where 1 to %d are allowed", errFrameSize, size, limit)
	}
	_, _ = r.Discard(lengthSize) // Cannot fail after the Peek.
	return size, nil
}

func readBody(r *bufio.Reader, size int) (*buffer, error) {
	b := newBuffer()
	b.data = b.data[:0]
	// The length is only a claim, so the buffer grows as bytes arrive.
	for have := 0; have < size; have = len(b.data) {
		b.data = slices.Grow(b.data, min(have, size-have))
		b.data = b.data[:min(size, cap(b.data))]
		if n, err := io.ReadFull(r, b.data[have:]); err != nil {
			b.release()
			return nil, fmt.Errorf("frame cut short after %d of %d bytes: %w", have+n, size, truncation(err, true))
		}
	}
	return b, nil
}

func truncation(err error, inFrame bool) error {
	if inFrame && errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// frameIsBuffered reports whether readFrame can return without waiting.
func frameIsBuffered(r *bufio.Reader) bool {
	held, _ := r.Peek(r.Buffered())
	return len(held) >= lengthSize && int64(len(held)-lengthSize) >= int64(binary.BigEndian.Uint32(held))
}

// begin starts a frame, which the add methods fill and finish completes.
func (b *buffer) begin() { b.data = append(b.data[:0], 0, 0, 0, 0) }

func (b *buffer) add(m proto.Message) error {
	b.data = protowire.AppendVarint(b.data, uint64(proto.Size(m)))
	data, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(b.data, m)
	if err == nil {
		b.data = data
	}
	return err
}

func (b *buffer) finish() []byte {
	binary.BigEndian.PutUint32(b.data, uint32(len(b.data)-lengthSize))
	return b.data
}

// cutMessage splits one delimited message off the front of a frame.
func cutMessage(frame []byte) (message, rest []byte, err error) {
	message, n := protowire.ConsumeBytes(frame)
	if n < 0 {
		return nil, nil, errors.New("a message runs past the end of its frame")
	}
	return message, frame[n:], nil
}

// decodeNext reads the delimited message at the front of a frame into m.
func decodeNext(frame []byte, m proto.Message) (rest []byte, err error) {
	message, rest, err := cutMessage(frame)
	if err != nil {
		return nil, err
	}
	return rest, proto.Unmarshal(message, m)
}
