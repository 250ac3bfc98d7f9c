package rpc

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

func testToken(identifier, password string) *yarnpb.Token {
	return &yarnpb.Token{Identifier: []byte(identifier), Password: []byte(password), Kind: new("test"), Service: new("")}
}

func verifyTestToken(identifier []byte) ([]byte, string, error) {
	if string(identifier) != "id" {
		return nil, "", errors.New("expired")
	}
	return []byte("secret"), "attempt", nil
}

func TestWhoIsLetIn(t *testing.T) {
	open := serve(t, newTestServer(ServerOptions{Authorize: func(c *Caller) error {
		if c.RealUser == "mallory" {
			return errors.New("may not impersonate")
		}
		return nil
	}}))
	guarded := serve(t, newTestServer(ServerOptions{Tokens: verifyTestToken}))
	good := testToken("id", "secret")
	for name, c := range map[string]struct {
		address string
		options ClientOptions
		want    string
		class   Class
	}{
		"simple":               {open, alice, "alice|||127.0.0.1", ""},
		"impersonation":        {open, ClientOptions{User: "alice", RealUser: "hue"}, "alice|hue||127.0.0.1", ""},
		"token on simple port": {open, ClientOptions{User: "alice", Token: good}, "alice|||127.0.0.1", ""},
		"token":                {guarded, ClientOptions{User: "alice", Token: good}, "attempt||id|127.0.0.1", ""},
		"not authorised":       {open, ClientOptions{User: "alice", RealUser: "mallory"}, "may not impersonate", AccessControl},
		"no name":              {open, ClientOptions{}, "did not name its user", AccessControl},
		"no token":             {guarded, alice, "it needs a token", AccessControl},
		"forged token":         {guarded, ClientOptions{Token: testToken("id", "guess")}, "password does not match", InvalidToken},
		"a name with a realm":  {open, ClientOptions{User: "alice@EXAMPLE"}, "alice|||127.0.0.1", ""},
		"expired token":        {guarded, ClientOptions{Token: testToken("old", "secret")}, "expired", InvalidToken},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := Call(t.Context(), connect(t, c.address, c.options), whoami, say(""))
			if c.class == "" {
				require.NoError(t, err)
				assert.Equal(t, c.want, out.GetValue())
				return
			}
			assert.ErrorIs(t, err, c.class)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestANewTokenIsUsedForTheNextConnection(t *testing.T) {
	c := connect(t, serve(t, newTestServer(ServerOptions{Tokens: verifyTestToken})), ClientOptions{Token: testToken("old", "secret")})
	_, err := Call(t.Context(), c, echo, say(""))
	require.ErrorIs(t, err, InvalidToken)
	c.SetToken(testToken("id", "secret"))
	requireEcho(t, c, "in")
}

func TestARefusalByHadoopsPolicyIsAccessControl(t *testing.T) {
	assert.ErrorIs(t, notAuthorized.Errorf("no"), AccessControl)
	assert.NotErrorIs(t, Retriable.Errorf("no"), AccessControl)
}
