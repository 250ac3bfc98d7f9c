package proxy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browse asks for a page as a browser does.
func browse(h http.Handler, path string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("Accept", "text/html")
	return do(h, r)
}

// servePage returns an AM whose page is at /ui/, and which says elsewhere what it was asked.
func servePage(t *testing.T, page string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ui/":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, page)
		case "/moved":
			http.Redirect(w, r, base+"/here", http.StatusFound)
		default:
			w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
			fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("Cookie"))
		}
	})
}

// passIn returns the folder, with its pass, that a page was given.
func passIn(t *testing.T, page *httptest.ResponseRecorder) string {
	match := regexp.MustCompile(`data-with-pass="([^"]+)"`).FindStringSubmatch(page.Body.String())
	require.NotNil(t, match, page.Body.String())
	return match[1]
}

func TestEveryReplyOfAnAMIsSandboxed(t *testing.T) {
	am := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Content-Type", "image/svg+xml")
		w.Header().Set("Content-Security-Policy", "sandbox allow-same-origin")
	})
	reply, err := http.Get(serve(t, to(am).ServeHTTP) + base + "/")
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Contains(t, reply.Header.Values("Content-Security-Policy"), sandboxPolicy)
	assert.NotContains(t, sandboxPolicy, "allow-same-origin")
}

func TestWhatAPageLoadsGetsThePassAndItsLinksDoNot(t *testing.T) {
	const page = `<!DOCTYPE html><meta charset=utf-8><LINK href="` + base + `/a.css?v=1"><script src="b.js"></script><script>"<img src=c>"</script>` +
		`<a href="` + base + `/jobs">&nbsp;</a><img src="/proxy/application_1_0002/d"><img src="//other.test` + base + `/e"><base href="../"><img src=f>`
	am := servePage(t, page)
	reply := browse(to(am), base+"/ui/")
	folder := passIn(t, reply)
	before, rest, _ := strings.Cut(reply.Body.String(), `<script type="importmap"`)
	_, after, _ := strings.Cut(rest, pageScript+"</script>")
	assert.Equal(t, `<!DOCTYPE html><meta charset=utf-8><link href="`+folder+`a.css?v=1">`, before)
	assert.Equal(t, `<script src="`+folder+`ui/b.js"></script><script>"<img src=c>"</script><a href="`+base+`/jobs">&nbsp;</a>`+
		`<img src="/proxy/application_1_0002/d"><img src="//other.test`+base+`/e"><base href="../"><img src="`+folder+`f">`, after)

	assert.Equal(t, page, get(to(am), base+"/ui/").Body.String(), "a script gets the AM's own bytes")
	open := browse(front(&Target{URL: am}, Options{NoSandbox: true}), base+"/ui/")
	assert.Equal(t, page, open.Body.String())
	assert.Empty(t, open.Header().Get("Content-Security-Policy"))
}

func TestAPageWithAHugeTextArrivesWhole(t *testing.T) {
	page := "<p>" + strings.Repeat("x", 2*maxToken) + "</p><b>end"
	assert.True(t, page == browse(to(servePage(t, page)), base+"/ui/").Body.String())
}

func TestAPassOpensItsOwnApplicationAsItsViewerAndNothingElse(t *testing.T) {
	now, target := time.Unix(1e9, 0), Target{URL: servePage(t, "<script></script>")}
	h := front(&target, Options{Now: func() time.Time { return now }})
	folder := passIn(t, browse(h, base+"/ui/?user.name=alice"))
	fromSandbox := func(method, path string) *httptest.ResponseRecorder {
		r := httptest.NewRequest(method, path, nil)
		r.Header.Set("Origin", "null")
		return do(h, r)
	}
	for _, method := range []string{http.MethodGet, http.MethodPut} {
		reply := fromSandbox(method, folder+"api?x=1&user.name=root")
		assert.Equal(t, method+" /api?x=1 proxy-user=alice", reply.Body.String())
		assert.Equal(t, []string{"null"}, reply.Header().Values("Access-Control-Allow-Origin"))
	}
	assert.Equal(t, methods, fromSandbox(http.MethodOptions, folder+"api").Header().Get("Access-Control-Allow-Methods"))
	assert.Equal(t, folder+"here", fromSandbox(http.MethodGet, folder+"moved").Header().Get("Location"))
	assert.Empty(t, fromSandbox(http.MethodGet, base+"/api").Header().Get("Access-Control-Allow-Origin"), "without a pass nothing is shared")
	assert.Equal(t, http.StatusBadRequest, get(h, folder+"../application_1_0002/").Code)

	refused := func(path, why string) {
		reply := get(h, path)
		assert.Equal(t, http.StatusForbidden, reply.Code, why)
		assert.Contains(t, reply.Body.String(), "load the page again", why)
	}
	refused(strings.Replace(folder, "_0001", "_0002", 1), "another application")
	refused(strings.TrimSuffix(folder, "/")+"AAAA/", "another user")
	refused(base+"~/", "no pass")
	own := target.URL
	target.URL = untouched(t)
	refused(folder, "another tracking address")
	target.URL = own

	now = now.Add(8 * time.Hour)
	assert.Equal(t, "<script></script>", browse(h, folder+"ui/").Body.String(), "a pass gets no newer one")
	now = now.Add(2 * time.Hour)
	refused(folder, "expired")
}
