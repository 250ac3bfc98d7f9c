package settings

import (
	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/conf/keys"
)

// ACLs are the site's rules on who may read applications' logs.
type ACLs struct {
	Admins acl.List
	// OwnAppsOnly also leaves out of lists what the caller may not view.
	OwnAppsOnly bool
}

// access returns nil where ACLs are off.
func (r *reader) access() *ACLs {
	const enable, admins, filter = keys.ACLsEnabled, keys.AdminACL, keys.FilterListsByUser
	var access *ACLs
	if r.Bool(enable) {
		access = &ACLs{Admins: acl.Parse(r.Untrimmed(admins)), OwnAppsOnly: r.Bool(filter)}
	}
	switch open := access == nil || access.Admins.IsEveryone(); {
	case open && r.secure() && !r.IsSet(keys.WebAuthentication):
		r.Failf(keys.WebAuthentication, "Kerberos is on, but anyone who reaches the HTTP port could read every container's logs and environment without a ticket; "+
			"set this key to kerberos, or turn on %s and narrow %s; to leave the logs open, set this key to simple", enable, admins)
	case access != nil && access.Admins.IsEveryone():
		r.warnf(admins, "everyone is an administrator, and so may read every container's logs")
	case r.secure() && access == nil:
		r.warnf(enable, "it is off, so every caller of the HTTP port can read every container's logs")
	}
	return access
}
