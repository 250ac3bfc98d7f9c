package token

import (
	"crypto/hmac"

	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The kinds of token that exist only where Kerberos is on.
const (
	KindDelegation = "RM_DELEGATION_TOKEN" // lets its holder call the ResourceManager as a user
	KindClient     = "YARN_CLIENT_TOKEN"   // lets a user call one attempt's AM
)

// ParseDelegation decodes the identifier of a delegation token. It verifies nothing.
func ParseDelegation(identifier []byte) (*yarnpb.YARNDelegationTokenIdentifier, error) {
	return parse(KindDelegation, identifier, &yarnpb.YARNDelegationTokenIdentifier{})
}

// SignDelegation makes a delegation token. Its holder fills in the service.
func SignDelegation(key []byte, id *yarnpb.YARNDelegationTokenIdentifier) *yarnpb.Token {
	signed, _ := sign(&yarnpb.MasterKey{Bytes: key}, KindDelegation, "", id) // With no required field, it always encodes.
	return signed
}

// SignClient makes the token with which a user calls the AM that holds key.
func SignClient(key []byte, attempt *yarnpb.ApplicationAttemptId, user string) *yarnpb.Token {
	id := &yarnpb.ClientToAMTokenIdentifier{AppAttemptId: attempt, ClientName: &user}
	signed, _ := sign(&yarnpb.MasterKey{Bytes: key}, KindClient, "", id) // With no required field, it always encodes.
	return signed
}

// SignedWith reports whether a token's password was made with key.
func SignedWith(key []byte, t *yarnpb.Token) bool {
	return hmac.Equal(t.GetPassword(), password(&yarnpb.MasterKey{Bytes: key}, t.GetIdentifier()))
}
