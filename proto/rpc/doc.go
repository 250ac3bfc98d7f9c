// Package rpc is Hadoop's RPC protocol, version 9, with protocol buffers.
//
// A connection opens with a seven-byte preamble, an optional SASL exchange and
// a context that names the user. From then on each frame is a length and a few
// delimited messages. Calls are multiplexed, and replies come in any order.
//
// A [Method] ties a name to its request and response types. [Handle] serves
// one on a [Server], and [Call] invokes one through a [Client]. Failures travel
// as the name of a Java exception, a [Class], which decides whether a stock
// client gives up or retries.
//
// [HandleInline] is for the few methods that make up most of the traffic. A
// connection that floods a server is slowed down, and never refused.
package rpc

import (
	"strings"

	"google.golang.org/protobuf/proto"
)

// Method is a protocol's name, a slash and a method's name. Its type
// parameters are the messages that the method takes and returns.
type Method[Request, Response proto.Message] string

func (m Method[Request, Response]) split() (protocol, name string) {
	protocol, name, _ = strings.Cut(string(m), "/")
	return protocol, name
}

// empty returns a new message of the type that M points to.
func empty[M proto.Message]() M {
	var none M
	return none.ProtoReflect().New().Interface().(M)
}
