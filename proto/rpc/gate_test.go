package rpc

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/internal/rpcpb"
)

func TestAFullPortSaysSoAndTakesClientsAgainLater(t *testing.T) {
	address := serve(t, newTestServer(ServerOptions{MaxConnections: 1}))
	send(t, address, saslPreamble) // An unfinished handshake takes nobody's room.
	first, second := connect(t, address, alice), connect(t, address, alice)
	requireEcho(t, first, "in")
	_, err := Call(t.Context(), second, echo, say(""))
	assert.ErrorIs(t, err, Retriable)
	assert.ErrorContains(t, err, "limit of 1 connections")
	first.Close()
	assert.Eventually(t, func() bool {
		_, err := Call(t.Context(), second, echo, say(""))
		return err == nil
	}, patience, time.Millisecond)
}

func TestAnIdleUnauthenticatedClientMakesWayForANewClient(t *testing.T) {
	address := serve(t, newTestServer(ServerOptions{MaxHandshakes: 1, HandshakeTimeout: time.Hour}))
	_, idler := send(t, address, saslPreamble+frameOf(t, callSASL, &rpcpb.RpcSasl{State: rpcpb.RpcSasl_NEGOTIATE.Enum()}))
	readHeader(t, idler)
	requireEcho(t, connect(t, address, alice), "in")
	assert.Contains(t, readHeader(t, idler).GetErrorMsg(), "more than 1 clients are connecting")
}

func TestAnUnauthenticatedClientHasLimitedTime(t *testing.T) {
	_, in := send(t, serve(t, newTestServer(ServerOptions{HandshakeTimeout: time.Millisecond})), "")
	assert.Contains(t, readHeader(t, in).GetErrorMsg(), "has not said who it is within 1ms")
	_, err := in.ReadByte()
	require.ErrorIs(t, err, io.EOF)
}
