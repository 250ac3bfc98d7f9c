package digest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An exchange with Java's SASL client, for identifier "user" and password "pw".
const (
	javaNonce    = "F56qPD+Hs2g1WpaPGjpWgEDTPJPe2hTi+w4Yoju4"
	javaResponse = `charset=utf-8,username="dXNlcg==",realm="default",nonce="` + javaNonce + `",nc=00000001,` +
		`cnonce="LB7wC7e/rhIcV2UNvO2ej0dd4ZehwWVPy0KnC0Y8",digest-uri="/default",maxbuf=65536,` +
		`response=11a1dfa929b6a2268db3def50e56039a,qop=auth`
)

func lookup(identifier []byte) ([]byte, error) {
	return map[string][]byte{"user": []byte("pw")}[string(identifier)], nil
}

func TestJavaResponse(t *testing.T) {
	proof, err := Challenge{javaNonce}.Verify([]byte(javaResponse), lookup)
	require.NoError(t, err)
	assert.Equal(t, "rspauth=f435dc6e6ea4a6dbd355770ada5667c9", string(proof))
}

func TestAResponseCannotBeReplayed(t *testing.T) {
	_, err := NewChallenge().Verify([]byte(javaResponse), lookup)
	assert.ErrorContains(t, err, "does not answer")
}

func TestChangedResponses(t *testing.T) {
	for _, c := range [][3]string{
		{"response=11", "response=22", "password does not match"},
		{"qop=auth", "qop=auth-conf", "not offered"},
		{"dXNlcg==", "?", "not base64"},
		{"qop=auth", `qop="auth\"`, "closing quote"},
		{"qop=auth", "qop", "no value"},
	} {
		_, err := Challenge{javaNonce}.Verify([]byte(strings.Replace(javaResponse, c[0], c[1], 1)), lookup)
		assert.ErrorContains(t, err, c[2])
	}
}

func TestBothSidesAgree(t *testing.T) {
	challenge := NewChallenge()
	response, want, err := Respond(challenge.Bytes(), []byte("user"), []byte("pw"))
	require.NoError(t, err)
	proof, err := challenge.Verify(response, lookup)
	require.NoError(t, err)
	assert.Equal(t, want, proof)

	_, _, err = Respond([]byte(`nonce="n",qop="auth-int,auth-conf"`), nil, nil)
	assert.ErrorContains(t, err, "hadoop.rpc.protection")
}
