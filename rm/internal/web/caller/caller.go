// Package caller decides who is making a request, and keeps web pages on other
// sites from making one that changes anything. Names are taken on trust, as in
// Hadoop's simple authentication.
package caller

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fairisle/fairisle/internal/principal"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/auditlog"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// cookieName is Hadoop's. Its clients name themselves once and then send only
// this cookie, and a browser carries it from link to link.
const cookieName = "hadoop.auth"

const maxNameBytes = 256

type identity struct {
	name  string
	named bool
}

type identityKey struct{}

// Name returns the user on whose behalf the request is made.
func Name(r *http.Request) string { return identityOf(r).name }

// Named reports whether the caller gave that name, and is not the static user.
func Named(r *http.Request) bool { return identityOf(r).named }

func identityOf(r *http.Request) identity {
	id, _ := r.Context().Value(identityKey{}).(identity)
	return id
}

// Identify works out the caller for next. One who gives no name is staticUser.
func Identify(staticUser string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, err := givenName(w, r)
		id := identity{principal.ShortName(name), name != ""}
		if !id.named {
			id.name = staticUser
		}
		if err != nil {
			refusal.Write(w, r, err)
			return
		}
		auditlog.Of(r).User = id.name
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), identityKey{}, id)))
	})
}

func givenName(w http.ResponseWriter, r *http.Request) (string, error) {
	query := r.URL.Query()
	if !query.Has(restapi.UserParam) {
		return rememberedName(r), nil
	}
	name := query.Get(restapi.UserParam)
	if !valid(name) {
		return "", refusal.BadRequest.Errorf("%s must be 1 to %d bytes of text without control characters", restapi.UserParam, maxNameBytes)
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: "u=" + url.QueryEscape(name) + "&t=simple",
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	return name, nil
}

// rememberedName checks no signature: the cookie claims no more than the query
// parameter could.
func rememberedName(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	fields, _ := url.ParseQuery(cookie.Value)
	if name := fields.Get("u"); valid(name) {
		return name
	}
	return ""
}

func valid(name string) bool {
	return name != "" && len(name) <= maxNameBytes && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}
