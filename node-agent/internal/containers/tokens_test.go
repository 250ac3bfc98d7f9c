package containers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestTheResourceManagersTokensReplaceAnApplicationsOwn(t *testing.T) {
	token := func(kind, service, password string) *yarnpb.Token {
		return &yarnpb.Token{Kind: &kind, Service: &service, Password: []byte(password)}
	}
	own := &credentials.Credentials{Tokens: map[string]*yarnpb.Token{
		"a": token(hadoopfs.TokenKind, "nn1:8020", "old"), "b": token(hadoopfs.TokenKind, "nn2:8020", "kept"), "c": token("YARN_AM_RM_TOKEN", "rm", "unused"),
	}}
	system := &credentials.Credentials{Tokens: map[string]*yarnpb.Token{"d": token(hadoopfs.TokenKind, "nn1:8020", "new")}}
	b := newBench(t, Rules{})
	b.SetSystemTokens([]*yarnpb.SystemCredentialsForApps{{AppId: yarnconv.AppPB(id.Attempt.App), CredentialsForApp: system.Bytes()}})
	b.SetSystemTokens(nil)

	got := b.freshest(id.Attempt.App, own.Bytes()).Tokens
	require.Len(t, got, 2)
	assert.Equal(t, "new", string(got["nn1:8020"].GetPassword()))
	assert.Equal(t, "kept", string(got["nn2:8020"].GetPassword()))

	other := id.Attempt.App
	other.Seq++
	assert.Empty(t, b.freshest(other, nil).Tokens)
}
