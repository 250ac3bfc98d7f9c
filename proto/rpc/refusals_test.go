package rpc

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
)

const simplePreamble, saslPreamble = "hrpc\x09\x00\x00", "hrpc\x09\x00\xdf"

// frameOf builds a client's frame from generated messages alone.
func frameOf(t testing.TB, id int32, messages ...proto.Message) string {
	var b buffer
	b.begin()
	require.NoError(t, b.add(&rpcpb.RpcRequestHeader{
		RpcKind: rpcpb.RpcKind_RPC_PROTOCOL_BUFFER.Enum(), RpcOp: rpcpb.RpcRequestHeader_RPC_FINAL_PACKET.Enum(),
		CallId: &id, ClientId: make([]byte, 16), RetryCount: new(int32(0)),
	}))
	for _, m := range messages {
		require.NoError(t, b.add(m))
	}
	return string(b.finish())
}

func contextOf(t testing.TB, user string) string {
	return frameOf(t, callContext, &rpcpb.IpcConnectionContext{UserInfo: &rpcpb.UserInformation{EffectiveUser: &user}})
}

func methodOf(name string, version uint64) *rpcpb.RequestHeader {
	return &rpcpb.RequestHeader{MethodName: &name, DeclaringClassProtocolName: new("test"), ClientProtocolVersion: &version}
}

func send(t *testing.T, address, data string) (*net.TCPConn, *bufio.Reader) {
	socket, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	require.NoError(t, socket.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(socket, data)
	require.NoError(t, err)
	return socket.(*net.TCPConn), bufio.NewReader(socket)
}

func readHeader(t *testing.T, in *bufio.Reader) *rpcpb.RpcResponseHeader {
	frame, err := readFrame(in, defaultMaxFrame)
	require.NoError(t, err)
	var h rpcpb.RpcResponseHeader
	rest, err := decodeNext(frame.data, &h)
	require.NoError(t, err)
	assert.Equal(t, h.GetStatus() == rpcpb.RpcResponseHeader_SUCCESS, len(rest) > 0, "only a success has a body")
	return &h
}

func TestHandWrittenHeadersEqualGeneratedOnes(t *testing.T) {
	for _, id := range []int32{0, 300, 1<<31 - 1, callSASL} {
		var b buffer
		b.beginRequest(id, make([]byte, 16))
		b.addMethod("test", "echo")
		assert.Equal(t, frameOf(t, id, methodOf("echo", 1)), string(b.finish()))

		b.beginSuccess(id)
		var h rpcpb.RpcResponseHeader
		_, err := decodeNext(b.data[lengthSize:], &h)
		require.NoError(t, err)
		assert.Equal(t, []uint32{uint32(id), 0, 9}, []uint32{h.GetCallId(), uint32(h.GetStatus()), h.GetServerIpcVersionNum()})
	}
}

func TestBadBytesEndOnlyTheirOwnConnection(t *testing.T) {
	address := serve(t, newTestServer(ServerOptions{MaxFrame: 1000}))
	bystander := connect(t, address, alice)
	requireEcho(t, bystander, "before")
	conn := bystander.conn.Load()
	open := simplePreamble + contextOf(t, "alice")
	for data, want := range map[string]string{
		"SSH-2.0-client\r\n":                  `begins with "hrpc"`,
		"hrpc\x08\x00\x00":                    "version 9, not 8",
		"hrpc\x09\x00\x01":                    "unknown authentication protocol",
		simplePreamble + "\x00\x01\x00\x01":   "65537 bytes, where 1 to 65536",
		simplePreamble + frameOf(t, 1):        "expected IpcConnectionContext",
		saslPreamble + frameOf(t, callSASL):   "cannot decode RpcSasl",
		open + "\x00\x00\x03\xe9":             "1001 bytes, where 1 to 1000",
		open + "\xff\xff\xff\xff":             "-1 bytes",
		open + "\x00\x00\x00\x00":             "0 bytes",
		open + "\x00\x00":                     "unexpected EOF",
		open + "\x00\x00\x00\x09abc":          "cut short after 3 of 9 bytes",
		open + "\x00\x00\x00\x02\x7fx":        "runs past the end",
		open + "\x00\x00\x00\x01\x00":         "call id is missing",
		open + "\x00\x00\x00\x03\x02\x18\x02": "only protocol buffer calls",
		open + contextOf(t, "root"):           "not allowed after the handshake",
	} {
		socket, in := send(t, address, data)
		require.NoError(t, socket.CloseWrite())
		h := readHeader(t, in)
		assert.Equal(t, rpcpb.RpcResponseHeader_FATAL, h.GetStatus(), want)
		assert.Contains(t, h.GetErrorMsg(), want)
		_, err := in.ReadByte()
		assert.ErrorIs(t, err, io.EOF, want)
	}
	requireEcho(t, bystander, "after")
	assert.Same(t, conn, bystander.conn.Load())
}

func TestABadCallLeavesItsConnectionOpen(t *testing.T) {
	socket, in := send(t, serve(t, newTestServer(ServerOptions{})), simplePreamble+contextOf(t, "alice"))
	for _, c := range []struct{ frame, want string }{
		{frameOf(t, 5), "cannot decode the name"},
		{frameOf(t, 5, methodOf("echo", 2), say("")), "version 1, not 2"},
		{frameOf(t, 5, methodOf("echo", 1)), "cannot decode the request of echo"},
		{frameOf(t, 5, methodOf("echo", 1), say("")), ""},
	} {
		_, err := io.WriteString(socket, c.frame)
		require.NoError(t, err)
		h := readHeader(t, in)
		assert.EqualValues(t, 5, h.GetCallId())
		assert.Contains(t, h.GetErrorMsg(), c.want)
		assert.Equal(t, c.want == "", h.GetStatus() == rpcpb.RpcResponseHeader_SUCCESS)
	}
}

func TestAClientLearnsWhyItsLargeRequestWasRefused(t *testing.T) {
	c := connect(t, serve(t, newTestServer(ServerOptions{MaxFrame: 1000})), alice)
	_, err := Call(t.Context(), c, echo, say(strings.Repeat("x", 8<<20)))
	assert.ErrorContains(t, err, "where 1 to 1000 are allowed")
	requireEcho(t, c, "small")
}

func TestHTTPGetsAnHTTPAnswer(t *testing.T) {
	response, err := http.Get("http://" + serve(t, newTestServer(ServerOptions{})) + "/cluster")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusNotFound, response.StatusCode)
	assert.Contains(t, string(body), "Hadoop RPC, not HTTP")
}

