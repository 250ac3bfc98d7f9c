//go:build conformance

package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/conformance/load"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// rudeClients shows what one client that sends calls without waiting for the replies
// costs the nodes. A report of all nodes is the dearest call that anyone may make.
func rudeClients(b *testing.B) {
	w := sized(2000, 200, 5)
	r := startFairisle(b, "Rude clients: "+w.String(), w)
	require.NoError(b, r.within(r.StartAMs))
	require.NoError(b, load.Pause(r.ctx, cmp.Or(*warmUp, 5*time.Second)))
	cheap := record(b, yarn.ClientGetClusterMetrics, &yarnpb.GetClusterMetricsRequest{})
	dear := record(b, yarn.ClientGetClusterNodes, &yarnpb.GetClusterNodesRequest{NodeStates: []yarnpb.NodeState{yarnpb.NodeState_NS_RUNNING}})
	fmt.Print("\n| Client | Replies read | Heartbeat, median | p99 | Longest | Live heap | Resident |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for _, c := range []*rudeClient{
		{name: "None"},
		{name: "Floods `getClusterNodes`, and never reads", script: dear, deaf: true},
		{name: "Floods `getClusterMetrics`", script: cheap},
		{name: "Floods `getClusterNodes`", script: dear},
		{name: "None, afterwards"},
	} {
		c.measure(b, r)
	}
	require.NoError(b, r.within(r.Drain))
}

// script is what a client sends to open a connection, and to make one call.
type script struct{ greeting, call []byte }

// record takes down what the real client sends for a call.
func record[Request, Response proto.Message](t testing.TB, method rpc.Method[Request, Response], request Request) *script {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	client := rpc.NewClient(listener.Addr().String(), rpc.ClientOptions{User: "rude"})
	defer client.Close()
	go func() { _, _ = rpc.Call(t.Context(), client, method, request) }() // It is never answered.
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()

	const preambleSize = 7
	var sent bytes.Buffer
	in := io.TeeReader(conn, &sent)
	_, err = io.CopyN(io.Discard, in, preambleSize)
	require.NoError(t, err)
	require.NoError(t, skipFrame(in))
	greeting := sent.Len()
	require.NoError(t, skipFrame(in))
	return &script{sent.Bytes()[:greeting], sent.Bytes()[greeting:]}
}

func skipFrame(in io.Reader) error {
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, in, int64(size))
	return err
}

type rudeClient struct {
	name    string
	script  *script
	deaf    bool
	replies atomic.Int64
	dropped atomic.Bool
}

// measure prints a row. The client is still connected when the memory is read.
func (c *rudeClient) measure(t testing.TB, r *rig) {
	if c.script != nil {
		defer c.connect(t, r.cluster.RM.ClientAddress)()
	}
	w, err := r.watch(cmp.Or(*length, 10*time.Second))
	require.NoError(t, err)
	replies := fmt.Sprint(c.replies.Load())
	if c.dropped.Load() {
		replies += ", then dropped"
	}
	beats := w.Heartbeats
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", c.name, replies,
		ms(beats.Percentile(50)), ms(beats.Percentile(99)), ms(beats.Percentile(100)), r.memoryCells(t))
}

func (c *rudeClient) connect(t testing.TB, address string) (hangUp func()) {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		calls := bytes.Repeat(c.script.call, 256)
		for _, err := conn.Write(c.script.greeting); err == nil; {
			_, err = conn.Write(calls)
		}
		c.dropped.Store(true)
	})
	if !c.deaf {
		running.Go(func() {
			for in := bufio.NewReaderSize(conn, 64<<10); skipFrame(in) == nil; {
				c.replies.Add(1)
			}
		})
	}
	return func() {
		_ = conn.Close()
		running.Wait()
	}
}
