package rm

import "github.com/fairisle/fairisle/internal/security"

// warnOfOpenPorts leaves out the scheduler's port, which takes only tokens.
func (r *ResourceManager) warnOfOpenPorts() {
	s, secure := r.settings, r.login.Secure()
	for _, warning := range security.OpenPorts(
		security.Port{Name: s.Client.Key, Address: s.Client.Listen, Authenticated: secure},
		security.Port{Name: s.Tracker.Key, Address: s.Tracker.Listen, Authenticated: secure},
		security.Port{Name: s.Admin.Key, Address: s.Admin.Listen, Authenticated: secure},
		security.Port{Name: s.Web.Key, Address: s.Web.Listen},
	) {
		r.log.Warn(warning)
	}
}
