package caller

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/webport/webporttest"
)

// send runs a request through a handler, with no network. headers are pairs.
func send(h http.Handler, method, target string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, target, nil)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, r)
	return reply
}

func echo(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, Name(r)) }

func TestANameIsRememberedInHadoopsCookie(t *testing.T) {
	h := Identify(webporttest.Trusting(), http.HandlerFunc(echo))
	assert.Equal(t, "dr.who", send(h, "GET", "/").Body.String())

	first := send(h, "GET", "/?user.name=zo%C3%AB+%26t%3Dx%3B")
	assert.Equal(t, "zoë &t=x;", first.Body.String())
	cookie, _, _ := strings.Cut(first.Header().Get("Set-Cookie"), ";")
	assert.Equal(t, first.Body.String(), send(h, "GET", "/", "Cookie", cookie).Body.String())
	assert.Equal(t, "bob", send(h, "GET", "/?user.name=bob", "Cookie", cookie).Body.String())
	assert.Equal(t, "bob", send(h, "GET", "/?user.name=bob@EXAMPLE").Body.String())
	assert.Equal(t, "dr.who", send(h, "GET", "/", "Cookie", "hadoop.auth=u=a%0Ab").Body.String())
}

func TestABadNameIsRefused(t *testing.T) {
	h := Identify(webporttest.Trusting(), http.HandlerFunc(echo))
	for _, name := range []string{"", "a%0Ab", "%FF", strings.Repeat("x", 257)} {
		assert.Equal(t, http.StatusBadRequest, send(h, "GET", "/?user.name="+name).Code, name)
	}
}

func TestOnlyOurOwnPagesMayChangeAnything(t *testing.T) {
	h := Sites{OwnNames: []string{"rm.test", ""}}.Guard(http.HandlerFunc(echo))
	for _, c := range []struct {
		who, host string
		headers   []string
		status    int
	}{
		{"a script", "any.test", nil, 200},
		{"our page", "rm.test:8088", []string{"Origin", "http://rm.test:8088", "Sec-Fetch-Site", "same-origin"}, 200},
		{"our page, by address", "127.0.0.1:8088", []string{"Origin", "http://127.0.0.1:8088"}, 200},
		{"another site", "rm.test:8088", []string{"Origin", "http://other.test"}, 403},
		{"another port", "rm.test:8088", []string{"Origin", "http://rm.test:4040"}, 403},
		{"a sandboxed page", "rm.test:8088", []string{"Origin", "null"}, 403},
		{"a browser that sends no Origin", "rm.test:8088", []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{"a site that has pointed its name at us", "other.test:8088", []string{"Origin", "http://other.test:8088", "Sec-Fetch-Site", "same-origin"}, 403},
	} {
		for _, method := range []string{"POST", "PUT", "DELETE"} {
			assert.Equal(t, c.status, send(h, method, "http://"+c.host+"/", c.headers...).Code, "%s: %s", method, c.who)
		}
		read := send(h, "GET", "http://"+c.host+"/", c.headers...)
		assert.Equal(t, http.StatusOK, read.Code)
		assert.Empty(t, read.Header().Get("Access-Control-Allow-Origin"))
	}
}

func TestListedSitesMayReadAndNoMore(t *testing.T) {
	var sites Sites
	for _, entry := range []string{"http://*.ui.test", `regex:http://tez:\d+`} {
		pattern, err := OriginPattern(entry)
		require.NoError(t, err)
		sites.Readers = append(sites.Readers, pattern)
	}
	h := sites.Guard(http.HandlerFunc(echo))
	for _, origin := range []string{"http://a.ui.test", "http://tez:9999"} {
		assert.Equal(t, origin, send(h, "GET", "/", "Origin", origin).Header().Get("Access-Control-Allow-Origin"))
		assert.Equal(t, "GET, HEAD", send(h, "OPTIONS", "/", "Origin", origin).Header().Get("Access-Control-Allow-Methods"))
		assert.Equal(t, http.StatusForbidden, send(h, "POST", "/", "Origin", origin).Code)
	}
	assert.Empty(t, send(h, "GET", "/", "Origin", "http://a.ui.test.other.test").Header().Get("Access-Control-Allow-Origin"))
}

func TestNoPatternLetsASandboxedPageRead(t *testing.T) {
	everyone, err := OriginPattern("*")
	require.NoError(t, err)
	h := Sites{Readers: []*regexp.Regexp{everyone}}.Guard(http.HandlerFunc(echo))
	assert.Empty(t, send(h, "GET", "/", "Origin", "null").Header().Get("Access-Control-Allow-Origin"))
}
