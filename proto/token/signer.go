package token

import (
	"crypto/hmac"
	"crypto/sha1"
	"hash"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Signer makes the passwords of many identifiers under one key. Setting up the
// key costs more than a password does. It is not safe for concurrent use.
type Signer struct{ mac hash.Hash }

// NewSigner returns a signer with the given key.
func NewSigner(key *yarnpb.MasterKey) Signer { return Signer{newMAC(key)} }

// AppendPassword appends the password of an encoded identifier to b.
func (s Signer) AppendPassword(b, identifier []byte) []byte {
	s.mac.Reset()
	s.mac.Write(identifier)
	return s.mac.Sum(b)
}

func newMAC(key *yarnpb.MasterKey) hash.Hash { return hmac.New(sha1.New, key.GetBytes()) }
