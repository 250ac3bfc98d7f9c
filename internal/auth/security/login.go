package security

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/kerberos"
	"github.com/fairisle/fairisle/internal/auth/machines"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Login is who a process is, and how the site wants its connections protected.
// A nil Login stands for the defaults, with security off.
type Login struct {
	settings
	principal, user string
	// actsAs is whom a client impersonates, if anybody.
	actsAs   string
	identity *kerberos.Identity
	acceptor *kerberos.Acceptor
}

// AsResourceManager logs in from its keytab. Host is the name by which clients reach it.
func AsResourceManager(conf *siteconf.Conf, host string, log hclog.Logger) (*Login, error) {
	return asDaemon(conf, keys.RMPrincipal, keys.RMKeytab, log, host)
}

// AsNode logs in from a NodeManager's keytab. Hadoop's takes the machine's name
// for _HOST whatever host it is given, so either will do.
func AsNode(conf *siteconf.Conf, host string, log hclog.Logger) (*Login, error) {
	return asDaemon(conf, keys.NodePrincipal, keys.NodeKeytab, log, host, "")
}

func asDaemon(conf *siteconf.Conf, principalKey, keytabKey keys.Text, log hclog.Logger, hosts ...string) (*Login, error) {
	l, err := begin(conf, siteconf.UserName())
	if err != nil || !Enabled(conf) {
		return l, err
	}
	name, err := FindPrincipal(conf, l.config, principalKey, keytabKey, hosts...)
	if err != nil {
		return nil, err
	}
	keytab := conf.Get(keytabKey)
	if principalKey == keys.RMPrincipal {
		if name.Host == "" {
			return nil, conf.Errorf(principalKey, "clients need a server's principal to be service/host@REALM")
		}
		if l.acceptor, err = kerberos.NewAcceptor(l.config, keytab, name); err != nil {
			return nil, err
		}
	}
	if err := l.become(kerberos.FromKeytab(l.config, name, keytab)); err != nil {
		return nil, conf.Errorf(principalKey, "%w", err)
	}
	// A bad key should show now. An absent KDC should not keep a daemon from coming back.
	switch _, err := l.identity.Client(); {
	case errors.Is(err, kerberos.ErrNoKDC):
		log.Warn("not logged in yet; the KDC is asked again when a ticket is needed", "cause", err)
	case err != nil:
		return nil, conf.Errorf(keytabKey, "%w", err)
	default:
		log.Info("logged in", "principal", l.principal)
	}
	return l, nil
}

// FindPrincipal returns the configured principal, with the first name of the hosts
// for _HOST under which the configured keytab has it. An empty host is this machine.
func FindPrincipal(conf *siteconf.Conf, config *kerberos.Config, principalKey, keytabKey keys.Text, hosts ...string) (principal.Name, error) {
	name, err := principal.Parse(conf.Get(principalKey))
	switch {
	case err != nil:
		return name, conf.Errorf(principalKey, "%w", err)
	case name.Service == "":
		return name, conf.Errorf(principalKey, "Kerberos is on, so it must name a principal, such as yarn/_HOST@REALM")
	case conf.Get(keytabKey) == "":
		return name, conf.Errorf(keytabKey, "Kerberos is on, so it must name a keytab")
	}
	held, err := kerberos.KeytabPrincipals(conf.Get(keytabKey))
	if err != nil {
		return name, conf.Errorf(keytabKey, "%w", err)
	}
	var tried []string
	for _, host := range hosts {
		for host := range machines.Names(host) {
			candidate := name.On(host).In(config.DefaultRealm)
			if slices.Contains(held, candidate.String()) {
				return candidate, nil
			}
			if !slices.Contains(tried, candidate.String()) {
				tried = append(tried, candidate.String())
			}
			if name.Host != principal.HostPattern {
				break
			}
		}
	}
	return name, conf.Errorf(keytabKey, "%s has no key of %s, only of %v", conf.Get(keytabKey), strings.Join(tried, " or "), held)
}

// AsUser is whoever ran kinit or, with security off, $HADOOP_USER_NAME or the
// process's owner. Like Hadoop's clients it impersonates $HADOOP_PROXY_USER.
func AsUser(conf *siteconf.Conf) (*Login, error) {
	l, err := begin(conf, cmp.Or(os.Getenv("HADOOP_USER_NAME"), siteconf.UserName()))
	if err != nil {
		return nil, err
	}
	if l.actsAs = os.Getenv("HADOOP_PROXY_USER"); !Enabled(conf) {
		return l, nil
	}
	identity, err := kerberos.FromCache(l.config)
	if err != nil {
		return nil, err
	}
	// The server's rules decide who the user is, and a client's copy may lack some.
	if l.become(identity) != nil {
		l.user = principal.ShortName(l.principal)
	}
	return l, nil
}

func begin(conf *siteconf.Conf, name string) (*Login, error) {
	s, err := readSettings(conf)
	if err != nil {
		return nil, err
	}
	return &Login{settings: s, principal: name, user: principal.ShortName(name)}, nil
}

func (l *Login) become(identity *kerberos.Identity) (err error) {
	l.identity, l.principal = identity, identity.Principal()
	l.user, err = l.ShortName(l.principal)
	return err
}

// Secure reports whether Kerberos is on.
func (l *Login) Secure() bool { return l.Kerberos() != nil }

// Kerberos returns the process's identity, or nil with security off.
func (l *Login) Kerberos() *kerberos.Identity {
	if l == nil {
		return nil
	}
	return l.identity
}

// Principal returns the full name of who has logged in.
func (l *Login) Principal() string {
	if l == nil {
		return siteconf.UserName()
	}
	return l.principal
}

// User returns the short name of whom the process acts as.
func (l *Login) User() string {
	if l == nil {
		return principal.ShortName(siteconf.UserName())
	}
	return cmp.Or(l.actsAs, l.user)
}

// ActsAs returns whom a client impersonates, if anybody.
func (l *Login) ActsAs() string {
	if l == nil {
		return ""
	}
	return l.actsAs
}

// ShortName maps a principal to a user, by the site's auth_to_local rules.
func (l *Login) ShortName(name string) (string, error) {
	if l == nil || l.rules == nil {
		return principal.ShortName(name), nil
	}
	return l.rules.ShortName(name)
}
