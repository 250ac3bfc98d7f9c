package sasl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/principal"
)

// choose runs a server that offers privacy against a client that answers with the given bytes.
func choose(t *testing.T, choice string) (client *kerberos.Context, _ *Layer, err error) {
	realm, service := kerberostest.New(t), principal.Name{Service: "rm", Host: "localhost", Realm: kerberostest.Realm}
	t.Setenv("KRB5CCNAME", realm.Cache("alice", service.String()))
	config, err := kerberos.LoadConfig()
	require.NoError(t, err)
	acceptor, err := kerberos.NewAcceptor(config, realm.Keytab(service.String()))
	require.NoError(t, err)
	identity, err := kerberos.FromCache(config)
	require.NoError(t, err)
	attempt, err := identity.Initiate(service)
	require.NoError(t, err)
	_, layer, err := Accept(acceptor, []Protection{Privacy}, attempt.Token, func(token []byte) (_ []byte, err error) {
		if client == nil {
			client, err = attempt.Finish(token)
			return nil, err
		}
		return client.Wrap([]byte(choice), false)
	})
	return client, layer, err
}

func TestAClientGetsOnlyWhatWasOffered(t *testing.T) {
	for choice, want := range map[string]string{
		"\x01\x00\x00\x00": "the client has [authentication] and the server [privacy]", "\x02\x01\x00\x00": "share no level", "\x05\x01\x00\x00": "2 levels",
		"\x04\x01": "cut short", "\x04\x01\x00\x00root@UNIT.TEST": "asks to be taken for",
	} {
		_, _, err := choose(t, choice)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrivacyTakesNoMessageThatIsOnlySigned(t *testing.T) {
	client, layer, err := choose(t, "\x04\x00\x10\x00alice@UNIT.TEST")
	require.NoError(t, err)
	assert.Equal(t, 4096-Overhead, layer.MaxMessage())
	token, err := client.Wrap([]byte("message"), false)
	require.NoError(t, err)
	_, err = layer.Unwrap(token)
	assert.ErrorContains(t, err, "not encrypted")
}
