package security

import (
	"cmp"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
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
	return l.ClientOf(managerPrefix+"principal", options)
}

// ClientOf is Client for a server whose principal another key names.
func (l *Login) ClientOf(principalKey string, options rpc.ClientOptions) rpc.ClientOptions {
	if l != nil && l.actsAs != "" && options.User == "" {
		options.User, options.RealUser = l.actsAs, l.principal
	}
	if options.User = cmp.Or(options.User, l.Principal()); l == nil {
		return options
	}
	options.Protection, options.Kerberos = l.protection, l.identity
	options.Server = kerberos.Server{Key: principalKey, Principal: l.conf.Get(principalKey), Pattern: l.conf.Get(principalKey + ".pattern")}
	options.RefuseSimple = l.Secure() && !l.conf.Bool("ipc.client.fallback-to-simple-auth-allowed")
	return options
}
