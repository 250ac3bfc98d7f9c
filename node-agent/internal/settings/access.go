package settings

import (
	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/node-agent/internal/web"
)

// access returns nil where ACLs are off. The caller fills in the groups.
func (r *reader) access() *web.Access {
	const enable, admins, filter = keys.ACLsEnabled, keys.AdminACL, keys.FilterListsByUser
	var access *web.Access
	if r.Bool(enable) {
		access = &web.Access{Admins: acl.Parse(r.Untrimmed(admins)), OwnAppsOnly: r.Get(filter) != "" && r.Bool(filter)}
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
