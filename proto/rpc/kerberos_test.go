package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/principal"
)

const describe Method[*text, *text] = "other/describe"

// kerberised returns the options of a server that takes tickets and delegation
// tokens, and of alice, who has a ticket for it.
func kerberised(t testing.TB) (ServerOptions, ClientOptions) {
	realm := kerberostest.New(t)
	t.Setenv("KRB5CCNAME", realm.Cache("alice", "rm/localhost"))
	config, err := kerberos.LoadConfig()
	require.NoError(t, err)
	acceptor, err := kerberos.NewAcceptor(config, realm.Keytab("rm/localhost"), principal.Name{Service: "rm", Host: "localhost", Realm: kerberostest.Realm})
	require.NoError(t, err)
	identity, err := kerberos.FromCache(config)
	require.NoError(t, err)
	return ServerOptions{Kerberos: acceptor, Delegation: verifyDelegation},
		ClientOptions{Kerberos: identity, Server: kerberos.Server{Principal: "rm/_HOST"}, RefuseSimple: true}
}

func verifyDelegation([]byte) ([]byte, string, string, error) {
	return []byte("secret"), "bob@UNIT.TEST", "hive/h@UNIT.TEST", nil
}

func serveSecure(t *testing.T, options ServerOptions) string {
	s := newTestServer(options)
	Handle(s, describe, func(_ context.Context, c *Caller, _ *text) (*text, error) {
		return say(strings.TrimSpace(fmt.Sprintln(c.Method, c.User, c.Principal, c.RealUser, c.RealPrincipal))), nil
	})
	return serve(t, s)
}

