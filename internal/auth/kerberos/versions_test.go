package kerberos

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// keysAt returns the manager's key of each version, all written at one time.
func (r *realm) keysAt(versions ...uint8) *keytab.Keytab {
	all, written := keytab.New(), time.Now()
	for _, r.KeyVersion = range versions {
		keys, err := readKeytab(r.Keytab("rm/localhost"))
		require.NoError(r.t, err)
		keys.Entries[0].Timestamp = written
		all.Entries = append(all.Entries, keys.Entries...)
	}
	return all
}

func (r *realm) save(keys *keytab.Keytab) string {
	path := r.Keytab()
	data, err := keys.Marshal()
	require.NoError(r.t, err)
	require.NoError(r.t, os.WriteFile(path, data, 0o600))
	return path
}

// mislabelled holds the key of version 3 as version 1, as a keytab made from a password does.
func (r *realm) mislabelled() string {
	keys := r.keysAt(3)
	keys.Entries[0].KVNO, keys.Entries[0].KVNO8 = 1, 1
	return r.save(keys)
}

// serveLogIns is a KDC that knows the manager by one key. Active Directory states
// the key's version in its reply, and a KDC that does not leaves it 0.
func (r *realm) serveLogIns(key types.EncryptionKey, statedVersion int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	var serving sync.WaitGroup
	r.t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			assert.NoError(r.t, answerLogIn(conn, key, statedVersion))
		}
	})
	text := "[libdefaults]\nudp_preference_limit = 1\n[realms]\n" + manager.Realm + " = {\nkdc = " + listener.Addr().String() + "\n}\n"
	require.NoError(r.t, os.WriteFile(r.config.files, []byte(text), 0o600))
	r.config, err = LoadConfig()
	require.NoError(r.t, err)
}

func answerLogIn(conn net.Conn, key types.EncryptionKey, statedVersion int) error {
	defer conn.Close()
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(conn, int64(size)))
	var request messages.ASReq
	if err != nil || request.Unmarshal(data) != nil {
		return errMalformed
	}
	asked, now := request.ReqBody, time.Now().UTC()
	replyPart := messages.EncKDCRepPart{Key: key, Nonce: asked.Nonce, Flags: types.NewKrbFlags(), AuthTime: now, EndTime: now.Add(time.Hour), SRealm: asked.Realm, SName: asked.SName}
	reply := messages.ASRep{KDCRepFields: messages.KDCRepFields{PVNO: iana.PVNO, MsgType: msgtype.KRB_AS_REP, CRealm: asked.Realm, CName: asked.CName}}
	if data, err = replyPart.Marshal(); err == nil {
		reply.EncPart, err = crypto.GetEncryptedData(data, key, keyusage.AS_REP_ENCPART, statedVersion)
	}
	if reply.Ticket = (messages.Ticket{TktVNO: iana.PVNO, Realm: asked.Realm, SName: asked.SName, EncPart: reply.EncPart}); err == nil {
		data, err = reply.Marshal()
	}
	if err == nil {
		_, err = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	}
	return err
}

func TestAKeyUnderTheWrongVersionStillOpensTickets(t *testing.T) {
	r := newRealm(t)
	a, err := NewAcceptor(r.config, r.mislabelled(), manager)
	require.NoError(t, err)
	_, _, err = a.Accept(r.attempt(manager).Token)
	require.NoError(t, err)

	r.KeyVersion = 1
	_, _, err = a.Accept(r.attempt(manager).Token)
	assert.ErrorContains(t, err, "was not made with a key")
}

func TestAKeyUnderTheWrongVersionStillLogsIn(t *testing.T) {
	r := newRealm(t)
	r.serveLogIns(r.keysAt(3).Entries[0].Key, 3)
	_, err := FromKeytab(r.config, manager, r.mislabelled()).Client()
	require.NoError(t, err)

	_, err = FromKeytab(r.config, manager, r.save(r.keysAt(1))).Client()
	assert.ErrorContains(t, err, "cannot log in")
}

func TestALogInUsesTheHighestVersion(t *testing.T) {
	r := newRealm(t)
	r.serveLogIns(r.keysAt(3).Entries[0].Key, 0)
	_, err := FromKeytab(r.config, manager, r.save(r.keysAt(1, 3, 2))).Client()
	assert.NoError(t, err)
}
