// Package digest is both sides of SASL's DIGEST-MD5 mechanism (RFC 2831), as
// Hadoop uses it to prove that a client holds a token's password. It
// authenticates only, and adds no integrity or privacy layer.
package digest

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Realm is the realm, and also the server name, of every Hadoop token exchange.
const Realm = "default"

const (
	uri        = "/" + Realm
	protection = "auth"
	firstUse   = "00000001"
)

// ErrWrongPassword means that a well-formed response was made with another
// password.
var ErrWrongPassword = errors.New("the password does not match")

// exchange is all that goes into the two digests but for the password.
type exchange struct {
	user, realm, nonce, clientNonce, uri string
}

// sum returns the client's proof when verb is "AUTHENTICATE", and the server's
// when it is empty.
func (e exchange) sum(password []byte, verb string) string {
	secret := md5.Sum([]byte(e.user + ":" + e.realm + ":" + base64.StdEncoding.EncodeToString(password)))
	session := hexSum(string(secret[:]), e.nonce, e.clientNonce)
	return hexSum(session, e.nonce, firstUse, e.clientNonce, protection, hexSum(verb, e.uri))
}

func hexSum(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return hex.EncodeToString(sum[:])
}

// Challenge is the server's side of one exchange.
type Challenge struct{ nonce string }

// NewChallenge starts an exchange.
func NewChallenge() Challenge { return Challenge{rand.Text()} }

// Bytes returns the challenge as it is sent.
func (c Challenge) Bytes() []byte {
	return fmt.Appendf(nil, `realm=%q,nonce=%q,qop=%q,charset=utf-8,algorithm=md5-sess`, Realm, c.nonce, protection)
}

// Verify checks a client's response. It gives lookup the identifier of the
// token that the client claims to hold, and returns the server's own proof.
func (c Challenge) Verify(response []byte, lookup func(identifier []byte) (password []byte, err error)) ([]byte, error) {
	got, err := parseDirectives(string(response))
	if err != nil {
		return nil, err
	}
	if qop := got["qop"]; qop != "" && qop != protection {
		return nil, fmt.Errorf("protection %q was not offered", qop)
	}
	if got["nonce"] != c.nonce || got["nc"] != firstUse || got["cnonce"] == "" {
		return nil, errors.New("the response does not answer this connection's challenge")
	}
	identifier, err := base64.StdEncoding.DecodeString(got["username"])
	if err != nil {
		return nil, fmt.Errorf("the token identifier is not base64: %w", err)
	}
	password, err := lookup(identifier)
	if err != nil {
		return nil, err
	}
	e := exchange{got["username"], got["realm"], c.nonce, got["cnonce"], got["digest-uri"]}
	if subtle.ConstantTimeCompare([]byte(got["response"]), []byte(e.sum(password, "AUTHENTICATE"))) != 1 {
		return nil, ErrWrongPassword
	}
	return []byte("rspauth=" + e.sum(password, "")), nil
}

// Respond answers a challenge with a token. It also returns the proof that
// the server will send if it knows the password too.
func Respond(challenge, identifier, password []byte) (response, proof []byte, err error) {
	got, err := parseDirectives(string(challenge))
	if err != nil {
		return nil, nil, err
	}
	if qop := got["qop"]; qop != "" && !slices.Contains(strings.Split(qop, ","), protection) {
		return nil, nil, fmt.Errorf("the server demands protection %q; only hadoop.rpc.protection=authentication is supported", qop)
	}
	e := exchange{base64.StdEncoding.EncodeToString(identifier), got["realm"], got["nonce"], rand.Text(), uri}
	response = fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=%s,cnonce=%q,digest-uri=%q,maxbuf=65536,response=%s,qop=%s`,
		e.user, e.realm, e.nonce, firstUse, e.clientNonce, e.uri, e.sum(password, "AUTHENTICATE"), protection)
	return response, []byte("rspauth=" + e.sum(password, "")), nil
}
