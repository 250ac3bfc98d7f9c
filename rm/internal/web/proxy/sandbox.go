package proxy

import (
	"net/http"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// sandboxPolicy gives a page an origin that it shares with nothing, not even the
// ResourceManager or another application's page at the same host and port. A
// window that it opens may leave the sandbox, since the page cannot read it.
const sandboxPolicy = "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-popups allow-popups-to-escape-sandbox"

// passMark stands between the application and the pass, in /proxy/APP~PASS/PATH.
const passMark = "~"

// folders are the two paths below which an application's pages are served.
type folders struct{ plain, withPass string }

func foldersOf(app yarnid.App, passText string) folders {
	return folders{Prefix + app.String() + "/", Prefix + app.String() + passMark + passText + "/"}
}

// addPass leaves a path alone unless it is one of the application's.
func (f folders) addPass(path string) string {
	if rest, own := strings.CutPrefix(path, f.plain); own {
		return f.withPass + rest
	}
	return path
}

// issue rounds the expiry, so that the pass stays the same from page to page and a
// browser can cache what it has fetched with it.
func (p *Proxy) issue(holder pass) folders {
	return foldersOf(holder.app, p.key.write(holder, p.Now().Add(p.PassLife).Truncate(p.PassLife/10)))
}

// WithPasses serves the requests that carry a pass, and hands all others to next.
// The pass takes the place of a login.
func (p *Proxy) WithPasses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, proxied := strings.CutPrefix(r.URL.EscapedPath(), Prefix)
		segment, rest, _ := strings.Cut(path, "/")
		idText, passText, marked := strings.Cut(segment, passMark)
		if !proxied || !marked {
			next.ServeHTTP(w, r)
		} else if err := p.serveWithPass(w, r, idText, passText, rest); err != nil {
			fail(w, err)
		}
	})
}

func (p *Proxy) serveWithPass(w http.ResponseWriter, r *http.Request, idText, passText, rest string) error {
	stale := refusal.Forbidden.Errorf("the page's pass is no longer valid; load the page again")
	id, err := yarnid.ParseApp(idText)
	holder, valid := p.key.read(id, passText, p.Now())
	if err != nil || !valid {
		return stale
	}
	if r.Method == http.MethodOptions {
		shareWithSandbox(w.Header())
		w.Header().Set("Access-Control-Allow-Methods", methods)
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.Header().Set("Access-Control-Max-Age", "3600")
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	if err := checkRequest(w, r); err != nil {
		return err
	}
	target, err := p.Find(holder.user, id)
	if err != nil {
		return err
	}
	if target.Ended || newPass(id, holder.user, target) != holder {
		return stale
	}
	page, err := p.pageAt(target.URL, rest, r.URL)
	if err != nil {
		return err
	}
	p.forward(w, r, visit{app: id, user: holder.user, page: page, folders: foldersOf(id, passText), byPass: true})
	return nil
}

// shareWithSandbox lets a sandboxed page read a reply. Every such page has the
// origin null, so only a reply to a request with a pass may be shared.
func shareWithSandbox(h http.Header) {
	h.Set("Access-Control-Allow-Origin", "null")
	h.Set("Access-Control-Allow-Credentials", "true")
	h.Set("Access-Control-Expose-Headers", "*")
}

// confine puts an AM's reply in the sandbox. It works on the reply and not on
// our own headers, which an AM could have cleared with a status of 1xx.
func confine(reply *http.Response, r *http.Request, v *visit) {
	if v.byPass {
		shareWithSandbox(reply.Header)
		if to := reply.Header.Get("Location"); to != "" {
			reply.Header.Set("Location", v.folders.addPass(to))
		}
	} else if reply.Header.Get("Access-Control-Allow-Origin") == "null" {
		// An AM that echoes any origin would share the viewer's pages with every other application's.
		reply.Header.Del("Access-Control-Allow-Origin")
	}
	if wantsHTML(r) && !v.byPass {
		adaptPage(reply, r, v.folders)
	}
	reply.Header.Add("Content-Security-Policy", sandboxPolicy)
}
