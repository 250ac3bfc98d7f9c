package webport

import (
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const (
	negotiate = "Negotiate"
	// service begins the principal of every web server.
	service = "HTTP"
)

// spnegoKeys are Hadoop's common keys, or the daemon's own if those name no keytab.
func (d Daemon) spnegoKeys(conf *siteconf.Conf) (principalKey, keytabKey keys.Text) {
	principalKey, keytabKey = keys.RMWebPrincipal, keys.RMWebKeytab
	if d == Node {
		principalKey, keytabKey = keys.NodeWebPrincipal, keys.NodeWebKeytab
	}
	if conf.IsSet(keys.WebKeytab) || conf.Get(principalKey) == "" {
		return keys.WebPrincipal, keys.WebKeytab
	}
	return principalKey, keytabKey
}

func newAcceptor(conf *siteconf.Conf, o Options) (*kerberos.Acceptor, error) {
	principalKey, keytabKey := o.Daemon.spnegoKeys(conf)
	config, err := kerberos.LoadConfig()
	if err != nil {
		return nil, err
	}
	if conf.Get(principalKey) != "*" {
		name, err := security.FindPrincipal(conf, config, principalKey, keytabKey, o.Hosts...)
		if err != nil {
			return nil, err
		}
		return kerberos.NewAcceptor(config, conf.Get(keytabKey), name)
	}
	held, err := kerberos.KeytabPrincipals(conf.Get(keytabKey))
	if err != nil {
		return nil, conf.Errorf(keytabKey, "%w", err)
	}
	var names []principal.Name
	for _, text := range held {
		if name, err := principal.Parse(text); err == nil && name.Service == service {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, conf.Errorf(keytabKey, "it has no key of an %s/ principal, only of %v", service, held)
	}
	return kerberos.NewAcceptor(config, conf.Get(keytabKey), names...)
}

func challenge(w http.ResponseWriter, message string) *Refusal {
	w.Header().Set("WWW-Authenticate", negotiate)
	return &Refusal{http.StatusUnauthorized, message}
}

// ticketHolder looks at cookies first, since a client may repeat a ticket that is
// good only once.
func (g *Gate) ticketHolder(w http.ResponseWriter, r *http.Request) (Caller, *Refusal) {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if holder := g.sessions.holder(cookie.Value, g.Now()); holder.User != "" {
			return holder, nil
		}
	}
	token, offered := tokenIn(r.Header.Get("Authorization"))
	if !offered {
		return Caller{}, nil
	}
	peer, reply, err := g.accept(token)
	if err != nil {
		// A second challenge would only have the same ticket sent again.
		return Caller{}, refuse(http.StatusForbidden, "%v", err)
	}
	user, err := g.Login.ShortName(peer.String())
	if err != nil {
		return Caller{}, refuse(http.StatusForbidden, "%v", err)
	}
	if reply != nil {
		w.Header().Set("WWW-Authenticate", headerOf(reply))
	}
	g.setCookie(w, g.sessions.issue(user, peer.String(), g.Now()))
	return Caller{User: user, Principal: peer.String(), Ticket: true}, nil
}

// accept answers in the form in which it is asked. Browsers and curl wrap the
// ticket in SPNEGO, and Hadoop's clients send it bare.
func (g *Gate) accept(token []byte) (peer principal.Name, reply []byte, err error) {
	wrapper, wrapped := unwrap(token)
	offer := wrapper.NegTokenInit
	if wrapped {
		if len(offer.MechTypes) == 0 || !isKerberos(offer.MechTypes[0]) {
			return peer, nil, errors.New("the client offers no Kerberos ticket; run kinit")
		}
		token = offer.MechTokenBytes
	}
	context, reply, err := g.acceptor.Accept(token)
	if err != nil {
		return peer, nil, err
	}
	if wrapped {
		answer := spnego.NegTokenResp{NegState: asn1.Enumerated(spnego.NegStateAcceptCompleted), SupportedMech: offer.MechTypes[0], ResponseToken: reply}
		reply, err = answer.Marshal()
	}
	return context.Peer, reply, err
}

func isKerberos(mechanism asn1.ObjectIdentifier) bool {
	return slices.ContainsFunc([]asn1.ObjectIdentifier{gssapi.OIDKRB5.OID(), gssapi.OIDMSLegacyKRB5.OID()}, mechanism.Equal)
}

func unwrap(token []byte) (wrapper spnego.SPNEGOToken, wrapped bool) {
	// The library's ASN.1 reader panics on some malformed input.
	defer func() { _ = recover() }()
	err := wrapper.Unmarshal(token)
	return wrapper, err == nil
}

// tokenIn reads an Authorization or WWW-Authenticate header.
func tokenIn(header string) (token []byte, isNegotiate bool) {
	scheme, encoded, _ := strings.Cut(header, " ")
	token, _ = base64.StdEncoding.DecodeString(strings.TrimSpace(encoded)) // What is left is no ticket.
	return token, strings.EqualFold(scheme, negotiate)
}

func headerOf(token []byte) string { return negotiate + " " + base64.StdEncoding.EncodeToString(token) }
