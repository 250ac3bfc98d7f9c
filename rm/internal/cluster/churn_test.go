package cluster_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

// churn is a full cluster whose tasks end at their nodes' second heartbeat.
type churn struct {
	*rig.Rig
	nodes   []*busyNode
	byID    map[string]*busyNode
	ams     []*cluster.AllocateCall
	granted int
}

type busyNode struct {
	id             string
	responseID     int32
	fresh, running []yarnid.Container
}

func newChurn(b *testing.B, nodes, apps, ask int) *churn {
	c := &churn{Rig: rig.New(b, rig.Options{Unaudited: true}), byID: map[string]*busyNode{}}
	for i := range nodes {
		n := &busyNode{id: c.AddNode(fmt.Sprint("n", i), 48).ID(), responseID: 1}
		c.nodes, c.byID[n.id] = append(c.nodes, n), n
	}
	for i := range apps {
		call := rig.Ask(ask)
		call.Attempt = c.Start(rig.Unmanaged, rig.InQueue(fmt.Sprint("q", i%20))).Attempt
		c.ams = append(c.ams, &call)
	}
	return c
}

// second has each node report once and each AM call five times, in turns.
func (c *churn) second() {
	const turns = 200
	var completed []cluster.Completion
	for turn := range turns {
		for _, n := range c.nodes[turn*len(c.nodes)/turns : (turn+1)*len(c.nodes)/turns] {
			completed = completed[:0]
			for _, id := range n.running {
				completed = append(completed, cluster.Completion{ID: id})
			}
			n.responseID = c.Heartbeat(n.id, n.responseID, &cluster.Report{Running: n.fresh, Completed: completed}).ResponseID
			n.fresh, n.running = n.running[:0], n.fresh
		}
		for i := 5 * turn * len(c.ams) / turns; i < 5*(turn+1)*len(c.ams)/turns; i++ {
			c.allocate(c.ams[i%len(c.ams)])
		}
		c.Jump(time.Second / turns)
	}
}

func (c *churn) allocate(call *cluster.AllocateCall) {
	reply := rig.Must(c.Allocate(call))
	call.ResponseID, c.granted = reply.ResponseID, c.granted+len(reply.Granted)
	for i := range reply.Granted {
		n := c.byID[reply.Granted[i].Node]
		n.fresh = append(n.fresh, reply.Granted[i].ID)
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkContainerLife is a container's way from its grant until its node may
// forget it, with the scheduler and without the wire. An iteration is a second.
func BenchmarkContainerLife(b *testing.B) {
	for _, size := range []struct{ nodes, apps, ask int }{{2000, 200, 100}, {5000, 1000, 20}} {
		b.Run(fmt.Sprint(size.nodes, " nodes"), func(b *testing.B) {
			c := newChurn(b, size.nodes, size.apps, size.ask)
			for range 3 {
				c.second()
			}
			c.granted = 0
			start := cpuTime(b)
			for b.Loop() {
				c.second()
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(c.granted), "CPU-ns/container")
			b.ReportMetric(float64(c.granted)/float64(b.N), "containers/op")
		})
	}
}
