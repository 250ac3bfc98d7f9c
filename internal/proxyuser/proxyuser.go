// Package proxyuser decides who may act as another user, from the site's
// hadoop.proxyuser.NAME.{users,groups,hosts}.
package proxyuser

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/fairisle/fairisle/internal/machines"
	"github.com/fairisle/fairisle/internal/siteconf"
)

// Check returns an error unless realUser, calling from the address, may act as
// user, who is in the given groups. It may look up host names.
func Check(conf *siteconf.Conf, realUser, user string, groups []string, from netip.Addr) error {
	prefix := "hadoop.proxyuser." + realUser + "."
	lists := func(key string, match func(entry string) bool) bool {
		return slices.ContainsFunc(conf.List(prefix+key), func(entry string) bool { return entry == "*" || match(entry) })
	}
	if !lists("users", func(entry string) bool { return entry == user }) &&
		!lists("groups", func(entry string) bool { return slices.Contains(groups, entry) }) {
		return fmt.Errorf("user %s is not allowed to impersonate %s: see %susers and %sgroups", realUser, user, prefix, prefix)
	}
	if !machines.List(conf.List(prefix + "hosts")).Includes(from) {
		return fmt.Errorf("unauthorized connection for super-user %s from IP %s: see %shosts", realUser, from.Unmap(), prefix)
	}
	return nil
}
