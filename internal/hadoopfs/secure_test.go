package hadoopfs

import (
	"context"
	"io/fs"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// A real NameNode is the judge in conformance/tokens.

func TestTheLibrarySpeaksThroughOurHandshakeWithTheRightToken(t *testing.T) {
	callers := make(chan string, 1)
	server := rpc.NewServer(rpc.ServerOptions{
		Protection: []rpc.Protection{rpc.Privacy},
		Tokens:     func(identifier []byte) ([]byte, string, error) { return []byte("password"), string(identifier), nil },
	})
	rpc.Handle(server, rpc.Method[*emptypb.Empty, *emptypb.Empty](Protocol+"/getFileInfo"),
		func(_ context.Context, caller *rpc.Caller, _ *emptypb.Empty) (*emptypb.Empty, error) {
			callers <- caller.User
			return &emptypb.Empty{}, nil
		})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	conf := siteconf.FromMap(map[string]string{
		"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy",
		"dfs.ha.namenodes.prod": "a", "dfs.namenode.rpc-address.prod.a": listener.Addr().String(),
	})
	who := Identity{User: "ann", Tokens: &credentials.Credentials{}}
	give := func(name, kind, service string) {
		who.Tokens.SetToken(name, &yarnpb.Token{Identifier: []byte(name), Password: []byte("password"), Kind: &kind, Service: &service})
	}
	give("another cluster's", TokenKind, "ha-hdfs:test")
	give("another kind", "kms-dt", "ha-hdfs:prod")
	for _, without := range []Identity{who, {User: "ann"}} {
		_, err = Connect(t.Context(), conf, "prod", without)
		require.EqualError(t, err, "the credentials of ann hold no HDFS_DELEGATION_TOKEN for prod")
	}

	give("right", TokenKind, "ha-hdfs:prod")
	client, err := Connect(t.Context(), conf, "prod:8020", who)
	require.NoError(t, err)
	defer client.Close()
	_, err = client.Stat("/absent")
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, "right", <-callers)
}

func TestTheSiteNamesItsFileSystemsInSeveralPlaces(t *testing.T) {
	assert.ElementsMatch(t, []string{"a", "b", "logs:9000", "mounted"}, Configured(siteconf.FromMap(map[string]string{
		"dfs.nameservices": "a, b", "fs.defaultFS": "hdfs://a", "yarn.nodemanager.remote-app-log-dir": "hdfs://logs:9000/logs",
		"fs.viewfs.mounttable.all.link./data": "hdfs://mounted/data", "fs.viewfs.mounttable.all.link./old": "s3a://bucket",
	})))
}
