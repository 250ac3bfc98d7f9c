package rm

import (
	"errors"
	"net"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/proto/rpc"
)

// secureWeb prepares the web port's certificate and gate, which outlast terms.
func (r *ResourceManager) secureWeb() error {
	var tlsErr, gateErr error
	r.webTLS, tlsErr = webport.ServerTLS(r.conf, r.log)
	r.gate, gateErr = webport.NewGate(r.conf, webport.Options{
		Daemon: webport.ResourceManager, Hosts: []string{r.settings.Web.Host, ""}, Login: r.login,
		MayActAs: func(realUser, user string, from net.Addr) error {
			return r.site.Authorize(&rpc.Caller{User: user, RealUser: realUser, Addr: from})
		},
		TokenOwner: func(token string) (owner, realUser string, err error) {
			if t := r.activeTerm(); t != nil {
				return t.secure.manager.OwnerOf(token)
			}
			return "", "", r.notActive()
		},
	})
	for _, warning := range webport.Warnings(r.conf) {
		r.log.Warn(warning)
	}
	return errors.Join(tlsErr, gateErr)
}

// warnOfOpenPorts leaves out the scheduler's port, which takes only tokens. With
// Kerberos on, the web port believes no name even without SPNEGO.
func (r *ResourceManager) warnOfOpenPorts() {
	s, secure := r.settings, r.login.Secure()
	if s.Client.Confined || s.Scheduler.Confined || s.Tracker.Confined || s.Admin.Confined || s.Web.Confined {
		r.log.Warn("security is off and no host is configured, so the ResourceManager listens on loopback and serves only this machine; " +
			"to serve others, set yarn.resourcemanager.hostname or yarn.resourcemanager.bind-host")
	}
	for _, warning := range security.OpenPorts(
		security.Port{Name: s.Client.Key.Name(), Address: s.Client.Listen, Authenticated: secure},
		security.Port{Name: s.Tracker.Key.Name(), Address: s.Tracker.Listen, Authenticated: secure},
		security.Port{Name: s.Admin.Key.Name(), Address: s.Admin.Listen, Authenticated: secure},
		security.Port{Name: s.Web.Key.Name(), Address: s.Web.Listen, Authenticated: secure},
	) {
		r.log.Warn(warning)
	}
}
