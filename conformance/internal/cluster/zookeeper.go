package cluster

import (
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"
)

// ZooKeeper is a cluster's ZooKeeper server. Its data outlives a restart.
type ZooKeeper struct {
	daemon
	Address string
	// Config holds further lines of zoo.cfg, for the next start.
	Config string
	// MaxBuffer, if set, is its jute.maxbuffer.
	MaxBuffer int
}

func (c *Cluster) zooKeeperSite() Site {
	if c.ZooKeeper == nil {
		return nil
	}
	site := Site{
		rmPrefix + "zk-address":       c.ZooKeeper.Address,
		rmPrefix + "recovery.enabled": "true",
		rmPrefix + "store.class":      "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore",
	}
	if c.options.Secure {
		site["hadoop.zk.acl"] = "world:anyone:rwcda"
	}
	return site
}

// Start starts the server and returns once it gives sessions.
func (z *ZooKeeper) Start(t testing.TB) {
	t.Helper()
	c := z.cluster
	host, port, _ := net.SplitHostPort(z.Address)
	file := c.WriteFile(t, "zoo.cfg", fmt.Sprintf(
		"dataDir=@DIR@/zookeeper\nclientPortAddress=%s\nclientPort=%s\ntickTime=500\nmaxSessionTimeout=600000\nadmin.enableServer=false\n%s\n", host, port, z.Config))
	command := c.Java(t, c.Conf, nil, "org.apache.zookeeper.server.ZooKeeperServerMain", file)
	if z.MaxBuffer > 0 {
		command.Args = slices.Insert(command.Args, 1, fmt.Sprint("-Djute.maxbuffer=", z.MaxBuffer))
	}
	z.run(t, command)
	c.Await(t, "ZooKeeper", z.serving)
}

func (z *ZooKeeper) serving() bool {
	conn, err := net.Dial("tcp", z.Address)
	if err != nil {
		return false
	}
	defer conn.Close()
	// Any failure shows as a missing answer.
	_ = conn.SetDeadline(time.Now().Add(2 * time.Second))
	_, _ = conn.Write([]byte("srvr"))
	status, _ := io.ReadAll(conn)
	return strings.Contains(string(status), "Mode: standalone")
}

// Connect returns a session, which ends with the test at the latest.
func (z *ZooKeeper) Connect(t testing.TB) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{z.Address}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	z.cluster.Await(t, "a session with ZooKeeper", func() bool { return conn.State() == zk.StateHasSession })
	return conn
}
