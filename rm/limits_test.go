package rm_test

import (
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestASubmissionWithAHugeEnvironmentIsRefusedUnread(t *testing.T) {
	d := start(t, nil, nil)
	_, err := d.Submit(t.Context(), play.AppSpec{Edit: func(ctx *yarnpb.ApplicationSubmissionContext) {
		ctx.AmContainerSpec = &yarnpb.ContainerLaunchContext{Environment: []*yarnpb.StringStringMap{{Key: new("A"), Value: new(strings.Repeat("x", 100<<20))}}}
	}})
	assert.ErrorContains(t, err, "the request is too large")
	assert.ErrorContains(t, err, "fairisle.limits.submission-bytes")
}

func TestJobsRunWhileUsersFillTheClientPortsBudget(t *testing.T) {
	d := start(t, props{"fairisle.limits.bytes-in-flight": "1048576"}, nil)
	large := strings.Repeat("x", 20<<10)
	d.await("the budget to be used up", func() bool {
		// A call that finds no room holds none, so there are more until they have it all.
		for _, user := range []string{"a", "b", "c", "d"} {
			stall(t, d.Addresses().Client, user, 128<<10)
		}
		_, err := d.Submit(t.Context(), play.AppSpec{Name: large})
		return err != nil && assert.ErrorContains(t, err, "fairisle.limits.bytes-in-flight allows 1048576")
	})
	// So many containers make each heartbeat large enough to be counted.
	node := rig.Must(d.AddNode(t.Context(), play.NodeSpec{Capacity: gb(1000)}))
	app := d.run(play.AppSpec{}, 1000)
	d.await("heartbeats", func() bool { return len(node.Running()) == 1000 })
	require.NoError(t, app.Kill(t.Context()))
	d.await("heartbeats", func() bool { return len(node.Running()) == 0 })
}

// stall opens a connection that announces a call and never sends it.
func stall(t *testing.T, address, user string, size uint32) {
	socket := rig.Must(net.Dial("tcp", address))
	t.Cleanup(func() { _ = socket.Close() })
	// The request header with call id -3, and a connection context that names the user, of one letter.
	context := "\x06\x08\x02\x10\x00\x18\x05" + "\x05\x12\x03\x0a\x01" + user
	data := binary.BigEndian.AppendUint32([]byte("hrpc\x09\x00\x00"), uint32(len(context)))
	rig.Must(socket.Write(binary.BigEndian.AppendUint32(append(data, context...), size)))
}

func TestBodiesInFlightAreBoundedForEachUser(t *testing.T) {
	d := start(t, props{"fairisle.limits.bytes-in-flight": "1048576"}, nil)
	const path = "/ws/v1/cluster/apps?user.name="
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	post := func(user string, size int) (int, string) {
		reply, err := client.Post("http://"+d.Addresses().Web+path+user, "application/json", strings.NewReader(strings.Repeat(" ", size)))
		require.NoError(t, err)
		defer reply.Body.Close()
		return reply.StatusCode, string(rig.Must(io.ReadAll(reply.Body)))
	}
	var stalled []net.Conn
	for range 2 {
		socket := rig.Must(net.Dial("tcp", d.Addresses().Web))
		defer socket.Close()
		stalled = append(stalled, socket)
		rig.Must(io.WriteString(socket, "POST "+path+"ann HTTP/1.1\r\nHost: rm\r\nContent-Type: application/json\r\nContent-Length: 131072\r\nExpect: 100-continue\r\n\r\n"))
		rig.Must(socket.Read(make([]byte, 1))) // The server has begun to read the body.
	}
	status, text := post("ann", 20<<10)
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, text, "fairisle.limits.bytes-in-flight")
	_, text = post("bob", 20<<10)
	assert.Contains(t, text, "cannot read the body")
	status, _ = post("bob", 129<<10)
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)

	require.NoError(t, stalled[0].Close())
	d.await("room", func() bool {
		status, _ := post("ann", 20<<10)
		return status == http.StatusBadRequest
	})
}
