package cluster

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort reserves a loopback TCP port until the test ends. The port lies below the range that the
// kernel gives to outgoing connections, and a UDP socket of the same number keeps other test
// binaries from choosing it, so it stays free while a daemon starts or restarts.
func FreePort(t testing.TB) int {
	t.Helper()
	const first, count = 15000, 17000
	for range 1000 {
		port := first + rand.IntN(count)
		claim, err := net.ListenPacket("udp4", loopback(port))
		if err != nil {
			continue
		}
		if probe, err := net.Listen("tcp4", loopback(port)); err == nil {
			_ = probe.Close()
			t.Cleanup(func() { _ = claim.Close() })
			return port
		}
		_ = claim.Close()
	}
	t.Fatal("no free port on loopback")
	return 0
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
