package web

import (
	"errors"
	"io"
	"net/http"

	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// withinBudget counts a request's body against its caller until it is answered.
func withinBudget(budget *inflight.Budget, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A body that does not state its length may be the largest that is read.
		size := min(r.ContentLength, jersey.MaxBody)
		if size < 0 {
			size = jersey.MaxBody
		}
		// A GET's body is never read, and may come from a caller without a name.
		if size <= inflight.Free || r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		giveBack, err := budget.Take(caller.Name(r), int(size))
		if err != nil {
			refuseBody(w, r, err)
			return
		}
		defer giveBack()
		next.ServeHTTP(w, r)
	})
}

func refuseBody(w http.ResponseWriter, r *http.Request, cause error) {
	// To close on a client that is still sending would lose the refusal.
	if r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, jersey.MaxBody)
	}
	kind := refusal.TooLarge
	if errors.Is(cause, inflight.ErrBusy) {
		kind = refusal.Busy
		w.Header().Set("Retry-After", "1")
	}
	refusal.Write(w, r, kind.Errorf("%v", cause))
}
