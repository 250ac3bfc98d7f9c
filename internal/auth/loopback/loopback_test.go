package loopback

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestWhichPortsAreConfined(t *testing.T) {
	const rm, nm = "yarn.resourcemanager.", "yarn.nodemanager."
	type props = map[string]string
	for name, c := range map[string]struct {
		site                        props
		clientPort, webPort, onNode bool
	}{
		"the defaults":                 {nil, true, true, true},
		"another port":                 {props{rm + "address": "${yarn.resourcemanager.hostname}:1"}, true, true, true},
		"one address on loopback":      {props{rm + "address": "localhost:1"}, false, true, true},
		"a host name on loopback":      {props{rm + "hostname": "localhost"}, false, false, true},
		"a host name":                  {props{rm + "hostname": "192.0.2.1"}, false, false, false},
		"one address":                  {props{rm + "address": "192.0.2.1:1"}, false, false, false},
		"every interface, by name":     {props{rm + "hostname": "0.0.0.0"}, false, false, false},
		"every interface, for a port":  {props{rm + "webapp.address": "0.0.0.0:1"}, false, false, false},
		"a bind host":                  {props{rm + "bind-host": "0.0.0.0"}, false, false, false},
		"a bind host for nodes":        {props{nm + "bind-host": "0.0.0.0"}, true, true, false},
		"every interface for the node": {props{nm + "hostname": "0.0.0.0"}, true, true, false},
		"Kerberos":                     {props{"hadoop.security.authentication": "kerberos"}, false, false, false},
		"a pair":                       {props{rm + "ha.enabled": "true"}, false, false, false},
	} {
		conf := siteconf.FromMap(c.site)
		assert.Equal(t, c.clientPort, Confines(conf, keys.RMHostname, keys.RMBindHost, keys.RMAddress), name)
		assert.Equal(t, c.webPort, Confines(conf, keys.RMHostname, keys.RMBindHost, keys.RMWebAddress), name)
		assert.Equal(t, c.onNode, Confines(conf, keys.NodeHostname, keys.NodeBindHost, keys.NodeWebAddress), name)
	}
}

func TestAConfinedPortAnswersOnLoopbackAndAtTheMachinesName(t *testing.T) {
	named := netip.MustParseAddr("127.0.1.1")
	l, err := listenConfined(t.Context(), "0", []netip.Addr{netip.MustParseAddr(Host), named, named})
	require.NoError(t, err)
	host, port, _ := net.SplitHostPort(l.Addr().String())
	assert.Equal(t, Host, host)
	for _, host := range []string{Host, named.String()} {
		client, err := net.Dial("tcp", net.JoinHostPort(host, port))
		require.NoError(t, err)
		server, err := l.Accept()
		require.NoError(t, err)
		assert.Equal(t, client.LocalAddr().String(), server.RemoteAddr().String())
		assert.NoError(t, client.Close())
		assert.NoError(t, server.Close())
	}
	_, err = net.Dial("tcp", net.JoinHostPort("127.0.0.2", port))
	assert.Error(t, err, "it is bound to no other address")

	require.NoError(t, l.Close())
	_, err = l.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
}

func TestOnlyThisMachineIsLocal(t *testing.T) {
	own := netip.MustParseAddr("192.0.2.1")
	assert.True(t, isLocal(own, own))
	assert.True(t, isLocal(netip.MustParseAddr(Host), own))
	assert.False(t, isLocal(netip.MustParseAddr("192.0.2.2"), own))
}
