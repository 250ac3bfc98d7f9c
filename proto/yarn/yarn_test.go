package yarn

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestATypedClientReachesItsHandler(t *testing.T) {
	server := rpc.NewServer(rpc.ServerOptions{})
	defer server.Close()
	rpc.Handle(server, AdminGetGroupsForUser, func(_ context.Context, caller *rpc.Caller, r *yarnpb.GetGroupsForUserRequest) (*yarnpb.GetGroupsForUserResponse, error) {
		return &yarnpb.GetGroupsForUserResponse{Groups: []string{caller.User, r.GetUser()}}, nil
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()

	client := AdminClient{rpc.NewClient(listener.Addr().String(), rpc.ClientOptions{User: "yarn"})}
	defer client.Close()
	response, err := client.GetGroupsForUser(t.Context(), &yarnpb.GetGroupsForUserRequest{User: new("alice")})
	require.NoError(t, err)
	assert.Equal(t, []string{"yarn", "alice"}, response.Groups)
	assert.Equal(t, []rpc.MethodInfo{{Protocol: AdminProtocol, Name: "getGroupsForUser"}}, server.Methods())
}

func TestSerializedErrorsAlwaysNameAClass(t *testing.T) {
	assert.ErrorIs(t, DeserializeError(SerializeError(errors.New("plain"))), rpc.YarnException)
	err := DeserializeError(SerializeError(InvalidContainer.Errorf("stale")))
	assert.ErrorIs(t, err, InvalidContainer)
	assert.EqualError(t, err, "stale")
}
