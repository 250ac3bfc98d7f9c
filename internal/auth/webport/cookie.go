package webport

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// cookieName is Hadoop's. Its clients log in once and then send only this cookie,
// and a browser carries it from link to link.
const cookieName = "hadoop.auth"

// setCookie names no domain, which would hand the cookie to every AM in it.
func (g *Gate) setCookie(w http.ResponseWriter, value string) {
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: value, Path: "/", HttpOnly: true, Secure: g.scheme == secureScheme, SameSite: http.SameSiteLaxMode})
}

// sessions signs the cookies of those who have shown a ticket. The key never leaves
// the process: a client whose cookie is refused just shows its ticket again.
type sessions struct {
	key  []byte
	life time.Duration
}

func newSessions(r *siteconf.Reader) sessions {
	s := sessions{[]byte(rand.Text()), r.PositiveDuration(keys.WebTokenValidity)}
	if key := keys.WebTokenMaxInactive; r.Get(key) != "" {
		if idle := r.Int(key); idle > 0 {
			s.life = min(s.life, time.Duration(idle)*time.Second)
		}
	}
	return s
}

// issue writes the fields that Hadoop's clients insist on.
func (s sessions) issue(user, principal string, now time.Time) string {
	fields := fmt.Sprintf("u=%s&p=%s&t=kerberos&e=%d", url.QueryEscape(user), url.QueryEscape(principal), now.Add(s.life).UnixMilli())
	return fields + "&s=" + s.sign(fields)
}

// holder is empty unless the cookie is ours and in date.
func (s sessions) holder(cookie string, now time.Time) Caller {
	signed, signature, _ := strings.Cut(cookie, "&s=")
	if !hmac.Equal([]byte(signature), []byte(s.sign(signed))) {
		return Caller{}
	}
	fields, _ := url.ParseQuery(signed)
	if expiry, _ := strconv.ParseInt(fields.Get("e"), 10, 64); now.UnixMilli() >= expiry {
		return Caller{}
	}
	return Caller{User: fields.Get("u"), Principal: fields.Get("p"), Ticket: true}
}

func (s sessions) sign(fields string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(fields))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
