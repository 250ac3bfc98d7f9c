// Package kerberostest is a Kerberos realm without a KDC, for tests that must
// run with Go alone. It writes the keytabs and tickets that a KDC would issue.
package kerberostest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/require"
)

// Realm is the default realm.
const Realm = "UNIT.TEST"

// Issuer issues keys and tickets. Changing a field affects what it issues next.
type Issuer struct {
	// Cipher is an encryption type, by default aes256-cts-hmac-sha1-96.
	Cipher int32
	// KeyVersion decides, with its name, a service's key.
	KeyVersion uint8
	// End is when tickets expire, by default in a day.
	End time.Time

	t    testing.TB
	keys *keytab.Keytab
}

// New points $KRB5_CONFIG at the realm and $KRB5CCNAME at nothing, until the test ends.
func New(t testing.TB) *Issuer {
	t.Helper()
	i := &Issuer{Cipher: etypeID.AES256_CTS_HMAC_SHA1_96, KeyVersion: 1, End: time.Now().Add(24 * time.Hour), t: t, keys: keytab.New()}
	t.Setenv("KRB5_CONFIG", i.write([]byte("[libdefaults]\ndefault_realm = "+Realm+"\ndns_lookup_kdc = false\n")))
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "no-ticket"))
	return i
}

func (i *Issuer) write(data []byte) string {
	path := filepath.Join(i.t.TempDir(), "file")
	require.NoError(i.t, os.WriteFile(path, data, 0o600))
	return path
}

// split reads a name whose realm may be left out.
func split(name string) (types.PrincipalName, string) {
	name, realm, given := strings.Cut(name, "@")
	if !given {
		realm = Realm
	}
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name), realm
}

// addKey copies a service's key, which is slow to make, into a keytab.
func (i *Issuer) addKey(to *keytab.Keytab, service string) {
	name, realm := split(service)
	if _, _, err := i.keys.GetEncryptionKey(name, realm, int(i.KeyVersion), i.Cipher); err != nil {
		require.NoError(i.t, i.keys.AddEntry(name.PrincipalNameString(), realm, string('a'+rune(i.KeyVersion)), time.Now(), i.KeyVersion, i.Cipher))
	}
	for _, e := range i.keys.Entries {
		if e.Principal.String() == name.PrincipalNameString()+"@"+realm && e.KVNO8 == i.KeyVersion && e.Key.KeyType == i.Cipher {
			to.Entries = append(to.Entries, e)
		}
	}
}

// Keytab returns the path of a keytab for services such as "rm/localhost".
func (i *Issuer) Keytab(services ...string) string {
	keys := keytab.New()
	for _, service := range services {
		i.addKey(keys, service)
	}
	data, err := keys.Marshal()
	require.NoError(i.t, err)
	return i.write(data)
}

// Cache returns the path of a ticket cache in which a user holds tickets for the services.
func (i *Issuer) Cache(user string, services ...string) string {
	userName, userRealm := split(user)
	// Version 4, with an empty header.
	file := cacheFile{5, 4, 0, 0}.name(user)
	for _, service := range services {
		keys := keytab.New()
		i.addKey(keys, service)
		name, realm := split(service)
		start := i.End.Add(-25 * time.Hour).UTC()
		ticket, key, err := messages.NewTicket(userName, userRealm, name, realm, types.NewKrbFlags(), keys, i.Cipher, int(i.KeyVersion), start, start, i.End.UTC(), i.End.UTC())
		require.NoError(i.t, err)
		encoded, err := ticket.Marshal()
		require.NoError(i.t, err)
		file = binary.BigEndian.AppendUint16(file.name(user).name(service), uint16(key.KeyType))
		file = file.bytes(key.KeyValue).numbers(start.Unix(), start.Unix(), i.End.Unix(), 0)
		// Not user-to-user; no flags, addresses, authorisation data or second ticket.
		file = append(file, 0).numbers(0, 0, 0).bytes(encoded).bytes(nil)
	}
	return i.write(file)
}

type cacheFile []byte

func (f cacheFile) numbers(values ...int64) cacheFile {
	for _, value := range values {
		f = binary.BigEndian.AppendUint32(f, uint32(value))
	}
	return f
}

func (f cacheFile) bytes(data []byte) cacheFile { return append(f.numbers(int64(len(data))), data...) }

func (f cacheFile) name(text string) cacheFile {
	name, realm := split(text)
	f = f.numbers(int64(name.NameType), int64(len(name.NameString))).bytes([]byte(realm))
	for _, component := range name.NameString {
		f = f.bytes([]byte(component))
	}
	return f
}
