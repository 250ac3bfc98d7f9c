package web

import (
	"fmt"
	"net/http"

	"github.com/fairisle/fairisle/internal/activerm"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/rm/internal/web/hadoop"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// Standby is what a ResourceManager that is not active knows.
type Standby struct {
	// Why says why it is not.
	Why      func() string
	Standing func() hadoop.Standing
	// Peers are the web addresses of the others.
	Peers []string
}

// NewStandby returns the handler of the web port between terms. It answers what
// is about this daemon, and sends all else to the active one.
func NewStandby(standby Standby, conf *siteconf.Conf) (http.Handler, error) {
	s, err := readSettings(conf)
	if err != nil {
		return nil, err
	}
	text := func(status int, heading string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, heading+"\n"+standby.Why(), status) }
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+activerm.Path, text(http.StatusMethodNotAllowed, "I am not Active!"))
	mux.Handle("GET "+restapi.ReadyPath, text(http.StatusServiceUnavailable, "standby"))
	mux.Handle("GET /cluster/cluster", text(http.StatusOK, "This ResourceManager is standing by."))
	mux.Handle("GET "+hadoop.Prefix+"/info", hadoop.StandbyInfo(standby.Standing))
	// A collector that polls both must not be handed the other's figures a second time.
	mux.HandleFunc("GET /jmx", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json; charset=utf8")
		fmt.Fprint(w, "{\n  \"beans\" : [ ]\n}")
	})
	// No proxy, and no connection that would outlive the daemon.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		active, err := activerm.Find(r.Context(), client, standby.Peers)
		if err != nil {
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Refresh", "5")
			refusal.Write(w, r, refusal.Standby.Errorf("%v\nthis one stands by: %s", err, standby.Why()))
			return
		}
		http.Redirect(w, r, "http://"+standby.Peers[active]+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	})
	return withDeadlines(s.sites.Guard(ownReplies(mux))), nil
}
