package delegation

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// maxNameLength bounds a renewer's name, which is stored.
const maxNameLength = 1024

// needKerberos keeps the holder of a token from making it last for ever.
func needKerberos(caller *rpc.Caller, verb string) error {
	if caller.Method != rpc.Kerberos {
		return rpc.AccessControl.Errorf("Delegation Token can be %s only with kerberos authentication", verb)
	}
	return nil
}

// Issue returns a new token for the caller. With no renewer, nobody can renew it.
func (m *Manager) Issue(caller *rpc.Caller, renewer string) (issued *yarnpb.Token, err error) {
	if err := needKerberos(caller, "issued"); err != nil {
		return nil, err
	}
	id := &yarnpb.YARNDelegationTokenIdentifier{Owner: &caller.Principal}
	if caller.RealPrincipal != "" {
		id.RealUser = &caller.RealPrincipal
	}
	if len(renewer) > maxNameLength {
		return nil, errors.New("the renewer's name is too long")
	} else if renewer != "" {
		if renewer, err = m.opts.Login.ShortName(renewer); err != nil {
			return nil, fmt.Errorf("the renewer is not known: %w", err)
		}
		id.Renewer = &renewer
	}
	err = m.durably(func(now time.Time) error {
		if m.owned[caller.Principal] >= m.opts.PerUser {
			return fmt.Errorf("%s has %d delegation tokens, which is all that fairisle.limits.delegation-tokens-per-user allows; cancel some", caller.Principal, m.opts.PerUser)
		}
		key := m.signingKey(now)
		id.IssueDate, id.MaxDate = new(now.UnixMilli()), new(now.Add(m.opts.MaxLifetime).UnixMilli())
		id.SequenceNumber, id.MasterKeyId = new(m.nextNumber()), &key.ID
		t := &store.DelegationToken{ID: id}
		m.add(t)
		m.extend(t, now)
		m.opts.Journal.Keep(store.SequenceRecord(m.sequence))
		issued = token.SignDelegation(key.Secret, id)
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.opts.Log.Info("issued a delegation token", "number", id.GetSequenceNumber(), "owner", id.GetOwner(), "renewer", renewer)
	return issued, nil
}

func (m *Manager) extend(t *store.DelegationToken, now time.Time) {
	t.Expires = time.UnixMilli(min(now.Add(m.opts.RenewInterval).UnixMilli(), t.ID.GetMaxDate()))
	m.opts.Journal.Keep(t.Record())
}

// find returns the token that has exactly this identifier, and its key.
func (m *Manager) find(identifier []byte, now time.Time) (*store.DelegationToken, []byte, error) {
	id, err := token.ParseDelegation(identifier)
	if err != nil {
		return nil, nil, err
	}
	t := m.tokens[id.GetSequenceNumber()]
	key, hasKey := m.keys[id.GetMasterKeyId()]
	switch {
	case t == nil || !proto.Equal(t.ID, id) || !hasKey:
		return nil, nil, rpc.InvalidToken.Errorf("%s is not known: it has been cancelled, has expired or was never issued", describe(id))
	case now.After(t.Expires):
		return nil, nil, rpc.InvalidToken.Errorf("%s expired at %s", describe(id), t.Expires.UTC().Format(time.RFC3339))
	}
	return t, key.Secret, nil
}

// Verify is the client port's check of a token: see [rpc.ServerOptions].
func (m *Manager) Verify(identifier []byte) (password []byte, owner, realUser string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, key, err := m.find(identifier, m.opts.Now())
	if err != nil {
		return nil, "", "", err
	}
	return token.SignDelegation(key, t.ID).GetPassword(), t.ID.GetOwner(), t.ID.GetRealUser(), nil
}

// permit may refuse a change to a token.
type permit func(*yarnpb.YARNDelegationTokenIdentifier) error

// change acts on a token for one who holds it and is permitted to.
func (m *Manager) change(held *yarnpb.Token, may permit, act func(*store.DelegationToken, time.Time)) error {
	return m.durably(func(now time.Time) error {
		t, key, err := m.find(held.GetIdentifier(), now)
		if err != nil {
			return err
		}
		if !token.SignedWith(key, held) {
			return rpc.AccessControl.Errorf("%s has the wrong password", describe(t.ID))
		}
		if err := may(t.ID); err != nil {
			return err
		}
		act(t, now)
		return nil
	})
}

func (m *Manager) renew(held *yarnpb.Token, may permit) (expires time.Time, err error) {
	err = m.change(held, may, func(t *store.DelegationToken, now time.Time) {
		m.extend(t, now)
		expires = t.Expires
	})
	return expires, err
}

func (m *Manager) cancel(held *yarnpb.Token, may permit) error {
	return m.change(held, may, func(t *store.DelegationToken, _ time.Time) { m.remove(t) })
}

// Renew returns when the token now lapses. Only its renewer may ask, or the
// ResourceManager's own principal.
func (m *Manager) Renew(caller *rpc.Caller, held *yarnpb.Token) (time.Time, error) {
	if err := needKerberos(caller, "renewed"); err != nil {
		return time.Time{}, err
	}
	return m.renew(held, func(id *yarnpb.YARNDelegationTokenIdentifier) error {
		if id.GetRenewer() == "" {
			return rpc.AccessControl.Errorf("%s tried to renew %s, which has no renewer", caller.User, describe(id))
		} else if caller.User != id.GetRenewer() && caller.Principal != m.opts.Login.Principal() {
			return rpc.AccessControl.Errorf("%s tried to renew %s, whose renewer is %s", caller.User, describe(id), id.GetRenewer())
		}
		return nil
	})
}

// Cancel ends a token at the request of its owner or its renewer.
func (m *Manager) Cancel(caller *rpc.Caller, held *yarnpb.Token) error {
	if err := needKerberos(caller, "cancelled"); err != nil {
		return err
	}
	return m.cancel(held, func(id *yarnpb.YARNDelegationTokenIdentifier) error {
		if caller.Principal != id.GetOwner() && (id.GetRenewer() == "" || caller.User != id.GetRenewer()) {
			return rpc.AccessControl.Errorf("%s is not authorized to cancel %s", caller.Principal, describe(id))
		}
		return nil
	})
}

// Signed reports whether this ResourceManager issued a token, be it valid or not.
func (m *Manager) Signed(held *yarnpb.Token) bool {
	id, err := token.ParseDelegation(held.GetIdentifier())
	m.mu.Lock()
	defer m.mu.Unlock()
	key, found := m.keys[id.GetMasterKeyId()]
	return err == nil && found && token.SignedWith(key.Secret, held)
}

func always(*yarnpb.YARNDelegationTokenIdentifier) error { return nil }

// RenewForApp is Renew for a token in an application's credentials.
func (m *Manager) RenewForApp(held *yarnpb.Token) (time.Time, error) { return m.renew(held, always) }

// CancelForApp is Cancel for a token in an application's credentials.
func (m *Manager) CancelForApp(held *yarnpb.Token) error { return m.cancel(held, always) }
