package rpc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkProtection counts both ends' work, for a call of a heartbeat's size.
func BenchmarkProtection(b *testing.B) {
	server, ticket := kerberised(b)
	server.Protection = []Protection{Authentication, Integrity, Privacy}
	address, request := serve(b, newTestServer(server)), say(strings.Repeat("x", 500))
	for name, options := range map[string]ClientOptions{"ticket": ticket, "token": {Token: testToken("id", "secret")}} {
		call := func(b *testing.B, c *Client) {
			_, err := Call(b.Context(), c, echo, request)
			require.NoError(b, err)
		}
		b.Run(name+"/connect", func(b *testing.B) {
			for b.Loop() {
				c := NewClient(address, options)
				call(b, c)
				c.Close()
			}
		})
		for _, level := range server.Protection {
			b.Run(name+"/"+level.String(), func(b *testing.B) {
				options.Protection = []Protection{level}
				for c := connect(b, address, options); b.Loop(); {
					call(b, c)
				}
			})
		}
	}
}
