package zookeeper

import (
	"net"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	e, err := Parse(" a:2182,\n  b , [::1]:7/yarn/prod/ ")
	require.NoError(t, err)
	assert.Equal(t, Ensemble{Servers: []string{"a:2182", "b:2181", "[::1]:7"}, Root: "/yarn/prod"}, e)
	for _, bad := range []string{"", "/yarn", "a:port", ":2181"} {
		_, err := Parse(bad)
		assert.Error(t, err, bad)
	}
}

func TestAServerThatNeverGreetsIsTriedAgain(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer mute.Close()
	conn, err := Ensemble{Servers: []string{mute.Addr().String()}, Timeout: 50 * time.Millisecond}.Connect(hclog.NewNullLogger())
	require.NoError(t, err)
	defer conn.Close()
	require.ErrorContains(t, conn.Await(t.Context()), "ZooKeeper at "+mute.Addr().String()+" cannot be reached")
	for range 2 {
		accepted, err := mute.Accept()
		require.NoError(t, err)
		defer accepted.Close()
	}
}

func TestTheRotaPausesOnlyAfterEveryServerHasFailed(t *testing.T) {
	r := &rota{servers: []string{"a", "b"}}
	pauses := func(n int) (list []bool) {
		for range n {
			_, pause := r.Next()
			list = append(list, pause)
		}
		return list
	}
	assert.Equal(t, []bool{false, false, true, false, true}, pauses(5))
	r.Connected()
	assert.Equal(t, []bool{false, false, true}, pauses(3))
}