func TestAStalledSenderIsDropped(t *testing.T) {
	address := serve(t, newTestServer(ServerOptions{StallTimeout: 50 * time.Millisecond}))
	for _, data := range []string{"", simplePreamble, simplePreamble + contextOf(t, "alice") + "\x00\x00\x00\x09abc"} {
		_, in := send(t, address, data)
		_, err := io.ReadAll(in)
		assert.NoError(t, err, "the server hangs up")
	}
}

func TestAClientThatTakesNoRepliesIsDropped(t *testing.T) {
	s := newTestServer(ServerOptions{StallTimeout: time.Second})
	dropped := make(chan struct{})
	Handle(s, custom, func(ctx context.Context, _ *Caller, _ *text) (*text, error) {
		context.AfterFunc(ctx, func() { close(dropped) })
		return say(strings.Repeat("x", 32<<20)), nil
	})
	send(t, serve(t, s), simplePreamble+contextOf(t, "alice")+frameOf(t, 1, methodOf("custom", 1), say("")))
	select {
	case <-dropped:
	case <-time.After(patience):
		t.Fatal("the connection is still open")
	}
}

func TestAClaimedLengthAllocatesNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readFrame(bufio.NewReader(strings.NewReader("\x07\xff\xff\xff"+strings.Repeat("x", 10000))), defaultMaxFrame)
	runtime.ReadMemStats(&after)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}
