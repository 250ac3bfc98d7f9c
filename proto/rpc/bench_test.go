package rpc

import (
	"io"
	"net"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkCall counts both the client and the server.
func BenchmarkCall(b *testing.B) {
	address := serve(b, newTestServer(ServerOptions{}))
	b.ReportAllocs()
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		c, request := connect(b, address, alice), say("a heartbeat")
		for pb.Next() {
			if _, err := Call(b.Context(), c, echo, request); err != nil {
				b.Error(err)
			}
		}
	})
}

// BenchmarkIdleConnections reports the heap and stack that a connection holds
// after one call, with the client's bare socket. Each takes two file descriptors.
func BenchmarkIdleConnections(b *testing.B) {
	const connections = 9000
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapInuse + m.StackInuse)
	}
	opening := simplePreamble + contextOf(b, "alice") + frameOf(b, 1, methodOf("echo", 1), say(""))
	address := serve(b, newTestServer(ServerOptions{}))
	before := inUse()
	for range connections {
		socket, err := net.Dial("tcp", address)
		require.NoError(b, err)
		b.Cleanup(func() { _ = socket.Close() })
		_, err = io.WriteString(socket, opening)
		require.NoError(b, err)
		_, err = socket.Read(make([]byte, 64))
		require.NoError(b, err)
	}
	b.ReportMetric((inUse()-before)/connections, "B/connection")
}
