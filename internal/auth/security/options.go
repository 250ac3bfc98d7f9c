package security

import (
	"cmp"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/proto/inflight"
	"github.com/fairisle/fairisle/proto/rpc"
)

// Server adds the site's protection and limits to a server's options and, on a
// ResourceManager, Kerberos.
func (l *Login) Server(options rpc.ServerOptions) rpc.ServerOptions {
	if l != nil {
		options.Kerberos, options.ShortName, options.Protection = l.acceptor, l.ShortName, l.protection
		options.MaxFrame, options.MaxConnections = l.maxFrame, l.maxConnections
		options.MaxHandshakes, options.HandshakeTimeout = l.maxHandshakes, l.handshakeTimeout
		options.Budget = inflight.New(l.bytesInFlight)
	}
	return options
}

// Client adds the site's protection and the process's identity to the options
// of a client of the ResourceManager, or of a port that takes only tokens.
func (l *Login) Client(options rpc.ClientOptions) rpc.ClientOptions {
	return l.ClientOf(keys.RMPrincipal, keys.RMPrincipalPattern, options)
}

// ClientOf is Client for a server whose principal other keys name.
func (l *Login) ClientOf(principalKey, patternKey keys.Text, options rpc.ClientOptions) rpc.ClientOptions {
	if l != nil && l.actsAs != "" && options.User == "" {
		options.User, options.RealUser = l.actsAs, l.principal
	}
	if options.User = cmp.Or(options.User, l.Principal()); l == nil {
		return options
	}
	options.Protection, options.Kerberos = l.protection, l.identity
	options.Server = kerberos.Server{Key: principalKey.Name(), Principal: l.conf.Get(principalKey), Pattern: l.conf.Get(patternKey)}
	options.RefuseSimple = l.Secure() && !l.conf.Bool(keys.FallbackToSimpleAuth)
	return options
}
