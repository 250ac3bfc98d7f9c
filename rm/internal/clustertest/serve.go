package clustertest

import (
	"net"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/rpc"
)

// Quiet are options for a server that logs nothing.
func Quiet() rpc.ServerOptions { return rpc.ServerOptions{Logger: hclog.NewNullLogger()} }

// Serve runs a server on loopback until the test ends, and returns its address.
func Serve(t testing.TB, server *rpc.Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		require.NoError(t, <-stopped)
	})
	return listener.Addr().String()
}

// Dial returns a client that is closed when the test ends.
func Dial(t testing.TB, address string, options rpc.ClientOptions) *rpc.Client {
	client := rpc.NewClient(address, options)
	t.Cleanup(client.Close)
	return client
}

// Must returns the result of a call that has to succeed.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// Err returns the error of a call, without its result.
func Err[T any](_ T, err error) error { return err }
