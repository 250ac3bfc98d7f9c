package keystore_test

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/fairisle/fairisle/internal/auth/keystore"
	"github.com/fairisle/fairisle/internal/auth/webport/webporttest"
)

func save(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "store")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestJKS(t *testing.T) {
	key, own := webporttest.Certificate(t, "own")
	_, authority := webporttest.Certificate(t, "authority")
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	store := jks.New()
	write := func() string {
		var file bytes.Buffer
		require.NoError(t, store.Store(&file, []byte("store")))
		return save(t, file.Bytes())
	}
	require.NoError(t, store.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{Certificate: jks.Certificate{Type: "X.509", Content: authority.Raw}}))
	_, err = keystore.Identity(write(), "store", "key")
	assert.ErrorContains(t, err, "must hold one private key, and holds 0")

	entry := jks.PrivateKeyEntry{PrivateKey: encoded, CertificateChain: []jks.Certificate{{Type: "X.509", Content: own.Raw}}}
	require.NoError(t, store.SetPrivateKeyEntry("web", entry, []byte("key")))
	path := write()
	identity, err := keystore.Identity(path, "store", "key")
	require.NoError(t, err)
	assert.Equal(t, [][]byte{own.Raw}, identity.Certificate)
	assert.True(t, key.Equal(identity.PrivateKey))
	_, err = keystore.Identity(path, "store", "store")
	assert.ErrorIs(t, err, keystore.ErrKeyPassword)
	_, err = keystore.Identity(path, "wrong", "key")
	assert.ErrorContains(t, err, "the password is wrong")

	for _, password := range []string{"store", ""} {
		trusted, err := keystore.Trusted(path, password)
		require.NoError(t, err)
		assert.Equal(t, []*x509.Certificate{authority, own}, trusted)
	}
}

func TestPKCS12InAnyOrderAndWithOldCiphers(t *testing.T) {
	key, own := webporttest.Certificate(t, "own")
	_, unrelated := webporttest.Certificate(t, "unrelated")
	for _, encoder := range []*pkcs12.Encoder{pkcs12.Modern2023, pkcs12.LegacyDES} {
		data, err := encoder.Encode(key, unrelated, []*x509.Certificate{own}, "pässword")
		require.NoError(t, err)
		identity, err := keystore.Identity(save(t, data), "pässword", "")
		require.NoError(t, err)
		assert.Equal(t, [][]byte{own.Raw}, identity.Certificate)
		_, err = keystore.Identity(save(t, data), "wrong", "")
		assert.ErrorIs(t, err, pkcs12.ErrIncorrectPassword)

		data, err = encoder.EncodeTrustStore([]*x509.Certificate{own, unrelated}, "password")
		require.NoError(t, err)
		trusted, err := keystore.Trusted(save(t, data), "password")
		require.NoError(t, err)
		assert.Equal(t, []*x509.Certificate{own, unrelated}, trusted)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for _, content := range []string{"", "-----BEGIN CERTIFICATE-----", "\xce\xce\xce\xce"} {
		path := save(t, []byte(content))
		_, err := keystore.Trusted(path, "")
		assert.ErrorContains(t, err, path+" is not a JKS or PKCS12 store")
	}
}
