package webport_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/kerberos/kerberostest"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
)

type props = map[string]string

const prefix = "hadoop.http.authentication."

// port is a Kerberos cluster's web port, which answers with the caller's name and the body.
type port struct {
	t     testing.TB
	realm *kerberostest.Issuer
	conf  *siteconf.Conf
	gate  *webport.Gate
	now   time.Time
}

func open(t testing.TB, extra props) (*port, error) {
	p := &port{t: t, realm: kerberostest.New(t), now: time.Now()}
	keytab := p.realm.Keytab("rm/localhost", "HTTP/localhost", "HTTP/alias")
	site := props{
		"hadoop.security.authentication": "kerberos", "yarn.resourcemanager.principal": "rm/localhost", "yarn.resourcemanager.keytab": keytab,
		prefix + "type": "kerberos", prefix + "kerberos.principal": "HTTP/_HOST", prefix + "kerberos.keytab": keytab,
	}
	maps.Copy(site, extra)
	p.conf = siteconf.FromMap(site)
	login, err := security.AsResourceManager(p.conf, "localhost", hclog.NewNullLogger())
	require.NoError(t, err)
	p.gate, err = webport.NewGate(p.conf, webport.Options{
		Daemon: webport.ResourceManager, Hosts: []string{"localhost"}, Login: login, Now: func() time.Time { return p.now },
		MayActAs: func(realUser, _ string, _ net.Addr) error {
			if realUser != "gateway" {
				return errors.New("not a proxy user")
			}
			return nil
		},
	})
	return p, err
}

func mustOpen(t testing.TB, extra props) *port {
	p, err := open(t, extra)
	require.NoError(t, err)
	return p
}

func (p *port) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	caller, refusal := p.gate.Admit(w, r)
	if refusal != nil {
		http.Error(w, refusal.Message, refusal.Status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, caller.User, string(body))
}

func (p *port) send(method, target, header, value string) *httptest.ResponseRecorder {
	r, reply := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Header.Set(header, value)
	p.ServeHTTP(reply, r)
	return reply
}

func (p *port) logIn(user string, services ...string) *security.Login {
	p.t.Setenv("KRB5CCNAME", p.realm.Cache(user, services...))
	login, err := security.AsUser(p.conf)
	require.NoError(p.t, err)
	return login
}

func (p *port) ticket(user, service string) *kerberos.Attempt {
	name, err := principal.Parse(service + "@" + kerberostest.Realm)
	require.NoError(p.t, err)
	attempt, err := p.logIn(user, service).Kerberos().Initiate(name)
	require.NoError(p.t, err)
	return attempt
}

func (p *port) show(target string, token []byte) *httptest.ResponseRecorder {
	return p.send("GET", target, "Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
}

func wrap(t testing.TB, token []byte, mechanism asn1.ObjectIdentifier) []byte {
	wrapper := spnego.SPNEGOToken{Init: true, NegTokenInit: spnego.NegTokenInit{MechTypes: []asn1.ObjectIdentifier{mechanism}, MechTokenBytes: token}}
	wrapped, err := wrapper.Marshal()
	require.NoError(t, err)
	return wrapped
}

func assertRefused(t *testing.T, reply *httptest.ResponseRecorder, status int, cause string) {
	t.Helper()
	assert.Equal(t, status, reply.Code)
	assert.Contains(t, reply.Body.String(), cause)
	assert.Empty(t, reply.Header().Get("Set-Cookie"))
}

func TestATicketBuysACookieThatIsSignedAndExpires(t *testing.T) {
	p := mustOpen(t, props{"yarn.http.policy": "HTTPS_ONLY", prefix + "token.validity": "60"})
	first := p.show("/?user.name=root", p.ticket("alice", "HTTP/localhost").Token)
	assert.Equal(t, "alice", first.Body.String())
	cookie, attributes, _ := strings.Cut(first.Header().Get("Set-Cookie"), "; ")
	assert.Equal(t, "Path=/; HttpOnly; Secure; SameSite=Lax", attributes)
	assert.Equal(t, "alice", p.send("PUT", "/?user.name=root", "Cookie", "hadoop.auth=stale; "+cookie).Body.String())

	for _, forged := range []string{strings.Replace(cookie, "u=alice", "u=root", 1), strings.Replace(cookie, "&e=", "&e=9", 1), "hadoop.auth=u=root&t=simple"} {
		assertRefused(t, p.send("GET", "/?user.name=root", "Cookie", forged), 401, "kinit")
	}
	assertRefused(t, mustOpen(t, nil).send("GET", "/", "Cookie", cookie), 401, "kinit")
	p.now = p.now.Add(time.Minute)
	late := p.send("GET", "/", "Cookie", cookie)
	assertRefused(t, late, 401, "kinit")
	assert.Equal(t, "Negotiate", late.Header().Get("WWW-Authenticate"))
}

func TestABrowsersTicketIsAnsweredInSPNEGO(t *testing.T) {
	p := mustOpen(t, nil)
	for _, mechanism := range []gssapi.OIDName{gssapi.OIDKRB5, gssapi.OIDMSLegacyKRB5} {
		attempt := p.ticket("alice", "HTTP/localhost")
		reply := p.show("/", wrap(t, attempt.Token, mechanism.OID()))
		assert.Equal(t, "alice", reply.Body.String())
		proof, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(reply.Header().Get("WWW-Authenticate"), "Negotiate "))
		require.NoError(t, err)
		var answer spnego.NegTokenResp
		require.NoError(t, answer.Unmarshal(proof))
		_, err = attempt.Finish(answer.ResponseToken)
		assert.NoError(t, err)
	}
}

