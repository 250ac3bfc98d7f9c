// Package digest is both sides of SASL's DIGEST-MD5 mechanism (RFC 2831), as
// Hadoop uses it to prove that a client holds a token's password, and then to
// sign or encrypt the connection.
package digest

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// Realm is the realm, and also the server name, of every Hadoop token exchange.
const Realm = "default"

const (
	uri      = "/" + Realm
	firstUse = "00000001"
)

var qops = map[sasl.Protection]string{sasl.Authentication: "auth", sasl.Integrity: "auth-int", sasl.Privacy: "auth-conf"}

// ErrWrongPassword means that a well-formed response was made with another
// password.
var ErrWrongPassword = errors.New("the password does not match")

// exchange is all that goes into the digests and the keys.
type exchange struct {
	user, realm, nonce, clientNonce, uri string
	password                             []byte
	level                                sasl.Protection
	cipher                               string
}

func (e *exchange) session() []byte {
	secret := md5Sum(e.user, e.realm, base64.StdEncoding.EncodeToString(e.password))
	return md5Sum(string(secret), e.nonce, e.clientNonce)
}

// sum returns the client's proof when verb is "AUTHENTICATE", and the server's
// when it is empty.
func (e *exchange) sum(verb string) string {
	request := []string{verb, e.uri}
	if e.level != sasl.Authentication {
		request = append(request, strings.Repeat("0", 32))
	}
	return hex.EncodeToString(md5Sum(hex.EncodeToString(e.session()), e.nonce, firstUse, e.clientNonce, qops[e.level], hex.EncodeToString(md5Sum(request...))))
}

func md5Sum(parts ...string) []byte {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return sum[:]
}

func items(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// levelsIn reads the qop directive, whose absence means authentication alone.
func levelsIn(got map[string]string) (levels []sasl.Protection) {
	for _, name := range items(cmp.Or(got["qop"], qops[sasl.Authentication])) {
		for level, qop := range qops {
			if name == qop {
				levels = append(levels, level)
			}
		}
	}
	return levels
}

func limitIn(got map[string]string) int {
	limit, _ := strconv.Atoi(got["maxbuf"]) // Usually absent.
	return cmp.Or(limit, sasl.MaxToken)
}

// Challenge is the server's side of one exchange.
type Challenge struct {
	nonce   string
	offered []sasl.Protection
}

// NewChallenge starts an exchange.
func NewChallenge(offered []sasl.Protection) Challenge { return Challenge{rand.Text(), offered} }

// Bytes returns the challenge as it is sent.
func (c Challenge) Bytes() []byte {
	var names []string
	for _, level := range c.offered {
		names = append(names, qops[level])
	}
	text := fmt.Appendf(nil, `realm=%q,nonce=%q,qop=%q,charset=utf-8,algorithm=md5-sess`, Realm, c.nonce, strings.Join(names, ","))
	if slices.Contains(c.offered, sasl.Privacy) {
		text = fmt.Appendf(text, ",cipher=%q", strings.Join(ciphers, ","))
	}
	return text
}

// Verify checks a client's response. It gives lookup the identifier of the
// token that the client claims to hold. It returns the server's own proof, and
// a layer unless none was chosen.
func (c Challenge) Verify(response []byte, lookup func(identifier []byte) (password []byte, err error)) ([]byte, *sasl.Layer, error) {
	got, err := parseDirectives(string(response))
	if err != nil {
		return nil, nil, err
	}
	e := exchange{user: got["username"], realm: got["realm"], nonce: c.nonce, clientNonce: got["cnonce"], uri: got["digest-uri"], cipher: got["cipher"]}
	if e.level, err = sasl.Choose(levelsIn(got), c.offered); err != nil {
		return nil, nil, err
	}
	if e.level == sasl.Privacy && !slices.Contains(ciphers, e.cipher) {
		return nil, nil, fmt.Errorf("the cipher %.40q was not offered", e.cipher)
	}
	if got["nonce"] != c.nonce || got["nc"] != firstUse || e.clientNonce == "" {
		return nil, nil, errors.New("the response does not answer this connection's challenge")
	}
	identifier, err := base64.StdEncoding.DecodeString(e.user)
	if err != nil {
		return nil, nil, fmt.Errorf("the token identifier is not base64: %w", err)
	}
	if e.password, err = lookup(identifier); err != nil {
		return nil, nil, err
	}
	if subtle.ConstantTimeCompare([]byte(got["response"]), []byte(e.sum("AUTHENTICATE"))) != 1 {
		return nil, nil, ErrWrongPassword
	}
	return []byte("rspauth=" + e.sum("")), e.layer(toClient, toServer, limitIn(got)), nil
}

// Response is the client's side of one exchange.
type Response struct {
	// Token goes to the server, which sends Proof if it knows the password too.
	Token, Proof []byte
	// Layer is nil if the level is authentication alone.
	Layer *sasl.Layer
}

// Respond answers a challenge with a token, at the first wanted level on offer.
func Respond(challenge, identifier, password []byte, wanted []sasl.Protection) (*Response, error) {
	got, err := parseDirectives(string(challenge))
	if err != nil {
		return nil, err
	}
	e := exchange{user: base64.StdEncoding.EncodeToString(identifier), realm: got["realm"], nonce: got["nonce"], clientNonce: rand.Text(), uri: uri, password: password}
	if e.level, err = sasl.Choose(wanted, levelsIn(got)); err != nil {
		return nil, err
	}
	token := fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=%s,cnonce=%q,digest-uri=%q,maxbuf=%d,response=%s,qop=%s`,
		e.user, e.realm, e.nonce, firstUse, e.clientNonce, e.uri, sasl.MaxToken, e.sum("AUTHENTICATE"), qops[e.level])
	if e.level == sasl.Privacy {
		offered := items(got["cipher"])
		i := slices.IndexFunc(ciphers, func(name string) bool { return slices.Contains(offered, name) })
		if i < 0 {
			return nil, fmt.Errorf("the server offers the ciphers %.80q, and none of %v", got["cipher"], ciphers)
		}
		e.cipher = ciphers[i]
		token = fmt.Appendf(token, ",cipher=%q", e.cipher)
	}
	return &Response{token, []byte("rspauth=" + e.sum("")), e.layer(toServer, toClient, limitIn(got))}, nil
}
