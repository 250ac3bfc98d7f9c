package webport

import (
	"cmp"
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

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/restapi"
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
	// Principal and RealPrincipal are their full names, where those have been proved.
	Principal, RealPrincipal string
	// Ticket is whether the login was made with one.
	Ticket bool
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
	// TokenOwner checks a delegation token, and returns the full names in it. It is
	// nil on a daemon that issues none.
	TokenOwner func(token string) (owner, realUser string, err error)
	// Now is time.Now if it is nil.
	Now func() time.Time
}

// Gate decides who is making a request. It works in one of three ways:
//
//   - With security off, a name is taken on trust, as in Hadoop's simple authentication.
//   - With SPNEGO, a caller shows a ticket, and afterwards a signed cookie; or a
//     delegation token.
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
	r := conf.Reader()
	g := &Gate{
		Options: o, staticUser: r.Get(keys.StaticWebUser), scheme: Scheme(conf),
		anonymous: !SPNEGO(conf) && r.Bool(keys.AnonymousWebAccess), open: r.List(keys.OpenWebPaths),
	}
	checkFilters(r)
	var err error
	switch {
	case SPNEGO(conf) && !o.Login.Secure():
		r.Failf(keys.WebAuthentication, "Fairisle supports kerberos here only if hadoop.security.authentication is kerberos too")
	case SPNEGO(conf):
		g.sessions = newSessions(r)
		g.acceptor, err = newAcceptor(conf, o)
	case o.Login.Secure() && !g.anonymous:
		r.Failf(keys.AnonymousWebAccess, "with Kerberos on no name is taken on trust, so nobody would be let in; set %s to kerberos", keys.WebAuthentication)
	}
	return g, errors.Join(r.Err(), err)
}

// checkFilters refuses a site's own servlet filters, any of which may be what authenticates callers.
func checkFilters(r *siteconf.Reader) {
	known := []string{
		"StaticUserWebFilter", "AuthenticationFilterInitializer", "RMAuthenticationFilterInitializer", "ProxyUserAuthenticationFilterInitializer",
		"TimelineAuthenticationFilterInitializer", "HttpCrossOriginFilterInitializer", "AmFilterInitializer",
	}
	for _, class := range r.List(keys.HTTPFilters) {
		if !strings.HasPrefix(class, "org.apache.hadoop.") || !slices.Contains(known, class[strings.LastIndexByte(class, '.')+1:]) {
			r.Failf(keys.HTTPFilters, "Fairisle does not support the filter %s, and will not start with less protection than is configured", class)
		}
	}
}

// Scheme begins the URLs of the gate's port.
func (g *Gate) Scheme() string { return g.scheme }

// Changes reports whether a request's method is one that may change something.
func Changes(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	// Hadoop has one route that changes something on a GET.
	return !reads || strings.TrimSuffix(r.URL.Path, "/") == "/ws/v1/cluster/scheduler-conf/format"
}

// Admit names the caller, or says why the request is refused. Either way it may
// set headers of the reply. With a refusal, the Caller is as much as is known.
func (g *Gate) Admit(w http.ResponseWriter, r *http.Request) (Caller, *Refusal) {
	var self Caller
	var refusal *Refusal
	query := r.URL.Query()
	switch token := tokenOf(r, query); {
	case g.acceptor != nil && token != "":
		return g.tokenHolder(token)
	case g.acceptor != nil:
		self, refusal = g.ticketHolder(w, r)
	case !g.Login.Secure():
		self.User, refusal = g.claimedUser(w, r, query)
	}
	switch {
	case refusal != nil:
		return Caller{}, refusal
	case self.User != "":
		return g.actingAs(r, query, self)
	case !Changes(r) && (g.anonymous || slices.Contains(g.open, r.URL.Path)):
		return Caller{User: g.staticUser}, nil
	}
	return Caller{User: g.staticUser}, g.demandLogin(w)
}

func (g *Gate) demandLogin(w http.ResponseWriter) *Refusal {
	switch {
	case g.acceptor != nil:
		return challenge(w, "Authentication required: run kinit, and use a client that speaks SPNEGO, such as curl --negotiate -u :")
	case g.Login.Secure():
		return refuse(http.StatusForbidden, "this cluster uses Kerberos but its web port does not, so the port is for reading only; see %s", keys.WebAuthentication)
	}
	return refuse(http.StatusUnauthorized, "this call needs a user: add ?%s=NAME", restapi.UserParam)
}

func tokenOf(r *http.Request, query url.Values) string {
	return cmp.Or(r.Header.Get("X-Hadoop-Delegation-Token"), r.Header.Get("Hadoop-YARN-Auth-Delegation-Token"), query.Get("delegation"))
}

// tokenHolder sets no cookie, so that cancelling a token takes effect at once. As
// in Hadoop, a token acts only as its owner.
func (g *Gate) tokenHolder(token string) (c Caller, _ *Refusal) {
	if g.TokenOwner == nil {
		return c, refuse(http.StatusForbidden, "a node does not support delegation tokens; use a Kerberos ticket")
	}
	var err error
	if c.Principal, c.RealPrincipal, err = g.TokenOwner(token); err == nil {
		c.User, err = g.Login.ShortName(c.Principal)
	}
	if err == nil && c.RealPrincipal != "" {
		c.RealUser, err = g.Login.ShortName(c.RealPrincipal)
	}
	if err != nil {
		return Caller{}, refuse(http.StatusForbidden, "%v", err)
	}
	return c, nil
}

// claimedUser checks no signature: the cookie claims no more than the parameter could.
func (g *Gate) claimedUser(w http.ResponseWriter, r *http.Request, query url.Values) (string, *Refusal) {
	name := query.Get(restapi.UserParam)
	if query.Has(restapi.UserParam) {
		if !validName(name) {
			return "", badName(restapi.UserParam)
		}
		// Hadoop's clients parse the cookie, and fail unless it has exactly these fields. -1 is no expiry.
		g.setCookie(w, "u="+url.QueryEscape(name)+"&p="+url.QueryEscape(name)+"&t=simple&e=-1")
	} else if cookie, err := r.Cookie(cookieName); err == nil {
		if fields, _ := url.ParseQuery(cookie.Value); validName(fields.Get("u")) {
			name = fields.Get("u")
		}
	}
	return principal.ShortName(name), nil
}

// actingAs serves gateways such as Knox. To ignore the parameter would give their
// users the gateway's own rights.
func (g *Gate) actingAs(r *http.Request, query url.Values, self Caller) (Caller, *Refusal) {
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
		return self, refuse(http.StatusForbidden, "%s may not act as another user", self.User)
	}
	other, err := g.Login.ShortName(asked[0])
	if err == nil {
		from, _ := netip.ParseAddrPort(r.RemoteAddr) // No host list has the zero address.
		err = g.MayActAs(self.User, other, net.TCPAddrFromAddrPort(from))
	}
	if err != nil {
		return self, refuse(http.StatusForbidden, "%v", err)
	}
	return Caller{User: other, RealUser: self.User, Principal: asked[0], RealPrincipal: self.Principal, Ticket: self.Ticket}, nil
}

func validName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func badName(param string) *Refusal {
	return refuse(http.StatusBadRequest, "%s must be 1 to %d bytes of text without control characters", param, maxNameBytes)
}
