//go:build conformance

package wire

import (
	"io"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestBadConnectionsAreRefusedAndOthersGoOn(t *testing.T) {
	t.Parallel()
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle})
	rm := s.Cluster.RM
	s.Nodes(1, 4)
	bystander := s.App(play.AppSpec{}, play.Ask{Size: playtest.GB(1), Count: 1})
	s.AwaitRunning(bystander, 1)

	t.Run("tokens", func(t *testing.T) { badTokens(t, playtest.On(t, s.Cluster)) })
	for name, address := range map[string]string{
		"client": rm.ClientAddress, "scheduler": rm.SchedulerAddress, "tracker": rm.TrackerAddress, "admin": rm.AdminAddress,
	} {
		t.Run(name+" port", func(t *testing.T) {
			const preamble = "hrpc\x09\x00\xdf"
			assert.Contains(t, exchange(t, address, preamble+"\x7f\xff\xff\xff"), "bad frame length: 2147483647 bytes")
			assert.Contains(t, exchange(t, address, preamble+"\x00\x00\x00\x64short"), "cut short after 5 of 100 bytes")
			reply := cluster.Do(t, cluster.Request{URL: "http://" + address + "/ws/v1/cluster/info"})
			assert.Equal(t, http.StatusNotFound, reply.Status)
			assert.Contains(t, reply.Body, "Hadoop RPC, not HTTP")
		})
	}
	t.Run("unknown method", func(t *testing.T) {
		const unknown rpc.Method[*yarnpb.Priority, *yarnpb.Priority] = yarn.ClientProtocol + "/makeTea"
		_, err := rpc.Call(s.Context(), s.Client.Client, unknown, &yarnpb.Priority{})
		assert.ErrorIs(t, err, rpc.YarnException)
		assert.ErrorContains(t, err, `unknown method "makeTea"`)
	})

	bystander.Ask(play.Ask{Size: playtest.GB(1), Count: 1})
	s.AwaitRunning(bystander, 2)
	assert.NoError(t, bystander.Finish(s.Context()))
}

func badTokens(t *testing.T, s *playtest.Scene) {
	app, err := s.Submit(s.Context(), play.AppSpec{})
	require.NoError(t, err)
	var genuine *yarnpb.Token
	s.Await("the AM's token", func() bool {
		report, err := app.Report(s.Context())
		require.NoError(t, err)
		genuine = report.AmRmToken
		return genuine != nil
	})
	register := func(presented *yarnpb.Token) error {
		client := yarn.AMClient{Client: rpc.NewClient(s.Cluster.RM.SchedulerAddress, rpc.ClientOptions{User: "player", Token: presented})}
		defer client.Close()
		_, err := client.RegisterApplicationMaster(s.Context(), &yarnpb.RegisterApplicationMasterRequest{})
		return err
	}
	assert.ErrorIs(t, register(nil), rpc.AccessControl)

	forged := proto.CloneOf(genuine)
	slices.Reverse(forged.Password)
	err = register(forged)
	assert.ErrorIs(t, err, rpc.InvalidToken)
	assert.ErrorContains(t, err, "password does not match")

	id, err := token.ParseAMRM(genuine.Identifier)
	require.NoError(t, err)
	err = register(token.NewKeyring(time.Hour, time.Hour, time.Now()).SignAMRM(id.AppAttemptId))
	assert.ErrorIs(t, err, rpc.InvalidToken)
	assert.ErrorContains(t, err, "expired or was never issued")

	require.NoError(t, register(genuine))
	require.NoError(t, app.Kill(s.Context()))
	assert.ErrorIs(t, register(genuine), rpc.InvalidToken, "a token ends with its attempt")
}

// exchange sends bytes and returns all that comes back before the server hangs up.
func exchange(t *testing.T, address, data string) string {
	socket, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.SetDeadline(time.Now().Add(proc.Patience)))
	_, err = io.WriteString(socket, data)
	require.NoError(t, err)
	require.NoError(t, socket.(*net.TCPConn).CloseWrite())
	reply, err := io.ReadAll(socket)
	require.NoError(t, err)
	return string(reply)
}
