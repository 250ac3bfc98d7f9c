package kerberos

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/fairisle/fairisle/internal/auth/principal"
)

// Attempt is a context that the service has yet to answer.
type Attempt struct {
	// Token goes to the service.
	Token []byte

	service       principal.Name
	sessionKey    types.EncryptionKey
	authenticator types.Authenticator
}

// Initiate begins a context with a service. It may have to ask the KDC.
func (id *Identity) Initiate(service principal.Name) (*Attempt, error) {
	id.mu.Lock()
	t, err := id.ticketFor(service)
	id.mu.Unlock()
	if err != nil {
		return nil, err
	}
	a := &Attempt{service: service, sessionKey: t.Key}
	if err := guarded(func() error { return a.compose(id.name, t.Ticket) }); err != nil {
		return nil, fmt.Errorf("the ticket for %s: %w", service, err)
	}
	return a, nil
}

func (a *Attempt) compose(self principal.Name, encoded []byte) (err error) {
	var t messages.Ticket
	if err := t.Unmarshal(encoded); err != nil {
		return err
	}
	if a.authenticator, err = types.NewAuthenticator(self.Realm, wireName(self)); err != nil {
		return err
	}
	if a.authenticator.SubKey, err = freshKey(a.sessionKey); err != nil {
		return err
	}
	// The checksum's field carries 16 bytes of channel bindings, none here, and our wishes.
	const wishes = gssapi.ContextFlagMutual | gssapi.ContextFlagReplay | gssapi.ContextFlagSequence | gssapi.ContextFlagConf | gssapi.ContextFlagInteg
	field := binary.LittleEndian.AppendUint32(append([]byte{16, 0, 0, 0}, make([]byte, 16)...), wishes)
	a.authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: field}
	request, err := messages.NewAPReq(t, a.sessionKey, a.authenticator)
	if err != nil {
		return err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	message, err := request.Marshal()
	a.Token = frameToken(kindRequest, message)
	return err
}

// Finish checks that the service's reply proves it to be the service.
func (a *Attempt) Finish(reply []byte) (*Context, error) {
	var part messages.EncAPRepPart
	if err := guarded(func() error { return a.open(reply, &part) }); err != nil {
		return nil, fmt.Errorf("the server could not prove that it is %s: %w", a.service, err)
	}
	c := &Context{Peer: a.service, sent: uint64(a.authenticator.SeqNumber), received: uint64(part.SequenceNumber)}
	if len(part.Subkey.KeyValue) == 0 {
		return c, c.setKey(a.authenticator.SubKey)
	}
	c.flags = flagAcceptorKey
	return c, c.setKey(part.Subkey)
}

func (a *Attempt) open(token []byte, part *messages.EncAPRepPart) error {
	message, err := unframeToken(kindReply, token)
	if err != nil {
		return err
	}
	var reply messages.APRep
	if err := reply.Unmarshal(message); err != nil {
		return err
	}
	plain, err := crypto.DecryptEncPart(reply.EncPart, a.sessionKey, keyusage.AP_REP_ENCPART)
	if err != nil {
		return err
	}
	if err := part.Unmarshal(plain); err != nil {
		return err
	}
	if part.CTime.Unix() != a.authenticator.CTime.Unix() || part.Cusec != a.authenticator.Cusec {
		return errors.New("its reply is to another request")
	}
	return nil
}
