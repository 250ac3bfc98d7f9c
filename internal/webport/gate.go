package webport

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fairisle/fairisle/internal/kerberos"
	"github.com/fairisle/fairisle/internal/principal"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/security"
	"github.com/fairisle/fairisle/internal/siteconf"
)

const (
	doAsParam    = "doAs"
	maxNameBytes = 256
)

// Caller is on whose behalf a request is made.
type Caller struct {
	// User is a short name: the static user's, if the caller is anonymous.
	User string
	// RealUser is who has logged in, if that is somebody else.
	RealUser string
}

// Refusal is why a request is not admitted.
type Refusal struct {
	Status  int
	Message string
}

func refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Options connect a Gate to its daemon.
type Options struct {
	Daemon Daemon
	// Hosts are the candidates for _HOST.
	Hosts []string
	Login *security.Login
	// MayActAs returns an error unless one user may act as another. If it is nil, nobody may.
	MayActAs func(realUser, user string, from net.Addr) error
	// Now is time.Now if it is nil.
	Now func() time.Time
}

// Gate decides who is making a request. It works in one of three ways:
//
//   - With security off, a name is taken on trust, as in Hadoop's simple authentication.
//   - With SPNEGO, a caller shows a ticket, and afterwards a signed cookie.
//   - With Kerberos but no SPNEGO, everyone is anonymous. To believe a name here
//     would undo what the RPC ports enforce.
//
// An anonymous caller never changes anything.
type Gate struct {
	Options
	staticUser string
	scheme     string
	// anonymous is whether those without a name may read. They may always read the open paths.
	anonymous bool
	open      []string
	// acceptor is nil without SPNEGO.
	acceptor *kerberos.Acceptor
	sessions sessions
}

// NewGate returns an error that names each setting that is bad or not supported.
func NewGate(conf *siteconf.Conf, o Options) (*Gate, error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	const anonymousKey = authentication + "simple.anonymous.allowed"
	r := conf.Reader()
	g := &Gate{
		Options: o, staticUser: r.Get("hadoop.http.staticuser.user"), scheme: Scheme(conf),
		anonymous: !SPNEGO(conf) && r.Bool(anonymousKey), open: r.List(authentication + "kerberos.endpoint.whitelist"),
	}
	checkFilters(r)
	var err error
	switch {
	case SPNEGO(conf) && !o.Login.Secure():
		r.Failf(typeKey, "Fairisle supports kerberos here only if hadoop.security.authentication is kerberos too")
	case SPNEGO(conf):
		g.sessions = newSessions(r)
		g.acceptor, err = newAcceptor(conf, o)
	case o.Login.Secure() && !g.anonymous:
		r.Failf(anonymousKey, "with Kerberos on no name is taken on trust, so nobody would be let in; set %s to kerberos", typeKey)
	}
	return g, errors.Join(r.Err(), err)
}

// checkFilters refuses a site's own servlet filters, any of which may be what keeps strangers out.
func checkFilters(r *siteconf.Reader) {
	const key = "hadoop.http.filter.initializers"
	known := []string{
		"StaticUserWebFilter", "AuthenticationFilterInitializer", "RMAuthenticationFilterInitializer", "ProxyUserAuthenticationFilterInitializer",
		"TimelineAuthenticationFilterInitializer", "HttpCrossOriginFilterInitializer", "AmFilterInitializer",
	}
	for _, class := range r.List(key) {
		if !strings.HasPrefix(class, "org.apache.hadoop.") || !slices.Contains(known, class[strings.LastIndexByte(class, '.')+1:]) {
			r.Failf(key, "Fairisle does not support the filter %s, and will not start with less protection than is configured", class)
		}
	}
}

// Scheme begins the URLs of the gate's port.
func (g *Gate) Scheme() string { return g.scheme }

// Changes reports whether a request's method is one that may change something.
func Changes(r *http.Request) bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodOptions
}

