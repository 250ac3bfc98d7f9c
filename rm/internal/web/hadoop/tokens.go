package hadoop

import (
	"errors"
	"net/http"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// tokensAPI issues, renews and cancels delegation tokens.
type tokensAPI struct{ tokens *delegation.Manager }

const tokenRoot = "delegation-token"

// ticketHolder keeps the holder of a token from making it last for ever.
func ticketHolder(r *http.Request) (*rpc.Caller, error) {
	who := caller.Of(r)
	if !who.Ticket {
		return nil, refusal.Forbidden.Errorf("Delegation token operations can only be carried out on a Kerberos authenticated channel")
	}
	return &rpc.Caller{Method: rpc.Kerberos, User: who.User, Principal: who.Principal, RealUser: who.RealUser, RealPrincipal: who.RealPrincipal}, nil
}

// heldToken returns the caller, and the token that a request is about.
func heldToken(r *http.Request) (*rpc.Caller, *yarnpb.Token, error) {
	who, err := ticketHolder(r)
	if err != nil {
		return nil, nil, err
	}
	held, err := delegation.ParseText(r.Header.Get("Hadoop-YARN-RM-Delegation-Token"))
	return who, held, err
}

func tokenRefusal(err error) error {
	if errors.Is(err, rpc.AccessControl) {
		return refusal.Forbidden.Errorf("%v", err)
	}
	return err
}

func (a *tokensAPI) issueToken(r *http.Request) (reply, error) {
	who, err := ticketHolder(r)
	if err != nil {
		return reply{}, err
	}
	body, err := jersey.Read[struct {
		Renewer string `xml:"renewer"`
	}](r, tokenRoot)
	if err != nil {
		return reply{}, err
	}
	issued, err := a.tokens.Issue(who, body.Renewer)
	if err != nil {
		return reply{}, err
	}
	id, lapses, err := a.tokens.Describe(issued)
	if err != nil {
		return reply{}, err
	}
	return document(jersey.Bare, tokenRoot, func(w *jersey.Writer) {
		w.Text("token", delegation.Text(issued))
		w.Text("renewer", body.Renewer)
		w.Text("owner", id.GetOwner())
		w.Text("kind", issued.GetKind())
		w.Int("expiration-time", lapses)
		w.Int("max-validity", id.GetMaxDate())
	})
}

func (a *tokensAPI) renewToken(r *http.Request) (reply, error) {
	who, held, err := heldToken(r)
	if err != nil {
		return reply{}, err
	}
	lapses, err := a.tokens.Renew(who, held)
	if err != nil {
		return reply{}, tokenRefusal(err)
	}
	return document(jersey.Bare, tokenRoot, func(w *jersey.Writer) { w.Int("expiration-time", lapses.UnixMilli()) })
}

func (a *tokensAPI) cancelToken(r *http.Request) (reply, error) {
	who, held, err := heldToken(r)
	if err != nil {
		return reply{}, err
	}
	return done(tokenRefusal(a.tokens.Cancel(who, held)))
}
