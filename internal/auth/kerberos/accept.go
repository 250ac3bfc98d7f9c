package kerberos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/fairisle/fairisle/internal/auth/principal"
)

// Acceptor checks the tickets that clients present to a service. It never
// needs the KDC, and is safe for concurrent use.
type Acceptor struct {
	// Names are the principals that it answers to. None means all in the keytab.
	Names []principal.Name

	path string
	skew time.Duration
	now  func() time.Time
	seen replayCache

	mu     sync.Mutex
	keys   *keytab.Keytab
	loaded os.FileInfo
}

// NewAcceptor returns an acceptor that follows changes to the keytab.
func NewAcceptor(config *Config, keytab string, names ...principal.Name) (*Acceptor, error) {
	a := &Acceptor{Names: names, path: keytab, skew: config.skew, now: time.Now}
	// A request may be dated a whole skew ahead, and is good for another after that.
	a.seen.life, a.seen.limit = 2*config.skew, maxRemembered
	a.loaded, _ = os.Stat(keytab) // Reading reports the fault.
	var err error
	a.keys, err = readKeytab(keytab)
	return a, err
}

// currentKeys keeps the old keys while the file is away or half written.
func (a *Acceptor) currentKeys() *keytab.Keytab {
	info, err := os.Stat(a.path)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil && (!os.SameFile(info, a.loaded) || info.Size() != a.loaded.Size() || !info.ModTime().Equal(a.loaded.ModTime())) {
		if keys, err := readKeytab(a.path); err == nil && len(keys.Entries) > 0 {
			a.keys, a.loaded = keys, info
		}
	}
	return a.keys
}

// Accept checks a client's first token. The reply is nil unless the client has
// asked the service to prove itself too.
func (a *Acceptor) Accept(token []byte) (c *Context, reply []byte, err error) {
	var request messages.APReq
	c = &Context{flags: flagAcceptor}
	err = guarded(func() error {
		if err := a.open(token, &request); err != nil {
			return err
		}
		// Only the ticket's name is vouched for by the KDC.
		ticketPart := &request.Ticket.DecryptedEncPart
		if c.Peer, err = nameOf(ticketPart.CName, ticketPart.CRealm); err != nil {
			return err
		}
		if err := a.check(&request, c.Peer); err != nil {
			return err
		}
		reply, err = answer(&request, c)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("the Kerberos ticket is refused: %w", err)
	}
	return c, reply, nil
}

func (a *Acceptor) open(token []byte, request *messages.APReq) error {
	message, err := unframeToken(kindRequest, token)
	if err != nil {
		return err
	}
	if request.Unmarshal(message) != nil {
		return errMalformed
	}
	t := &request.Ticket
	service, err := nameOf(t.SName, t.Realm)
	switch {
	case err != nil:
		return err
	case len(a.Names) > 0 && !slices.Contains(a.Names, service):
		return fmt.Errorf("it is for %.200q, and this is %s", service, a.Names[0])
	case !openTicket(t, service, a.currentKeys()):
		return fmt.Errorf("it was not made with a key of %.200q that the server's keytab holds (version %d, cipher %d)", service, t.EncPart.KVNO, t.EncPart.EType)
	case request.DecryptAuthenticator(t.DecryptedEncPart.Key) != nil:
		return errors.New("its sender does not know its session key")
	}
	return nil
}

func (a *Acceptor) check(request *messages.APReq, holder principal.Name) error {
	ticketPart, proof, now := &request.Ticket.DecryptedEncPart, &request.Authenticator, a.now()
	switch drift := now.Sub(proof.CTime).Abs(); {
	case !proof.CName.Equal(ticketPart.CName) || proof.CRealm != ticketPart.CRealm:
		return fmt.Errorf("it belongs to %q, and its sender claims another name", holder)
	case proof.Cksum.CksumType != chksumtype.GSSAPI:
		return errors.New("it was not sent for GSS-API")
	case drift > a.skew:
		return fmt.Errorf("the clocks of client and server differ by %s, where %s is allowed", drift.Round(time.Second), a.skew)
	case ticketPart.Flags.At(flags.Invalid) == 1 || ticketPart.StartTime.After(now.Add(a.skew)):
		return fmt.Errorf("that of %q is not valid yet", holder)
	case ticketPart.EndTime.Before(now.Add(-a.skew)):
		return fmt.Errorf("that of %q expired at %s", holder, ticketPart.EndTime.Format(time.RFC3339))
	}
	return a.seen.add(request.EncryptedAuthenticator.Cipher, now)
}

// answer keys the context. A key of our own choosing makes a recorded
// conversation useless even to a server that has lost its replay cache.
func answer(request *messages.APReq, c *Context) ([]byte, error) {
	proof, sessionKey := &request.Authenticator, request.Ticket.DecryptedEncPart.Key
	key := proof.SubKey
	if len(key.KeyValue) == 0 {
		key = sessionKey
	}
	c.received = uint64(proof.SeqNumber)
	if request.APOptions.At(flags.APOptionMutualRequired) == 0 {
		c.sent = c.received
		return nil, c.setKey(key)
	}
	key, err := freshKey(key)
	if err != nil {
		return nil, err
	}
	// Peers disagree on whether the number has a sign, so it starts well below that bit.
	c.flags, c.sent = c.flags|flagAcceptorKey, 1+rand.Uint64N(1<<30)
	part, err := asn1.Marshal(messages.EncAPRepPart{CTime: proof.CTime, Cusec: proof.Cusec, Subkey: key, SequenceNumber: int64(c.sent)})
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(asn1tools.AddASNAppTag(part, asnAppTag.EncAPRepPart), sessionKey, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	reply, err := asn1.Marshal(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed})
	return frameToken(kindReply, asn1tools.AddASNAppTag(reply, asnAppTag.APREP)), errors.Join(err, c.setKey(key))
}
