// Package webporttest makes the gates and key stores that tests of web ports need.
package webporttest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Password opens every store that is made here.
const Password = "store-secret"

// Trusting returns the gate of a site with the default settings.
func Trusting() *webport.Gate {
	gate, err := webport.NewGate(siteconf.FromMap(nil), webport.Options{})
	if err != nil {
		panic(err)
	}
	return gate
}

// Certificate makes a key, and a certificate for localhost that it signs itself.
func Certificate(t testing.TB, name string) (*ecdsa.PrivateKey, *x509.Certificate) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(encoded)
	require.NoError(t, err)
	return key, certificate
}

// WriteStores puts ssl-server.xml and ssl-client.xml in a configuration directory,
// with a new store that serves both. It returns the store's path.
func WriteStores(t testing.TB, dir string) string {
	key, certificate := Certificate(t, "localhost")
	data, err := pkcs12.Modern2023.Encode(key, certificate, nil, Password)
	require.NoError(t, err)
	path := filepath.Join(dir, "store.p12")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	for file, prefix := range map[string]string{"ssl-server.xml": "ssl.server.keystore.", "ssl-client.xml": "ssl.client.truststore."} {
		require.NoError(t, siteconf.WriteFile(filepath.Join(dir, file), map[string]string{prefix + "location": path, prefix + "password": Password}))
	}
	return path
}
