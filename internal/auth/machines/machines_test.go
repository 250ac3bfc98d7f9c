package machines_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/auth/machines"
)

func TestList(t *testing.T) {
	list := machines.List{"10.1.0.0/16", "10.2.0.7", "2001:db8::/32"}
	for address, want := range map[string]bool{"10.1.2.3": true, "::ffff:10.1.2.3": true, "10.2.0.7": true, "2001:db8::1%eth0": true, "10.2.0.8": false} {
		assert.Equal(t, want, list.Includes(netip.MustParseAddr(address)), address)
	}
	loopback := netip.MustParseAddr("127.0.0.1")
	assert.True(t, machines.List{"localhost"}.Includes(loopback))
	assert.True(t, machines.List{"*"}.Includes(loopback))
	assert.False(t, machines.List{}.Includes(loopback))
}

func TestAHostsNamesBeginWithTheOneGiven(t *testing.T) {
	names := slices.Collect(machines.Names("127.0.0.1"))
	assert.Equal(t, "127.0.0.1", names[0])
	assert.Contains(t, names, "localhost")
	for name := range machines.Names("N1.Example.") {
		assert.Equal(t, "n1.example", name)
		break
	}
}
