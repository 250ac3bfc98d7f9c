// Package sasl has what SASL's mechanisms share, the levels of protection and
// the layer that gives it, and both sides of the GSSAPI mechanism (RFC 4752).
package sasl

import (
	"fmt"
	"slices"
)

// Protection is what a connection gets after authentication. The values are
// GSSAPI's bits.
type Protection byte

// The levels.
const (
	Authentication Protection = 1
	Integrity      Protection = 2
	Privacy        Protection = 4
)

// String returns the level's name in hadoop.rpc.protection.
func (p Protection) String() string {
	switch p {
	case Authentication:
		return "authentication"
	case Integrity:
		return "integrity"
	case Privacy:
		return "privacy"
	}
	return fmt.Sprintf("level %d", byte(p))
}

// Choose returns the first of the client's levels that the server offers.
func Choose(wanted, offered []Protection) (Protection, error) {
	for _, level := range wanted {
		if slices.Contains(offered, level) {
			return level, nil
		}
	}
	return 0, fmt.Errorf("client and server share no level of hadoop.rpc.protection: the client has %v and the server %v", wanted, offered)
}

// MaxToken is the size of token that we ask peers to keep to, and keep to ourselves.
const MaxToken = 64 << 10

// Overhead is more than any layer adds to a message.
const Overhead = 128

// Layer signs or encrypts what follows a handshake. One goroutine may wrap while
// another unwraps.
type Layer struct {
	Wrap, Unwrap func([]byte) ([]byte, error)
	// PeerLimit is the size of the largest token that the peer wants.
	PeerLimit int
}

// MaxMessage returns how much to wrap at a time. A peer cannot make that
// wastefully little.
func (l *Layer) MaxMessage() int { return min(max(l.PeerLimit, 1<<10), MaxToken) - Overhead }
