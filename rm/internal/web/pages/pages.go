// Package pages is the web UI. Each page is drawn whole on the server, from copies
// that the cluster hands to the calling user, and works without scripts. One
// script, assets/ui.js, fetches the page again every few seconds and patches in
// what differs.
//
// The Content-Security-Policy forbids inline styles, so whatever has a computed
// size, such as a bar or a chart, is SVG.
package pages

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

//go:embed templates assets
var files embed.FS

type site struct {
	view         *view.Reader
	types        resource.Types
	onlyViewable bool
	templates    *template.Template
	assets       assets
}

// Mount adds the pages. With onlyViewable, lists leave out the applications that
// their reader may not view.
func Mount(router *refusal.Router, c *view.Reader, onlyViewable bool) {
	s := &site{view: c, types: c.Info().Types, onlyViewable: onlyViewable, assets: mountAssets(router)}
	s.templates = template.Must(template.New("").Funcs(s.functions()).ParseFS(files, "templates/*.html"))
	for path, handler := range map[string]refusal.Handler{
		"":                       page(s, "overview", "overview", s.overview),
		"/cluster":               page(s, "overview", "overview", s.overview),
		"/scheduler":             page(s, "queues", "queues", s.queues),
		"/queue/{name}":          page(s, "queues", "queue", s.queue),
		"/apps":                  page(s, "apps", "apps", s.apps),
		"/apps/{state}":          page(s, "apps", "apps", s.apps),
		"/app/{id}":              page(s, "apps", "app", s.app),
		"/nodes":                 page(s, "nodes", "nodes", s.nodes),
		"/nodes/{state}":         page(s, "nodes", "nodes", s.nodes),
		"/node/{id}":             page(s, "nodes", "node", s.node),
		"/preemption":            page(s, "preemption", "preemption", s.preemption),
		"/appattempt/{attempt}":  s.toApp,
		"/container/{container}": s.toApp,
	} {
		router.Handle(http.MethodGet, "/cluster"+path, handler)
	}
}

// frame is what every page shows around its Data.
type frame[Data any] struct {
	Section, User, ClusterID string
	Now                      time.Time
	Ready                    bool
	Assets                   assets
	Data                     Data
}

// page returns a handler that draws the named template with what read returns.
func page[Data any](s *site, section, name string, read func(*http.Request) (Data, error)) refusal.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		data, err := read(r)
		if err != nil {
			return s.fail(w, r, section, err)
		}
		return render(s, w, r, http.StatusOK, section, name, data)
	}
}

func (s *site) fail(w http.ResponseWriter, r *http.Request, section string, err error) error {
	refused := refusal.Of(err)
	return render(s, w, r, refused.Status, section, "failure", struct{ Title, Message string }{http.StatusText(refused.Status), refused.Message})
}

func render[Data any](s *site, w http.ResponseWriter, r *http.Request, status int, section, name string, data Data) error {
	var page bytes.Buffer
	whole := frame[Data]{section, caller.Name(r), s.view.Info().ClusterID, s.view.Now(), s.view.Ready(), s.assets, data}
	if err := s.templates.ExecuteTemplate(&page, name, whole); err != nil {
		return refusal.Internal.Errorf("cannot draw the page: %v", err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", s.assets.policy())
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // The client has gone.
	return nil
}
