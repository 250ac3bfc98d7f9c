package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/auth/webport/webporttest"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

const base = "/proxy/application_1_0001"

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// untouched returns the address of a server that nothing may reach.
func untouched(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the proxy reached %s", r.URL) })
}

func echoURI(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }

// front returns a proxy that knows one application, which eve may not view.
func front(target *Target, o Options) http.Handler {
	o.Logger, o.PassLife = hclog.NewNullLogger(), 10*time.Hour
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Find = func(user string, id yarnid.App) (Target, error) {
		switch {
		case id.Seq != 1:
			return Target{}, fairsched.ErrNotFound
		case user == "eve":
			return Target{}, fairsched.ErrDenied
		}
		return *target, nil
	}
	p := New(o)
	return p.WithPasses(caller.Identify(webporttest.Trusting(), p))
}

func to(url string) http.Handler { return front(&Target{URL: url}, Options{Host: "127.0.0.1"}) }

func do(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, r)
	return reply
}

func get(h http.Handler, path string) *httptest.ResponseRecorder {
	return do(h, httptest.NewRequest(http.MethodGet, path, nil))
}

func TestPathsLieBelowTheTrackingAddress(t *testing.T) {
	am := serve(t, echoURI)
	for _, c := range [][3]string{
		{am, "", "/"},
		{am, "/jobs/?id=1&x=a%20b", "/jobs/?id=1&x=a%20b"},
		{strings.TrimPrefix(am, "http://"), "/a%2Fb/c%3Fd", "/a%2Fb/c%3Fd"},
		{am + "/ui/?v=2", "/app.js?w=3", "/ui/app.js?v=2&w=3"},
		{am + "/ui", "/", "/ui"},
		{am, "/@" + strings.TrimPrefix(am, "http://") + "0/", "/@" + strings.TrimPrefix(am, "http://") + "0/"},
	} {
		assert.Equal(t, c[2], get(to(c[0]), base+c[1]).Body.String(), c)
	}
	for _, rest := range []string{"/%2e%2e/secret", "/a/..%2f..%2fsecret", "/..;/secret", "/..%5csecret"} {
		assert.Equal(t, http.StatusBadRequest, get(to(untouched(t)+"/ui"), base+rest).Code, rest)
	}
}

func TestAnAMLearnsOnlyTheCallersNameAndSetsNoCookie(t *testing.T) {
	am := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.Header{"Accept": {"text/css"}, "Cookie": {"proxy-user=alice"}, "Via": {via}}, r.Header)
		assert.Equal(t, "x=1", r.URL.RawQuery)
		w.Header().Set("Set-Cookie", "hadoop.auth=u=root; Path=/")
		w.Header().Set("WWW-Authenticate", "Negotiate")
		w.Header().Set("Content-Type", "text/css")
		w.WriteHeader(http.StatusTeapot)
	})
	r := httptest.NewRequest(http.MethodGet, base+"/?delegation=secret&x=1&user%2Ename=alice", nil)
	r.Header = http.Header{
		"Accept": {"text/css"}, "Authorization": {"Negotiate secret"}, "Cookie": {"session=secret; proxy-user=root"},
		"X-Hadoop-Delegation-Token": {"secret"}, "Referer": {"/cluster?delegation=secret"}, "Connection": {"Upgrade"}, "Upgrade": {"websocket"},
	}
	reply := do(to(strings.Replace(am, "//", "//name:secret@", 1)), r)
	assert.Equal(t, http.StatusTeapot, reply.Code)
	assert.Equal(t, "text/css", reply.Header().Get("Content-Type"))
	assert.NotContains(t, fmt.Sprint(reply.Header()), "root")
	assert.Empty(t, reply.Header().Get("WWW-Authenticate"))
}

