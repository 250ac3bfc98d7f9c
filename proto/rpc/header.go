package rpc

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/pbwire"
)

// The headers of ordinary calls are read and written here field by field,
// because the generated code would allocate a dozen times for each call. Tests
// hold this file to the generated messages.

// header is the first few fields of any header message, by field number.
type header struct {
	present [4]bool
	numbers [4]uint64
	texts   [4][]byte
}

// cut reads the delimited header at the front of a frame. Texts point into it.
func (h *header) cut(frame []byte) (rest []byte, err error) {
	message, rest, err := cutMessage(frame)
	if err != nil {
		return nil, err
	}
	r := pbwire.Read(message)
	for r.Next() {
		field := r.Tag >> pbwire.Field
		switch wanted := int(field) < len(h.present); {
		case wanted && r.Tag == field<<pbwire.Field|pbwire.Varint:
			h.present[field], h.numbers[field] = true, r.Number
		case wanted && r.Tag == field<<pbwire.Field|pbwire.Bytes:
			h.present[field], h.texts[field] = true, r.Text
		}
	}
	return rest, r.Err
}

// cutCallID reads an RpcRequestHeader.
func cutCallID(frame []byte) (id int32, rest []byte, err error) {
	const kind, operation, callID = 1, 2, 3
	var h header
	switch rest, err = h.cut(frame); {
	case err != nil:
		return 0, nil, err
	case !h.present[callID]:
		return 0, nil, errors.New("the call id is missing")
	case h.numbers[kind] != uint64(rpcpb.RpcKind_RPC_PROTOCOL_BUFFER):
		return 0, nil, errors.New("only protocol buffer calls are served")
	case h.numbers[operation] != uint64(rpcpb.RpcRequestHeader_RPC_FINAL_PACKET):
		return 0, nil, errors.New("a call has to fit in one frame")
	}
	return int32(protowire.DecodeZigZag(h.numbers[callID])), rest, nil
}

// cutMethod reads a RequestHeader.
func cutMethod(frame []byte) (protocol, name []byte, version uint64, rest []byte, err error) {
	var h header
	rest, err = h.cut(frame)
	return h.texts[2], h.texts[1], h.numbers[3], rest, err
}

// cutReply reads an RpcResponseHeader. A refusal is returned as such, and
// fatal says whether it ends the connection.
func cutReply(frame []byte) (r reply, err error) {
	const callID, status = 1, 2
	var h header
	if r.body, err = h.cut(frame); err != nil {
		return r, err
	}
	r.id = int32(h.numbers[callID])
	if h.present[status] && h.numbers[status] == uint64(rpcpb.RpcResponseHeader_SUCCESS) {
		return r, nil
	}
	var full rpcpb.RpcResponseHeader
	if _, err := decodeNext(frame, &full); err != nil {
		return r, err
	}
	r.refusal = &Error{Class(full.GetExceptionClassName()), full.GetErrorMsg()}
	r.fatal = full.GetStatus() == rpcpb.RpcResponseHeader_FATAL
	return r, nil
}

type reply struct {
	id      int32
	body    []byte
	refusal error
	fatal   bool
}

// beginRequest starts a frame with an RpcRequestHeader.
func (b *buffer) beginRequest(id int32, clientID []byte) {
	var scratch [32]byte
	h := appendNumber(scratch[:0], 1, uint64(rpcpb.RpcKind_RPC_PROTOCOL_BUFFER))
	h = appendNumber(h, 2, uint64(rpcpb.RpcRequestHeader_RPC_FINAL_PACKET))
	h = appendNumber(h, 3, protowire.EncodeZigZag(int64(id)))
	h = protowire.AppendBytes(protowire.AppendTag(h, 4, protowire.BytesType), clientID)
	h = appendNumber(h, 5, 0)
	b.begin()
	b.data = protowire.AppendBytes(b.data, h)
}

// addMethod adds a RequestHeader.
func (b *buffer) addMethod(protocol, name string) {
	var scratch [128]byte
	h := protowire.AppendString(protowire.AppendTag(scratch[:0], 1, protowire.BytesType), name)
	h = protowire.AppendString(protowire.AppendTag(h, 2, protowire.BytesType), protocol)
	b.data = protowire.AppendBytes(b.data, appendNumber(h, 3, protocolVersion))
}

// beginSuccess starts a frame with the RpcResponseHeader of a success.
func (b *buffer) beginSuccess(id int32) {
	var scratch [16]byte
	h := appendNumber(scratch[:0], 1, uint64(uint32(id)))
	h = appendNumber(h, 2, uint64(rpcpb.RpcResponseHeader_SUCCESS))
	b.begin()
	b.data = protowire.AppendBytes(b.data, appendNumber(h, 3, version))
}

// setFailure fills the buffer with a refusal, which has no body.
func (b *buffer) setFailure(id int32, code errorCode, class Class, message string) {
	status := rpcpb.RpcResponseHeader_ERROR
	if code >= rpcpb.RpcResponseHeader_FATAL_UNKNOWN {
		status = rpcpb.RpcResponseHeader_FATAL
	}
	b.begin()
	_ = b.add(&rpcpb.RpcResponseHeader{ // Only a missing required field fails.
		CallId: new(uint32(id)), Status: &status, ServerIpcVersionNum: new(uint32(version)),
		ExceptionClassName: new(string(class)), ErrorMsg: &message, ErrorDetail: &code,
	})
}

type errorCode = rpcpb.RpcResponseHeader_RpcErrorCode

func appendNumber(b []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), value)
}
