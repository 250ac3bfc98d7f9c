package kerberos

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/common"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/crypto/rfc3961"
	"github.com/jcmturner/gokrb5/v8/crypto/rfc3962"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/types"
)

// cipher is one direction of a context. It remembers the keys that it derives,
// which the library would derive again for each message, at many times the cost
// of the message itself.
type cipher struct {
	etype.EType
	key     []byte
	usage   uint32
	derived map[string][]byte
}

func newCipher(key types.EncryptionKey, usage uint32) (*cipher, error) {
	if !slices.Contains(aesTypes, key.KeyType) {
		return nil, fmt.Errorf("the session key is of encryption type %d, and only AES is supported", key.KeyType)
	}
	kind, err := crypto.GetEtype(key.KeyType)
	return &cipher{kind, key.KeyValue, usage, map[string][]byte{}}, err
}

// freshKey returns a random key of the same type as another.
func freshKey(like types.EncryptionKey) (types.EncryptionKey, error) {
	key := types.EncryptionKey{KeyType: like.KeyType, KeyValue: make([]byte, len(like.KeyValue))}
	_, _ = rand.Read(key.KeyValue) // Never fails.
	_, err := newCipher(key, 0)
	return key, err
}

// DeriveKey is only ever given the cipher's own key.
func (c *cipher) DeriveKey(key, purpose []byte) (derived []byte, err error) {
	if derived = c.derived[string(purpose)]; derived == nil {
		if derived, err = c.EType.DeriveKey(key, purpose); err == nil {
			c.derived[string(purpose)] = derived
		}
	}
	return derived, err
}

// VerifyIntegrity is the library's, but calls our DeriveKey.
func (c *cipher) VerifyIntegrity(key, sealed, plain []byte, usage uint32) bool {
	return rfc3961.VerifyIntegrity(key, sealed, plain, usage, c)
}

// usesSHA1 tells the types of RFC 3962 from the newer ones, whose keys are cheap to derive.
func (c *cipher) usesSHA1() bool {
	return c.GetETypeID() == etypeID.AES128_CTS_HMAC_SHA1_96 || c.GetETypeID() == etypeID.AES256_CTS_HMAC_SHA1_96
}

func (c *cipher) checksum(data []byte) ([]byte, error) {
	return common.GetChecksumHash(data, c.key, c.usage, c)
}

func (c *cipher) encrypt(plain []byte) (sealed []byte, err error) {
	if c.usesSHA1() {
		_, sealed, err = rfc3962.EncryptMessage(c.key, plain, c.usage, c)
	} else {
		_, sealed, err = c.EncryptMessage(c.key, plain, c.usage)
	}
	return sealed, err
}

func (c *cipher) decrypt(sealed []byte) ([]byte, error) {
	switch {
	case len(sealed) < c.GetConfounderByteSize()+headerSize+c.GetHMACBitLength()/8:
		return nil, errForged
	case c.usesSHA1():
		return rfc3962.DecryptMessage(c.key, sealed, c.usage, c)
	default:
		return c.DecryptMessage(c.key, sealed, c.usage)
	}
}
