// Package caller tells handlers who is making a request, and keeps web pages from
// making one that changes anything.
package caller

import (
	"context"
	"net/http"

	"github.com/fairisle/fairisle/internal/webport"
	"github.com/fairisle/fairisle/rm/internal/auditlog"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

type nameKey struct{}

// Name returns the user on whose behalf the request is made.
func Name(r *http.Request) string {
	name, _ := r.Context().Value(nameKey{}).(string)
	return name
}

// Identify passes on to next only the requests that the gate admits.
func Identify(gate *webport.Gate, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, refused := gate.Admit(w, r)
		entry := auditlog.Of(r)
		entry.User, entry.RealUser = who.User, who.RealUser
		if refused != nil {
			if w.Header().Get("WWW-Authenticate") != "" && refused.Status == http.StatusUnauthorized {
				entry.Action = "" // Every login begins with a challenge, which is no refusal to record.
			}
			refusal.Write(w, r, kindOf(refused.Status).Errorf("%s", refused.Message))
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), nameKey{}, who.User)))
	})
}

func kindOf(status int) refusal.Kind {
	switch status {
	case http.StatusBadRequest:
		return refusal.BadRequest
	case http.StatusUnauthorized:
		return refusal.Unauthorized
	}
	return refusal.Forbidden
}
