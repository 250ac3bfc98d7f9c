package proxyuser_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/auth/proxyuser"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestCheck(t *testing.T) {
	conf := siteconf.FromMap(map[string]string{
		"hadoop.proxyuser.hive.users": "alice", "hadoop.proxyuser.hive.groups": "staff", "hadoop.proxyuser.hive.hosts": "10.1.0.0/16, localhost",
		"hadoop.proxyuser.oozie.groups": "*", "hadoop.proxyuser.oozie.hosts": "*",
	})
	for _, c := range []struct{ real, user, group, from, refusal string }{
		{"hive", "alice", "", "10.1.2.3", ""},
		{"hive", "bob", "staff", "::ffff:127.0.0.1", ""},
		{"oozie", "bob", "", "10.9.9.9", ""},
		{"hive", "bob", "guests", "10.1.2.3", "not allowed to impersonate bob"},
		{"hive", "alice", "", "10.2.0.1", "hadoop.proxyuser.hive.hosts"},
		{"mallory", "alice", "", "10.1.2.3", "not allowed to impersonate alice"},
	} {
		err := proxyuser.OnNode(conf).Check(c.real, c.user, strings.Fields(c.group), netip.MustParseAddr(c.from))
		if c.refusal == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.refusal)
		}
	}
}

func TestTheResourceManagersKeysReplaceTheCommonOnesThereAlone(t *testing.T) {
	conf := siteconf.FromMap(map[string]string{
		"hadoop.proxyuser.hive.users": "*", "hadoop.proxyuser.hive.hosts": "10.1.0.0/16",
		"yarn.resourcemanager.proxyuser.hive.users": "alice",
	})
	rm, inside := proxyuser.OnResourceManager(conf), netip.MustParseAddr("10.1.2.3")
	assert.NoError(t, rm.Check("hive", "alice", nil, inside))
	assert.ErrorContains(t, rm.Check("hive", "bob", nil, inside), "see yarn.resourcemanager.proxyuser.hive.users and hadoop.proxyuser.hive.groups")
	assert.ErrorContains(t, rm.Check("hive", "alice", nil, netip.MustParseAddr("10.2.0.1")), "see hadoop.proxyuser.hive.hosts")
	assert.NoError(t, proxyuser.OnNode(conf).Check("hive", "bob", nil, inside))
}