func TestTicketsThatAreRefused(t *testing.T) {
	p := mustOpen(t, nil)
	used := p.ticket("alice", "HTTP/localhost").Token
	require.Equal(t, http.StatusOK, p.show("/", used).Code)
	assertRefused(t, p.show("/", used), 403, "refused")
	assertRefused(t, p.show("/", p.ticket("alice", "HTTP/alias").Token), 403, "it is for")
	assertRefused(t, p.show("/", p.ticket("alice@ELSEWHERE.TEST", "HTTP/localhost").Token), 403, "alice@ELSEWHERE.TEST")
	assertRefused(t, p.show("/", wrap(t, []byte("NTLMSSP"), asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 311, 2, 2, 10})), 403, "no Kerberos ticket")
	assertRefused(t, p.send("GET", "/", "X-Hadoop-Delegation-Token", "x"), 403, "does not support delegation tokens")

	p = mustOpen(t, props{prefix + "kerberos.principal": "*"})
	assert.Equal(t, "alice", p.show("/", p.ticket("alice", "HTTP/alias").Token).Body.String())
	assertRefused(t, p.show("/", p.ticket("alice", "rm/localhost").Token), 403, "it is for")
}

func TestOnlyAProxyUserActsAsAnother(t *testing.T) {
	p := mustOpen(t, nil)
	assert.Equal(t, "bob", p.show("/?doas=bob", p.ticket("gateway", "HTTP/localhost").Token).Body.String())
	assert.Equal(t, http.StatusBadRequest, p.show("/?doAs=bob&DOAS=root", p.ticket("gateway", "HTTP/localhost").Token).Code)
	assert.Equal(t, http.StatusForbidden, p.show("/?doAs=bob", p.ticket("alice", "HTTP/localhost").Token).Code)
}

func TestWhatAnonymousCallersMayDo(t *testing.T) {
	p := mustOpen(t, props{prefix + "kerberos.endpoint.whitelist": "/metrics, /jmx"})
	assert.Equal(t, "dr.who", p.send("GET", "/metrics?user.name=root&doAs=root", "Accept", "*/*").Body.String())
	assertRefused(t, p.send("POST", "/metrics", "Accept", "*/*"), 401, "kinit")
	assertRefused(t, p.send("GET", "/metrics/../cluster", "Accept", "*/*"), 401, "kinit")

	p = mustOpen(t, props{prefix + "type": "simple"})
	assert.Equal(t, "dr.who", p.send("GET", "/?user.name=root", "Cookie", "hadoop.auth=u=root").Body.String())
	assertRefused(t, p.send("PUT", "/?user.name=root", "Cookie", "hadoop.auth=u=root"), 403, "for reading only")
	assert.Len(t, webport.Warnings(p.conf), 1)

	p = mustOpen(t, props{"hadoop.security.authentication": "simple", prefix + "type": "simple", prefix + "simple.anonymous.allowed": "false"})
	assertRefused(t, p.send("GET", "/", "Accept", "*/*"), 401, "user.name")
	assert.Equal(t, "bob", p.send("GET", "/?user.name=bob", "Accept", "*/*").Body.String())
}

func TestBadSettingsAreNamed(t *testing.T) {
	for key, site := range map[string]props{
		prefix + "type":                     {"hadoop.security.authentication": "simple"},
		prefix + "simple.anonymous.allowed": {prefix + "type": "simple", prefix + "simple.anonymous.allowed": "false"},
		prefix + "kerberos.keytab":          {prefix + "kerberos.principal": "HTTP/other"},
		prefix + "token.validity":           {prefix + "token.validity": "0"},
		"hadoop.http.filter.initializers":   {"hadoop.http.filter.initializers": "org.apache.hadoop.http.lib.StaticUserWebFilter,com.example.SingleSignOn"},
	} {
		_, err := open(t, site)
		assert.ErrorContains(t, err, key+": ")
	}
}

func TestTheClientLogsInOnceAndSendsItsBodyAgain(t *testing.T) {
	p := mustOpen(t, nil)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		p.ServeHTTP(w, r)
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	client := webport.NewClient(p.conf, p.logIn("alice", "HTTP/localhost"))
	for range 2 {
		reply, err := client.Post(url, "text/plain", strings.NewReader(" says hello"))
		require.NoError(t, err)
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		assert.Equal(t, "alice says hello", string(body))
	}
	assert.EqualValues(t, 3, requests.Load())

	neighbour := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { assert.Empty(t, r.Cookies()) }))
	defer neighbour.Close()
	reply, err := client.Get(strings.Replace(neighbour.URL, "127.0.0.1", "localhost", 1))
	require.NoError(t, err)
	reply.Body.Close()
}

// FuzzLogin holds that nothing lets a caller in who has no key of the server's.
func FuzzLogin(f *testing.F) {
	p := mustOpen(f, nil)
	p.realm.KeyVersion++
	token := p.ticket("alice", "HTTP/localhost").Token
	f.Add(token, "u=alice&p=alice&t=kerberos&e=9999999999999&s=AAAA")
	f.Add(wrap(f, token, gssapi.OIDKRB5.OID()), "&s=")
	f.Fuzz(func(t *testing.T, token []byte, cookie string) {
		fuzzcheck.Bounded(t, len(token)+len(cookie), 512, func() {
			assert.Equal(t, http.StatusForbidden, p.show("/", token).Code)
			assert.Equal(t, http.StatusUnauthorized, p.send("GET", "/", "Cookie", "hadoop.auth="+cookie).Code)
		})
	})
}
