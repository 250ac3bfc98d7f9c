package nodeagent

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/node-agent/internal/health"
	"github.com/fairisle/fairisle/node-agent/internal/tracker"
)

// registrationWait is how long a probe waits for a registration that is under way.
const registrationWait = 100 * time.Millisecond

// withProbes answers /healthz and /readyz, to any caller.
func withProbes(checks health.Check, link *tracker.Tracker, next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET "+restapi.ReadyPath, func(w http.ResponseWriter, r *http.Request) {
		if healthy, report := checks.Status(); !healthy {
			http.Error(w, "unhealthy\n"+report, http.StatusServiceUnavailable)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), registrationWait)
		defer cancel()
		if _, err := link.Registration(ctx); err != nil {
			http.Error(w, "not registered with a ResourceManager", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return mux
}