// Admit names the caller, or says why the request is refused. Either way it may
// set headers of the reply. With a refusal, the Caller is as much as is known.
func (g *Gate) Admit(w http.ResponseWriter, r *http.Request) (Caller, *Refusal) {
	var user string
	var refusal *Refusal
	query := r.URL.Query()
	if g.acceptor != nil {
		user, refusal = g.provenUser(w, r)
	} else if !g.Login.Secure() {
		user, refusal = g.claimedUser(w, r, query)
	}
	switch {
	case refusal != nil:
		return Caller{}, refusal
	case user != "":
		return g.actingAs(r, query, user)
	case !Changes(r) && (g.anonymous || slices.Contains(g.open, r.URL.Path)):
		return Caller{User: g.staticUser}, nil
	}
	return Caller{User: g.staticUser}, g.demandLogin(w, r)
}

func (g *Gate) demandLogin(w http.ResponseWriter, r *http.Request) *Refusal {
	switch {
	case g.acceptor != nil && hasDelegationToken(r):
		return challenge(w, "Fairisle does not support delegation tokens over HTTP; use a Kerberos ticket")
	case g.acceptor != nil:
		return challenge(w, "Authentication required: run kinit, and use a client that speaks SPNEGO, such as curl --negotiate -u :")
	case g.Login.Secure():
		return refuse(http.StatusForbidden, "this cluster uses Kerberos but its web port does not, so the port is for reading only; see %s", typeKey)
	}
	return refuse(http.StatusUnauthorized, "this call needs a user: add ?%s=NAME", restapi.UserParam)
}

func hasDelegationToken(r *http.Request) bool {
	return r.URL.Query().Has("delegation") || r.Header.Get("X-Hadoop-Delegation-Token") != "" || r.Header.Get("Hadoop-YARN-RM-Delegation-Token") != ""
}

// claimedUser checks no signature: the cookie claims no more than the parameter could.
func (g *Gate) claimedUser(w http.ResponseWriter, r *http.Request, query url.Values) (string, *Refusal) {
	name := query.Get(restapi.UserParam)
	if query.Has(restapi.UserParam) {
		if !validName(name) {
			return "", badName(restapi.UserParam)
		}
		g.setCookie(w, "u="+url.QueryEscape(name)+"&t=simple")
	} else if cookie, err := r.Cookie(cookieName); err == nil {
		if fields, _ := url.ParseQuery(cookie.Value); validName(fields.Get("u")) {
			name = fields.Get("u")
		}
	}
	return principal.ShortName(name), nil
}

// actingAs serves gateways such as Knox. To ignore the parameter would give their
// users the gateway's own rights.
func (g *Gate) actingAs(r *http.Request, query url.Values, user string) (Caller, *Refusal) {
	self := Caller{User: user}
	var asked []string
	for name, values := range query {
		if strings.EqualFold(name, doAsParam) {
			asked = append(asked, values...)
		}
	}
	switch {
	case asked == nil:
		return self, nil
	case len(asked) > 1:
		return self, refuse(http.StatusBadRequest, "%s is given more than once", doAsParam)
	case !validName(asked[0]):
		return self, badName(doAsParam)
	case g.MayActAs == nil:
		return self, refuse(http.StatusForbidden, "%s may not act as another user", user)
	}
	other, err := g.Login.ShortName(asked[0])
	if err == nil {
		from, _ := netip.ParseAddrPort(r.RemoteAddr) // No host list has the zero address.
		err = g.MayActAs(user, other, net.TCPAddrFromAddrPort(from))
	}
	if err != nil {
		return self, refuse(http.StatusForbidden, "%v", err)
	}
	return Caller{User: other, RealUser: user}, nil
}

func validName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func badName(param string) *Refusal {
	return refuse(http.StatusBadRequest, "%s must be 1 to %d bytes of text without control characters", param, maxNameBytes)
}