func TestWhatAHandlerLearnsOfItsCaller(t *testing.T) {
	options, ticket := kerberised(t)
	secure, open := serveSecure(t, options), serveSecure(t, ServerOptions{Delegation: verifyDelegation})
	options.ShortName = func(string) (string, error) { return "", errors.New("no rule") }
	strict := serveSecure(t, options)
	proxy, lenient, misled := ticket, ticket, ticket
	proxy.User, proxy.RealUser = "carol", "ignored"
	lenient.User, lenient.RefuseSimple = "alice", false
	misled.Server.Principal = "yarn/_HOST"
	delegation := testToken("id", "secret")
	delegation.Kind = new(delegationKind)
	for name, c := range map[string]struct {
		address       string
		options       ClientOptions
		want, refusal string
	}{
		"ticket":                    {secure, ticket, "KERBEROS alice alice@UNIT.TEST", ""},
		"proxy user":                {secure, proxy, "KERBEROS carol carol alice alice@UNIT.TEST", ""},
		"delegation":                {secure, ClientOptions{Token: delegation}, "TOKEN bob bob@UNIT.TEST hive hive/h@UNIT.TEST", ""},
		"delegation, security off":  {open, ClientOptions{Token: delegation}, "TOKEN bob bob@UNIT.TEST hive hive/h@UNIT.TEST", ""},
		"other token, security off": {open, ClientOptions{User: "alice", Token: testToken("id", "")}, "SIMPLE alice alice", ""},
		"allowed fall-back":         {open, lenient, "SIMPLE alice alice", ""},
		"refused fall-back":         {open, ticket, "", "fallback-to-simple-auth-allowed"},
		"refused quick fall-back":   {serveSecure(t, ServerOptions{}), ticket, "", "fallback-to-simple-auth-allowed"},
		"a name alone":              {secure, alice, "", "it needs Kerberos"},
		"no credentials":            {secure, ClientOptions{RefuseSimple: true}, "", "has no credentials"},
		"another server":            {secure, misled, "", "calls itself"},
		"no short name":             {strict, ticket, "", "no rule"},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := Call(t.Context(), connect(t, c.address, c.options), describe, say(""))
			if assert.Equal(t, c.want, out.GetValue(), err); c.refusal != "" {
				assert.ErrorIs(t, err, AccessControl)
				assert.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

// tap relays one connection. It records what the client sends, and flips a bit of "flip me".
func tap(t *testing.T, address string) (relay string, sent func() []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var record bytes.Buffer
	var running sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	running.Go(func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if !assert.NoError(t, err) {
			return
		}
		defer server.Close()
		running.Go(func() { _, _ = io.Copy(client, server) })
		_, _ = io.Copy(flipper{server}, io.TeeReader(client, &record))
	})
	return listener.Addr().String(), func() []byte { running.Wait(); return record.Bytes() }
}

type flipper struct{ io.Writer }

func (f flipper) Write(p []byte) (int, error) {
	return f.Writer.Write(bytes.ReplaceAll(p, []byte("flip me"), []byte("flip Me")))
}

func TestProtectionIsTheFirstOfTheClientsThatTheServerOffers(t *testing.T) {
	server, ticket := kerberised(t)
	lists := [][]Protection{{Authentication}, {Integrity}, {Privacy}, {Privacy, Authentication}, {Integrity, Privacy}}
	for _, server.Protection = range lists {
		address := serveSecure(t, server)
		for _, client := range []ClientOptions{ticket, {Token: testToken("id", "secret")}} {
			for _, client.Protection = range lists {
				name := fmt.Sprintf("server %v, client %v, token %t", server.Protection, client.Protection, client.Token != nil)
				relay, sent := tap(t, address)
				c := connect(t, relay, client)
				shared := slices.IndexFunc(client.Protection, func(p Protection) bool { return slices.Contains(server.Protection, p) })
				if shared < 0 {
					_, err := Call(t.Context(), c, echo, say(""))
					assert.ErrorContains(t, err, "share no level of hadoop.rpc.protection", name)
					continue
				}
				level := client.Protection[shared]
				requireEcho(t, c, strings.Repeat("legible ", 20000))
				out, err := Call(t.Context(), c, echo, say("flip me"))
				if level == Integrity {
					assert.ErrorContains(t, err, "integrity check", name)
				} else {
					assert.Equal(t, level == Privacy, out.GetValue() == "flip me", name)
				}
				c.Close()
				assert.Equal(t, level != Privacy, bytes.Contains(sent(), []byte("legible")), name)
			}
		}
	}
}

func TestARecordedConnectionCannotBePlayedAgain(t *testing.T) {
	server, ticket := kerberised(t)
	address := serveSecure(t, server)
	relay, sent := tap(t, address)
	c := connect(t, relay, ticket)
	requireEcho(t, c, "once")
	c.Close()
	_, in := send(t, address, string(sent()))
	readHeader(t, in)
	assert.Contains(t, readHeader(t, in).GetErrorMsg(), "replay")
}

func TestBadFramesOnceProtectionIsAgreed(t *testing.T) {
	server, ticket := kerberised(t)
	server.Protection, ticket.Protection = []Protection{Integrity}, []Protection{Integrity}
	server.MaxFrame, server.HandshakeTimeout, server.StallTimeout = 1000, patience, 2*time.Second
	address := serveSecure(t, server)
	for data, want := range map[string]string{
		frameOf(t, 1, methodOf("echo", 1), say("")): "without the protection that was agreed",
		"\x07\xff\xff\xff":                          "bad frame length",
		"\x00\x00\x00\x09abc":                       "cut short after 3 of 9 bytes",
	} {
		conn, err := Connect(t.Context(), address, "test", ticket)
		require.NoError(t, err)
		protected := conn.(*bufferedConn)
		_, err = io.WriteString(protected.Conn.(*wrapped).Conn, data)
		require.NoError(t, err)
		assert.Contains(t, readHeader(t, protected.in).GetErrorMsg(), want)
		require.NoError(t, conn.Close())
	}
}

func TestEachProtocolOfAConnectionNeedsPermission(t *testing.T) {
	c := connect(t, serveSecure(t, ServerOptions{Permit: func(_ *Caller, protocol string) error {
		if protocol != "test" {
			return errors.New("not " + protocol)
		}
		return nil
	}}), alice)
	requireEcho(t, c, "allowed")
	for range 2 { // On that connection, then on one that is opened for it.
		_, err := Call(t.Context(), c, describe, say(""))
		assert.ErrorIs(t, err, AccessControl)
		assert.EqualError(t, err, "not other")
	}
}
