package rpc

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/proto/inflight"
)

const (
	// entryBytes is about what a message or a string has on the wire in real calls. An
	// empty one has two bytes there, and takes as much memory as a real one once it is decoded.
	entryBytes = 16
	// maxDepth is far beyond any real request.
	maxDepth = 100
)

// countEntries makes a call count for what its entries would have in a real one, if
// that is more than its frame has.
func (c *call) countEntries() error {
	if c.conn.reserve == nil || len(c.request) <= inflight.Free {
		return nil
	}
	entries := entriesIn(c.request, c.method.request, maxDepth)
	if entries*entryBytes <= len(c.frame.data) {
		return nil
	}
	c.frame.leaveBudget()
	giveBack, err := c.conn.reserve(entries * entryBytes)
	if err != nil {
		return fmt.Errorf("%w (each of its %d entries counts as %d bytes)", err, entries, entryBytes)
	}
	c.frame.giveBack = giveBack
	return nil
}

// entriesIn counts an encoded message's inner messages and the strings of its lists,
// as far as it is well formed.
func entriesIn(data []byte, message protoreflect.MessageDescriptor, depth int) (count int) {
	if depth == 0 {
		return len(data) / 2
	}
	for fields := message.Fields(); len(data) > 0; {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		switch field := fields.ByNumber(number); {
		case field == nil || kind != protowire.BytesType:
		case field.Message() != nil:
			_, _, tagSize := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tagSize:])
			count += 1 + entriesIn(inner, field.Message(), depth-1)
		case field.IsList():
			count++
		}
		data = data[size:]
	}
	return count
}
