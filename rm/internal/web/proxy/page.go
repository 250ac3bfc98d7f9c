package proxy

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/net/html"
)

//go:embed page.js
var pageScript string

// maxToken bounds the memory that one page takes. What follows a longer tag or text
// is passed on as it is.
const maxToken = 4 << 20

var nonceInPolicy = regexp.MustCompile(`'nonce-([\w+/=-]+)'`)

// adaptPage makes a page that was written for the proxy's origin work in the sandbox:
// what it loads is fetched with the pass. Its own address and its links stay as they
// are, so that a link which is copied gives nobody the viewer's rights.
func adaptPage(reply *http.Response, r *http.Request, f folders) {
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	if kind != "text/html" || reply.StatusCode != http.StatusOK || reply.Header.Get("Content-Encoding") != "" {
		return
	}
	nonce := ""
	if match := nonceInPolicy.FindStringSubmatch(reply.Header.Get("Content-Security-Policy")); match != nil {
		nonce = match[1]
	}
	page := &pageReader{
		ReadCloser: reply.Body, tokens: html.NewTokenizer(reply.Body), folders: f,
		base: &url.URL{Host: r.Host, Path: r.URL.Path, RawPath: r.URL.RawPath},
		preamble: fmt.Sprintf(`<script type="importmap" nonce="%[1]s">{"imports": {"%[2]s": "%[3]s"}}</script>`+
			`<script nonce="%[1]s" data-plain="%[2]s" data-with-pass="%[3]s">%[4]s</script>`, nonce, f.plain, f.withPass, pageScript),
	}
	page.tokens.SetMaxBuf(maxToken)
	reply.Body, reply.ContentLength = page, -1
	for _, name := range []string{"Content-Length", "Etag", "Last-Modified", "Accept-Ranges"} {
		reply.Header.Del(name)
	}
	reply.Header.Set("Cache-Control", "private, no-cache")
}

// pageReader adapts a page as it is read.
type pageReader struct {
	io.ReadCloser
	// tokens is nil once the rest is passed on as it is.
	tokens  *html.Tokenizer
	folders folders
	base    *url.URL
	// preamble goes before the first script.
	preamble string
	ready    bytes.Buffer
}

func (p *pageReader) Read(into []byte) (int, error) {
	for p.tokens != nil && p.ready.Len() < len(into) {
		p.adaptToken()
	}
	if p.ready.Len() > 0 {
		return p.ready.Read(into)
	}
	return p.ReadCloser.Read(into)
}

func (p *pageReader) adaptToken() {
	switch p.tokens.Next() {
	case html.StartTagToken, html.SelfClosingTagToken:
		p.adaptTag()
	case html.ErrorToken:
		// The body repeats its error, or its end, when it is read again.
		p.ready.Write(p.tokens.Raw())
		p.ready.Write(p.tokens.Buffered())
		p.tokens = nil
	default:
		p.ready.Write(p.tokens.Raw())
	}
}

func (p *pageReader) adaptTag() {
	text := string(p.tokens.Raw())
	tag := p.tokens.Token()
	if tag.Data == "script" {
		p.ready.WriteString(p.preamble)
		p.preamble = ""
	}
	if i, address := p.addressIn(&tag); address != nil && tag.Data == "base" {
		p.base = address
	} else if address != nil && address.Host == p.base.Host {
		if path := p.folders.addPass(address.RequestURI()); path != address.RequestURI() {
			tag.Attr[i].Val = path
			text = tag.String()
		}
	}
	p.ready.WriteString(text)
}

// addressIn returns the attribute that names what a tag loads, and where that is.
func (p *pageReader) addressIn(tag *html.Token) (attribute int, address *url.URL) {
	var name string
	switch tag.Data {
	case "script", "img":
		name = "src"
	case "link", "base":
		name = "href"
	default:
		return 0, nil
	}
	attribute = slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == name })
	if attribute >= 0 {
		address, _ = p.base.Parse(tag.Attr[attribute].Val) // A browser cannot load it either.
	}
	return attribute, address
}
