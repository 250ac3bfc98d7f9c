package rpc

import (
	"net"

	"github.com/fairisle/fairisle/proto/internal/sasl"
)

// AuthMethod is how a connection's caller is known. Its values are Hadoop's.
type AuthMethod string

// The methods.
const (
	// Simple callers are believed about their names.
	Simple   AuthMethod = "SIMPLE"
	Token    AuthMethod = "TOKEN"
	Kerberos AuthMethod = "KERBEROS"
)

// mechanisms names SASL's mechanism for each method.
var mechanisms = map[AuthMethod]string{Simple: "", Token: "DIGEST-MD5", Kerberos: "GSSAPI"}

// Protection is a level of hadoop.rpc.protection. A Simple connection has none.
type Protection = sasl.Protection

// The levels.
const (
	// Authentication proves who opened the connection, and no more.
	Authentication = sasl.Authentication
	// Integrity also signs each message.
	Integrity = sasl.Integrity
	// Privacy also encrypts it.
	Privacy = sasl.Privacy
)

func orAuthentication(levels []Protection) []Protection {
	if len(levels) == 0 {
		return []Protection{Authentication}
	}
	return levels
}

// Caller is who is at the other end of a connection. All of the connection's
// calls share it, so it must not be changed.
type Caller struct {
	// User is the short name of whom the calls are made as, and Principal the full one.
	User, Principal string
	// RealUser and RealPrincipal are who logged in, if that is somebody else.
	RealUser, RealPrincipal string
	// Method is how the connection was proved: for a proxy user, how the real one was.
	Method AuthMethod
	// TokenIdentifier is that of the token that the client proved to hold, or nil.
	TokenIdentifier []byte
	Addr            net.Addr
}

// TokenVerifier returns the password that belongs to a token's identifier, and
// the user that the token stands for. The identifier is not yet proved: the
// verifier must not act on it. An error refuses the connection, as InvalidToken
// unless it has a class.
type TokenVerifier func(identifier []byte) (password []byte, user string, err error)

// DelegationVerifier is a TokenVerifier for tokens that stand for a principal,
// their owner. realUser is who got the token in the owner's name, or empty.
type DelegationVerifier func(identifier []byte) (password []byte, owner, realUser string, err error)
