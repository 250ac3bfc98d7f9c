package digest

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// An exchange with Java's SASL client, for identifier "user" and password "pw".
const (
	javaNonce    = "F56qPD+Hs2g1WpaPGjpWgEDTPJPe2hTi+w4Yoju4"
	javaResponse = `charset=utf-8,username="dXNlcg==",realm="default",nonce="` + javaNonce + `",nc=00000001,` +
		`cnonce="LB7wC7e/rhIcV2UNvO2ej0dd4ZehwWVPy0KnC0Y8",digest-uri="/default",maxbuf=65536,` +
		`response=11a1dfa929b6a2268db3def50e56039a,qop=auth`
)

var plain = []sasl.Protection{sasl.Authentication}

func lookup(identifier []byte) ([]byte, error) {
	return map[string][]byte{"user": []byte("pw")}[string(identifier)], nil
}

func TestJavaResponse(t *testing.T) {
	proof, _, err := Challenge{javaNonce, plain}.Verify([]byte(javaResponse), lookup)
	require.NoError(t, err)
	assert.Equal(t, "rspauth=f435dc6e6ea4a6dbd355770ada5667c9", string(proof))
}

func TestAResponseCannotBeReplayed(t *testing.T) {
	_, _, err := NewChallenge(plain).Verify([]byte(javaResponse), lookup)
	assert.ErrorContains(t, err, "does not answer")
}

func TestChangedResponses(t *testing.T) {
	for _, c := range [][3]string{
		{"response=11", "response=22", "password does not match"},
		{"qop=auth", "qop=auth-conf", "share no level"},
		{"dXNlcg==", "?", "not base64"},
		{"qop=auth", `qop="auth\"`, "closing quote"},
		{"qop=auth", "qop", "no value"},
	} {
		_, _, err := Challenge{javaNonce, plain}.Verify([]byte(strings.Replace(javaResponse, c[0], c[1], 1)), lookup)
		assert.ErrorContains(t, err, c[2])
	}
}

// layers returns both ends of a connection, where the client is told of one cipher only.
func layers(t testing.TB, level sasl.Protection, cipher string) (client, server *sasl.Layer) {
	challenge := NewChallenge([]sasl.Protection{sasl.Authentication, sasl.Integrity, sasl.Privacy})
	offer := strings.Replace(string(challenge.Bytes()), "3des,rc4", cipher, 1)
	response, err := Respond([]byte(offer), []byte("user"), []byte("pw"), []sasl.Protection{level})
	require.NoError(t, err)
	proof, server, err := challenge.Verify(response.Token, lookup)
	require.NoError(t, err)
	require.Equal(t, response.Proof, proof)
	return response.Layer, server
}

var protected = []struct {
	level  sasl.Protection
	cipher string
}{{sasl.Integrity, ""}, {sasl.Privacy, "3des"}, {sasl.Privacy, "rc4"}}

func TestBothSidesAgree(t *testing.T) {
	client, server := layers(t, sasl.Authentication, "")
	assert.Nil(t, client)
	assert.Nil(t, server)
	for _, c := range protected {
		client, server := layers(t, c.level, c.cipher)
		for size := range 20 {
			message := "secret" + strings.Repeat("x", size)
			token, err := client.Wrap([]byte(message))
			require.NoError(t, err)
			assert.Equal(t, c.level == sasl.Integrity, strings.Contains(string(token), "secret"))
			got, err := server.Unwrap(token)
			require.NoError(t, err)
			assert.Equal(t, message, string(got))
			client, server = server, client
		}
	}
}

func TestAChangedRepeatedOrReflectedMessageIsRefused(t *testing.T) {
	for _, c := range protected {
		for i := range len("message") + signatureSize + trailerSize {
			client, server := layers(t, c.level, c.cipher)
			token, _ := client.Wrap([]byte("message"))
			token[len(token)-1-i] ^= 1
			_, err := server.Unwrap(token)
			assert.ErrorIs(t, err, errForged)
		}
		client, server := layers(t, c.level, c.cipher)
		token, _ := client.Wrap([]byte("message"))
		_, err := client.Unwrap(slices.Clone(token))
		assert.ErrorIs(t, err, errForged)
		_, err = server.Unwrap(slices.Clone(token))
		require.NoError(t, err)
		_, err = server.Unwrap(token)
		assert.ErrorIs(t, err, errForged)
	}
}

func TestNeitherSideSettlesForLess(t *testing.T) {
	private := []sasl.Protection{sasl.Privacy}
	for challenge, want := range map[string]string{
		`nonce="n"`: "hadoop.rpc.protection", `nonce="n",qop="auth,auth-int"`: "hadoop.rpc.protection",
		`nonce="n",qop="auth-conf",cipher="des,rc4-40"`: "none of [3des rc4]",
	} {
		_, err := Respond([]byte(challenge), nil, nil, private)
		assert.ErrorContains(t, err, want)
	}
	for ending, want := range map[string]string{"": "share no level", ",qop=auth": "share no level", ",qop=auth-conf,cipher=des": "not offered"} {
		_, _, err := Challenge{javaNonce, private}.Verify([]byte(strings.Replace(javaResponse, ",qop=auth", ending, 1)), lookup)
		assert.ErrorContains(t, err, want)
	}
}
