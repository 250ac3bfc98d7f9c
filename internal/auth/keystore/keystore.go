// Package keystore reads Java's key and trust stores, JKS and PKCS12. Like Java,
// it goes by a file's content and not by its configured type.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// ErrKeyPassword means that a store has opened, but its private key has not.
var ErrKeyPassword = errors.New("the key's password is wrong")

// Identity returns a store's private key with its chain of certificates. A PKCS12
// store has one password, so keyPassword counts only for JKS.
func Identity(path, storePassword, keyPassword string) (*tls.Certificate, error) {
	data, isJKS, err := read(path)
	if err != nil {
		return nil, err
	}
	var key crypto.PrivateKey
	var certificates []*x509.Certificate
	if isJKS {
		key, certificates, err = jksIdentity(data, storePassword, keyPassword)
	} else {
		key, certificates, err = pkcs12Identity(data, storePassword)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return chain(path, key, certificates)
}

// Trusted returns the certificates that a store vouches for. A JKS store can be
// read without its password.
func Trusted(path, password string) (certificates []*x509.Certificate, err error) {
	data, isJKS, err := read(path)
	if err != nil {
		return nil, err
	}
	if isJKS {
		certificates, err = jksTrusted(data, password)
	} else if certificates, err = pkcs12.DecodeTrustStore(data, password); err != nil {
		// Many sites give their key store as their trust store too.
		if _, own, keyErr := pkcs12Identity(data, password); keyErr == nil {
			certificates, err = own, nil
		}
	}
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return certificates, nil
}

func read(path string) (data []byte, isJKS bool, err error) {
	const jksMagic, derSequence = "\xfe\xed\xfe\xed", "\x30"
	if data, err = os.ReadFile(path); err != nil {
		return nil, false, err
	}
	if isJKS = bytes.HasPrefix(data, []byte(jksMagic)); !isJKS && !bytes.HasPrefix(data, []byte(derSequence)) {
		err = fmt.Errorf("%s is not a JKS or PKCS12 store, which are the types that Fairisle reads; keytool -importkeystore converts others", path)
	}
	return data, isJKS, err
}

func pkcs12Identity(data []byte, password string) (crypto.PrivateKey, []*x509.Certificate, error) {
	key, first, rest, err := pkcs12.DecodeChain(data, password)
	return key, append(rest, first), err
}

func loadJKS(data []byte, password string) (jks.KeyStore, error) {
	store := jks.New(jks.WithOrderedAliases())
	err := store.Load(bytes.NewReader(data), []byte(password))
	// The password only keys a checksum at the end, which Java skips if it is given none.
	if err != nil && (password != "" || len(store.Aliases()) == 0) {
		return store, fmt.Errorf("the password is wrong, or the store is damaged: %w", err)
	}
	return store, nil
}

func jksIdentity(data []byte, storePassword, keyPassword string) (crypto.PrivateKey, []*x509.Certificate, error) {
	store, err := loadJKS(data, storePassword)
	if err != nil {
		return nil, nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), func(alias string) bool { return !store.IsPrivateKeyEntry(alias) })
	if len(aliases) != 1 {
		return nil, nil, fmt.Errorf("it must hold one private key, and holds %d %q", len(aliases), aliases)
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(keyPassword))
	if err != nil {
		return nil, nil, ErrKeyPassword
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	certificates, err := parse(entry.CertificateChain)
	return key, certificates, err
}

func jksTrusted(data []byte, password string) (trusted []*x509.Certificate, _ error) {
	store, err := loadJKS(data, password)
	if err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		held, _ := store.GetPrivateKeyEntryCertificateChain(alias) // Empty for the other kind of entry.
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			held = []jks.Certificate{entry.Certificate}
		}
		// Stores copied from a JDK have old roots that Go cannot read, and so could not use.
		if parsed, err := parse(held[:min(len(held), 1)]); err == nil {
			trusted = append(trusted, parsed...)
		}
	}
	return trusted, nil
}

func parse(encoded []jks.Certificate) (certificates []*x509.Certificate, _ error) {
	for _, c := range encoded {
		parsed, err := x509.ParseCertificate(c.Content)
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, parsed)
	}
	return certificates, nil
}

// chain picks out the key's certificate and its issuers, since a PKCS12 store
// keeps them in any order and among others.
func chain(path string, key crypto.PrivateKey, rest []*x509.Certificate) (*tls.Certificate, error) {
	signer, canSign := key.(crypto.Signer)
	next := slices.IndexFunc(rest, func(c *x509.Certificate) bool {
		public, known := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return canSign && known && public.Equal(signer.Public())
	})
	if next < 0 {
		return nil, fmt.Errorf("%s has no certificate for its private key", path)
	}
	identity := &tls.Certificate{PrivateKey: key, Leaf: rest[next]}
	for next >= 0 {
		last := rest[next]
		identity.Certificate = append(identity.Certificate, last.Raw)
		rest = slices.DeleteFunc(rest, last.Equal)
		next = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return identity, nil
}