func TestRedirectsAreFollowedOnlyOnTheAMsOwnServer(t *testing.T) {
	elsewhere := untouched(t)
	h := to(serve(t, func(w http.ResponseWriter, r *http.Request) {
		next, redirects := map[string]string{
			"/": "http://" + r.Host + "/first", "/first": "jobs/", "/away": elsewhere + "/x", "/loop": "/loop",
			"/prefixed": base + "/stages/?id=1", "/filter": elsewhere + "/proxy/redirect/application_1_0001/filter",
		}[r.URL.Path]
		if !redirects {
			echoURI(w, r)
			return
		}
		http.Redirect(w, r, next, http.StatusFound)
	}))
	assert.Equal(t, "/jobs/", get(h, base+"/").Body.String())
	assert.Equal(t, elsewhere+"/x", get(h, base+"/away").Header().Get("Location"))
	assert.Equal(t, base+"/stages/?id=1", get(h, base+"/prefixed").Header().Get("Location"))
	for path, cause := range map[string]string{"/loop": "redirects do not end", "/filter": "AmIpFilter does not know this host"} {
		reply := get(h, base+path)
		assert.Equal(t, http.StatusBadGateway, reply.Code)
		assert.Contains(t, reply.Body.String(), cause)
	}
}

func TestWhatTheProxyAnswersItself(t *testing.T) {
	am := untouched(t)
	for _, c := range []struct {
		target   Target
		path     string
		status   int
		location string
	}{
		{Target{}, base + "/", 302, "/cluster/app/application_1_0001"},
		{Target{URL: "N/A", Ended: true}, base + "/", 302, "/cluster/app/application_1_0001"},
		{Target{URL: am + "/history/1", Ended: true}, base + "/jobs?id=2", 302, am + "/history/1/jobs?id=2"},
		{Target{URL: am}, "/proxy/redirect/application_1_0001/jobs/?id=2", 307, base + "/jobs/?id=2"},
		{Target{URL: am}, base, 307, base + "/"},
		{Target{URL: am}, base + "/?user.name=eve", 403, ""},
		{Target{URL: am}, "/proxy/application_1_0002/", 404, ""},
		{Target{URL: am}, "/proxy/", 404, ""},
		{Target{URL: "javascript://%0Aalert(1)", Ended: true}, base + "/", 502, ""},
		{Target{URL: "file://" + t.TempDir()}, base + "/", 502, ""},
	} {
		r := httptest.NewRequest(http.MethodGet, c.path, nil)
		r.Header.Set("Accept", "text/html")
		reply := do(front(&c.target, Options{}), r)
		assert.Equal(t, c.status, reply.Code, c)
		assert.Equal(t, c.location, reply.Header().Get("Location"), c)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, do(to(am), httptest.NewRequest(http.MethodPost, base+"/?user.name=alice", nil)).Code)
}

func TestPutCarriesABoundedBody(t *testing.T) {
	h := to(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			fmt.Fprintf(w, "%s %s", r.Method, body)
		}
	}))
	put := func(body string) *httptest.ResponseRecorder {
		return do(h, httptest.NewRequest(http.MethodPut, base+"/state?user.name=alice", strings.NewReader(body)))
	}
	assert.Equal(t, "PUT a\nb", put("a\nb").Body.String())
	assert.Equal(t, http.StatusRequestEntityTooLarge, put(strings.Repeat("x", jersey.MaxBody+1)).Code)
}

func TestATrackingAddressThatLeadsBackIsRefused(t *testing.T) {
	var target Target
	h := front(&target, Options{})
	server := httptest.NewUnstartedServer(h)
	target.URL = server.Listener.Addr().String() + base + "/"
	server.Start()
	defer server.Close()
	assert.Contains(t, get(h, base+"/").Body.String(), "leads back to the proxy")
}

func TestASilentAMIsGivenUpOn(t *testing.T) {
	am := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	reply := get(front(&Target{URL: am}, Options{Timeout: 20 * time.Millisecond}), base+"/")
	assert.Equal(t, http.StatusBadGateway, reply.Code)
	assert.Contains(t, reply.Body.String(), "timeout")
}

func TestRequestsComeFromTheAddressThatAMsAdmit(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this machine has one loopback address")
	}
	require.NoError(t, probe.Close())
	am := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) })
	assert.Contains(t, get(front(&Target{URL: am}, Options{Host: "127.0.0.2"}), base+"/").Body.String(), "127.0.0.2:")
}

func TestLinkLocalAddressesAreNotDialled(t *testing.T) {
	for _, address := range []string{"169.254.0.7:80", "[::ffff:169.254.0.7]:80", "[fe80::7%eth0]:80"} {
		assert.ErrorContains(t, refuseLinkLocal("tcp", address, nil), "link-local", address)
	}
	assert.NoError(t, refuseLinkLocal("tcp", "192.0.2.1:4040", nil))
}
