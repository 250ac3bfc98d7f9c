package kerberos

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
)

var manager = principal.Name{Service: "rm", Host: "localhost", Realm: kerberostest.Realm}

type realm struct {
	*kerberostest.Issuer
	t      testing.TB
	config *Config
}

func newRealm(t testing.TB) *realm {
	r := &realm{Issuer: kerberostest.New(t), t: t}
	var err error
	r.config, err = LoadConfig()
	require.NoError(t, err)
	return r
}

func (r *realm) acceptor() *Acceptor {
	a, err := NewAcceptor(r.config, r.Keytab("rm/localhost", "other/localhost"), manager)
	require.NoError(r.t, err)
	return a
}

func (r *realm) identity(user string, service principal.Name) *Identity {
	r.t.Setenv("KRB5CCNAME", r.Cache(user, service.String()))
	id, err := FromCache(r.config)
	require.NoError(r.t, err)
	return id
}

func (r *realm) attempt(service principal.Name) *Attempt {
	attempt, err := r.identity("alice", service).Initiate(service)
	require.NoError(r.t, err)
	return attempt
}

func (r *realm) connect() (client, server *Context) {
	attempt := r.attempt(manager)
	server, reply, err := r.acceptor().Accept(attempt.Token)
	require.NoError(r.t, err)
	client, err = attempt.Finish(reply)
	require.NoError(r.t, err)
	return client, server
}

func TestMessagesPassBothWays(t *testing.T) {
	r := newRealm(t)
	// The library makes no valid ticket for the fourth, so that one is tested against a real KDC.
	for _, r.Cipher = range []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA256_128} {
		client, server := r.connect()
		assert.Equal(t, "alice@UNIT.TEST", server.Peer.String())
		for size := range 40 {
			message, seal := append([]byte("secret"), make([]byte, size)...), size%4 < 2
			token, err := client.Wrap(message, seal)
			require.NoError(t, err)
			assert.Equal(t, seal, !bytes.Contains(token, []byte("secret")))
			// Windows moves the end of the token to its front.
			token[7] = byte(size / 2)
			cut := len(token) - size/2
			got, sealed, err := server.Unwrap(slices.Concat(token[:headerSize], token[cut:], token[headerSize:cut]))
			require.NoError(t, err)
			assert.Equal(t, message, got)
			assert.Equal(t, seal, sealed)
			client, server = server, client
		}
	}
}

func TestAChangedRepeatedOrReflectedMessageIsRefused(t *testing.T) {
	client, server := newRealm(t).connect()
	for _, seal := range []bool{false, true} {
		token, err := client.Wrap([]byte("message"), seal)
		require.NoError(t, err)
		for i := range token {
			changed := slices.Clone(token)
			changed[i] ^= 2
			_, _, err := server.Unwrap(changed)
			assert.Error(t, err, "byte %d", i)
			_, _, err = server.Unwrap(token[:i])
			assert.Error(t, err, "%d bytes", i)
		}
		_, _, err = client.Unwrap(token)
		assert.ErrorIs(t, err, errForged)
		_, _, err = server.Unwrap(token)
		require.NoError(t, err)
		_, _, err = server.Unwrap(token)
		assert.ErrorContains(t, err, "was due")
	}
}

func TestARecordingIsUselessEvenAfterARestart(t *testing.T) {
	r := newRealm(t)
	acceptor, attempt := r.acceptor(), r.attempt(manager)
	_, reply, err := acceptor.Accept(attempt.Token)
	require.NoError(t, err)
	_, _, err = acceptor.Accept(attempt.Token)
	assert.ErrorContains(t, err, "replay")
	_, err = r.attempt(manager).Finish(reply)
	assert.ErrorContains(t, err, "could not prove")

	client, err := attempt.Finish(reply)
	require.NoError(t, err)
	recorded, err := client.Wrap([]byte("message"), false)
	require.NoError(t, err)
	restarted, _, err := r.acceptor().Accept(attempt.Token)
	require.NoError(t, err)
	_, _, err = restarted.Unwrap(recorded)
	assert.ErrorIs(t, err, errForged)
}

func TestTheReplayCacheRemembersForItsLifeAndIsBounded(t *testing.T) {
	cache, now := replayCache{life: time.Minute, limit: 2}, time.Now()
	require.NoError(t, cache.add([]byte("first"), now))
	require.NoError(t, cache.add([]byte("late"), now.Add(59*time.Second)))
	assert.ErrorContains(t, cache.add([]byte("third"), now.Add(59*time.Second)), "more than 2")
	assert.ErrorContains(t, cache.add([]byte("late"), now.Add(119*time.Second)), "replay")
	assert.NoError(t, cache.add([]byte("late"), now.Add(180*time.Second)))
}

