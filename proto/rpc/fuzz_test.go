package rpc

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
	"github.com/fairisle/fairisle/proto/internal/rpcpb"
	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// script is a connection whose peer has said all that it will, and hears nothing.
type script struct {
	net.Conn
	said io.Reader
}

func (s script) Read(p []byte) (int, error)     { return s.said.Read(p) }
func (script) Write(p []byte) (int, error)      { return len(p), nil }
func (script) Close() error                     { return nil }
func (script) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (script) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (script) SetReadDeadline(time.Time) error  { return nil }
func (script) SetWriteDeadline(time.Time) error { return nil }

func saslFrame(t testing.TB, state rpcpb.RpcSasl_SaslState, method AuthMethod, token string) string {
	m := &rpcpb.RpcSasl{State: &state, Token: []byte(token)}
	if method != "" {
		m.Auths = []*authOffer{{Method: new(string(method)), Mechanism: new(mechanisms[method])}}
	}
	return frameOf(t, callSASL, m)
}

// FuzzFrames gives the same bytes to an open and to a secure server, and to both
// ends of a wrapped connection. That one's layer lets all through, so that the
// fuzzer gets as far as the frames within.
func FuzzFrames(f *testing.F) {
	calls := contextOf(f, "alice") + frameOf(f, 1, methodOf("echo", 1), say("hello")) + frameOf(f, callPing)
	opening := saslPreamble + saslFrame(f, rpcpb.RpcSasl_NEGOTIATE, "", "")
	var reply buffer
	reply.setFailure(1, rpcpb.RpcResponseHeader_FATAL_UNAUTHORIZED, AccessControl, "no")
	for _, seed := range []string{
		simplePreamble + calls, simplePreamble + calls + "\x07\xff\xff\xff", string(reply.finish()),
		opening + saslFrame(f, rpcpb.RpcSasl_INITIATE, Simple, "") + calls,
		opening + saslFrame(f, rpcpb.RpcSasl_INITIATE, Token, `username="aWQ=",nonce="n",qop=auth`),
		opening + saslFrame(f, rpcpb.RpcSasl_INITIATE, Kerberos, "\x60\x0d\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01\x00"),
		saslFrame(f, rpcpb.RpcSasl_WRAP, "", calls[:9]) + saslFrame(f, rpcpb.RpcSasl_WRAP, "", calls[9:]),
	} {
		f.Add([]byte(seed))
	}
	secure, _ := kerberised(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		// Each call of some 20 bytes may take two buffers and a goroutine.
		fuzzcheck.Bounded(t, len(data), 4096, func() {
			for _, options := range []ServerOptions{{Delegation: verifyDelegation}, secure} {
				var log strings.Builder // A server logs a panic and carries on.
				options.Logger = hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Error})
				s := newTestServer(options)
				s.serveConn(script{said: bytes.NewReader(data)})
				s.Close()
				assert.Empty(t, log.String())
			}
			transparent := &sasl.Layer{Unwrap: func(token []byte) ([]byte, error) { return token, nil }}
			for _, clientID := range [][]byte{nil, make([]byte, 16)} {
				_, in := wrap(&wrapped{Conn: script{}, in: bufio.NewReader(bytes.NewReader(data)), layer: transparent, clientID: clientID, limit: defaultMaxFrame})
				for frame, err := readFrame(in, defaultMaxFrame); err == nil; frame, err = readFrame(in, defaultMaxFrame) {
					_, _ = cutReply(frame.data)
					frame.release()
				}
			}
		})
	})
}
