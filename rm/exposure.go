package rm

import "github.com/fairisle/fairisle/internal/auth/security"

// warnOfOpenPorts leaves out the scheduler's port, which takes only tokens. With
// Kerberos on, the web port believes no name even without SPNEGO.
func (c *config) warnOfOpenPorts() {
	s, secure := c.settings, c.login.Secure()
	if s.Client.Confined || s.Scheduler.Confined || s.Tracker.Confined || s.Admin.Confined || s.Web.Confined {
		c.log.Warn("security is off and no host is configured, so the ResourceManager listens on loopback and serves only this machine; " +
			"to serve others, set yarn.resourcemanager.hostname or yarn.resourcemanager.bind-host")
	}
	for _, warning := range security.OpenPorts(
		security.Port{Name: s.Client.Key.Name(), Address: s.Client.Listen, Authenticated: secure},
		security.Port{Name: s.Tracker.Key.Name(), Address: s.Tracker.Listen, Authenticated: secure},
		security.Port{Name: s.Admin.Key.Name(), Address: s.Admin.Listen, Authenticated: secure},
		security.Port{Name: s.Web.Key.Name(), Address: s.Web.Listen, Authenticated: secure},
	) {
		c.log.Warn(warning)
	}
}
