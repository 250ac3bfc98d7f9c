// Package pages serves plain HTML summaries of the cluster and of an
// application, at the addresses that Hadoop's clients probe and print.
package pages

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

//go:embed pages.html
var source string

// shownApps bounds the front page, which clients fetch only to see its status.
const shownApps = 100

type site struct {
	cluster      *cluster.Cluster
	onlyViewable bool
	templates    *template.Template
}

// Mount adds the pages. With onlyViewable, the front page leaves out the
// applications that its reader may not view.
func Mount(router *refusal.Router, c *cluster.Cluster, onlyViewable bool) {
	s := &site{c, onlyViewable, template.Must(template.New("").Funcs(template.FuncMap{
		"size": c.Info().Types.Format,
		"percent": func(fraction float32) string {
			return strconv.Itoa(int(fraction*100)) + "%"
		},
		"when": func(t time.Time) string {
			if t.IsZero() {
				return ""
			}
			return t.UTC().Format("2006-01-02 15:04:05 MST")
		},
	}).Parse(source))}
	for _, path := range []string{"/cluster", "/cluster/apps", "/cluster/cluster", "/cluster/scheduler"} {
		router.Handle(http.MethodGet, path, s.overview)
	}
	router.Handle(http.MethodGet, "/cluster/app/{id}", s.app)
}

func (s *site) overview(w http.ResponseWriter, r *http.Request) error {
	var filter cluster.Filter
	if s.onlyViewable {
		filter.Viewer = caller.Name(r)
	}
	apps := s.cluster.Apps(caller.Name(r), filter)
	newest := apps[max(len(apps)-shownApps, 0):]
	slices.Reverse(newest)
	return render(s, w, http.StatusOK, "overview", struct {
		Metrics cluster.Metrics
		Root    *fairsched.QueueView
		Apps    []cluster.App
		Total   int
	}{s.cluster.Metrics(), s.cluster.Queues(), newest, len(apps)})
}

type appPage struct {
	App      cluster.App
	Attempts []cluster.Attempt
	Reasons  []fairsched.Reason
}

func (s *site) app(w http.ResponseWriter, r *http.Request) error {
	page, err := s.readApp(caller.Name(r), r.PathValue("id"))
	if err != nil {
		return render(s, w, refusal.Of(err).Status, "failure", err.Error())
	}
	return render(s, w, http.StatusOK, "app", page)
}

func (s *site) readApp(user, idText string) (page appPage, err error) {
	id, err := yarnid.ParseApp(idText)
	if err != nil {
		return page, err
	}
	if page.App, err = s.cluster.App(user, id); err != nil {
		return page, err
	}
	if page.Attempts, err = s.cluster.Attempts(user, id); err != nil {
		return page, err
	}
	page.Reasons, err = s.cluster.Why(user, id)
	return page, err
}

func render[Data any](s *site, w http.ResponseWriter, status int, name string, data Data) error {
	var page bytes.Buffer
	if err := s.templates.ExecuteTemplate(&page, name, data); err != nil {
		return refusal.Internal.Errorf("cannot draw the page: %v", err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // The client has gone.
	return nil
}