func TestTicketsThatAreRefused(t *testing.T) {
	r := newRealm(t)
	a := r.acceptor()
	refused := func(attempt *Attempt, want string) {
		_, _, err := a.Accept(attempt.Token)
		assert.ErrorContains(t, err, want)
	}
	refused(r.attempt(principal.Name{Service: "other", Host: "localhost", Realm: kerberostest.Realm}), "and this is rm/localhost")
	refused(&Attempt{Token: []byte("hello")}, "not a Kerberos token")

	// The holder of a ticket writes the authenticator, and may put any name there.
	id := r.identity("alice@AWAY.TEST", manager)
	_, err := id.Initiate(manager)
	require.NoError(t, err)
	id.name.Realm = kerberostest.Realm
	claim, err := id.Initiate(manager)
	require.NoError(t, err)
	refused(claim, "claims another name")

	r.End = time.Now().Add(48 * time.Hour)
	refused(r.attempt(manager), "not valid yet")
	r.End = time.Now().Add(time.Hour)
	a.now = func() time.Time { return time.Now().Add(2 * time.Hour) }
	refused(r.attempt(manager), "clocks of client and server differ")

	a.now, r.End = time.Now, time.Now().Add(-time.Hour)
	id = r.identity("alice", manager)
	_, err = id.Initiate(manager)
	assert.ErrorContains(t, err, "has expired: run kinit")
	cache, err := readCache(id.cache)
	require.NoError(t, err)
	stale := &Attempt{sessionKey: cache.Credentials[0].Key}
	require.NoError(t, stale.compose(id.name, cache.Credentials[0].Ticket))
	refused(stale, "expired at")

	r.Cipher, r.End = etypeID.RC4_HMAC, time.Now().Add(time.Hour)
	_, err = r.identity("alice", manager).Initiate(manager)
	assert.ErrorContains(t, err, "only AES")
}

func TestANewKeytabIsPickedUpAndABrokenOneIsNot(t *testing.T) {
	r := newRealm(t)
	a := r.acceptor()
	r.KeyVersion++
	_, _, err := a.Accept(r.attempt(manager).Token)
	require.ErrorContains(t, err, "version 2")
	require.NoError(t, os.Rename(r.Keytab("rm/localhost"), a.path))
	_, _, err = a.Accept(r.attempt(manager).Token)
	require.NoError(t, err)

	require.NoError(t, os.Truncate(a.path, 60))
	_, _, err = a.Accept(r.attempt(manager).Token)
	require.NoError(t, err)
	_, err = KeytabPrincipals(a.path)
	assert.EqualError(t, err, a.path+" is not a keytab, or is cut short", "no key may be quoted")
}

func TestWhichServerAClientBelieves(t *testing.T) {
	id := newRealm(t).identity("alice", manager)
	for _, c := range []struct {
		server  Server
		refusal string
	}{
		{Server{Principal: "rm/_HOST@UNIT.TEST"}, ""},
		{Server{Principal: "rm/localhost"}, ""},
		{Server{Pattern: "{yarn,rm}/*"}, ""},
		{Server{Pattern: "*"}, ""},
		{Server{Principal: "yarn/_HOST@UNIT.TEST"}, "calls itself"},
		{Server{Principal: "rm/elsewhere@UNIT.TEST"}, "calls itself"},
		{Server{Principal: "rm/localhost", Pattern: "yarn/*"}, "does not match"},
		{Server{}, "is not set"},
	} {
		name, err := id.Expect(c.server, "127.0.0.1", "rm", "localhost")
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal)
		} else if assert.NoError(t, err) {
			assert.Equal(t, manager, name)
		}
	}
}

// FuzzTokens gives the same bytes to each reader of a peer's tokens.
func FuzzTokens(f *testing.F) {
	r := newRealm(f)
	acceptor, attempt := r.acceptor(), r.attempt(manager)
	_, reply, err := acceptor.Accept(attempt.Token)
	require.NoError(f, err)
	client, server := r.connect()
	signed, _ := client.Wrap([]byte("message"), false)
	sealed, _ := client.Wrap([]byte("message"), true)
	for _, token := range [][]byte{attempt.Token, reply, signed, sealed} {
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, token []byte) {
		fuzzcheck.Bounded(t, len(token), 1024, func() {
			// A seed may come from another process, which has the same keys.
			if c, _, err := acceptor.Accept(token); err == nil {
				assert.Equal(t, "alice@UNIT.TEST", c.Peer.String())
				_, _, err = acceptor.Accept(token)
				assert.ErrorContains(t, err, "replay")
			}
			_, _ = attempt.Finish(token)
			fresh := *server
			if message, _, err := fresh.Unwrap(token); err == nil {
				assert.Equal(t, "message", string(message))
			}
		})
	})
}
