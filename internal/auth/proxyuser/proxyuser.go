// Package proxyuser decides who may act as another user, from the site's
// hadoop.proxyuser.NAME.{users,groups,hosts}.
package proxyuser

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/fairisle/fairisle/internal/auth/machines"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Rules are those of one daemon.
type Rules struct {
	conf              *siteconf.Conf
	isResourceManager bool
}

// OnNode returns a node's rules.
func OnNode(conf *siteconf.Conf) *Rules { return &Rules{conf: conf} }

// OnResourceManager returns the rules in which each key under
// yarn.resourcemanager.proxyuser replaces its namesake [RMServerUtils].
func OnResourceManager(conf *siteconf.Conf) *Rules {
	return &Rules{conf: conf, isResourceManager: true}
}

// key names the setting that holds one of a user's lists.
func (r *Rules) key(realUser string, common, onResourceManager keys.Family[keys.List]) keys.List {
	if own := onResourceManager.For(realUser); r.isResourceManager && r.conf.IsSet(own) {
		return own
	}
	return common.For(realUser)
}

// Check returns an error unless realUser, calling from the address, may act as
// user, who is in the given groups. It may look up host names.
func (r *Rules) Check(realUser, user string, groups []string, from netip.Addr) error {
	usersKey := r.key(realUser, keys.ProxyUsers, keys.RMProxyUsers)
	groupsKey := r.key(realUser, keys.ProxyGroups, keys.RMProxyGroups)
	hostsKey := r.key(realUser, keys.ProxyHosts, keys.RMProxyHosts)
	lists := func(key keys.List, names ...string) bool {
		return slices.ContainsFunc(r.conf.List(key), func(entry string) bool { return entry == "*" || slices.Contains(names, entry) })
	}
	if !lists(usersKey, user) && !lists(groupsKey, groups...) {
		return fmt.Errorf("user %s is not allowed to impersonate %s: see %s and %s", realUser, user, usersKey, groupsKey)
	}
	if !machines.List(r.conf.List(hostsKey)).Includes(from) {
		return fmt.Errorf("unauthorized connection for super-user %s from IP %s: see %s", realUser, from.Unmap(), hostsKey)
	}
	return nil
}
