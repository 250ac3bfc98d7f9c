package groups

import (
	"bytes"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/auth/memo"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

func TestOverridesComeBeforeTheSystem(t *testing.T) {
	m, err := New(siteconf.FromMap(map[string]string{keys.StaticGroups.Name(): "ann=dev, ops;\n root=;"}), hclog.NewNullLogger())
	require.NoError(t, err)
	assert.Equal(t, []string{"dev", "ops"}, m.Groups("ann"))
	assert.Empty(t, m.Groups("root"))

	_, err = New(siteconf.FromMap(map[string]string{keys.StaticGroups.Name(): "ann=dev,bob=ops"}), hclog.NewNullLogger())
	assert.ErrorContains(t, err, "a semicolon separates users")
}

func TestTheSystemGivesThePrimaryGroupFirst(t *testing.T) {
	var log bytes.Buffer
	conf := siteconf.FromMap(map[string]string{keys.GroupMapping.Name(): "org.apache.hadoop.security.LdapGroupsMapping"})
	m, err := New(conf, hclog.New(&hclog.LoggerOptions{Output: &log}))
	require.NoError(t, err)
	assert.Contains(t, log.String(), "LdapGroupsMapping is not supported")

	primary, err := user.LookupGroupId("0")
	require.NoError(t, err)
	assert.Equal(t, primary.Name, m.Groups("root")[0])
	for _, unknown := range []string{"no-such-user", "0", "--help", ""} {
		assert.Empty(t, m.Groups(unknown), unknown)
	}

	t.Setenv("PATH", "")
	withoutID, err := fromSystem("root")
	require.NoError(t, err)
	assert.Equal(t, primary.Name, withoutID[0])
}

func TestAnUnsupportedMappingIsRefusedUnderKerberos(t *testing.T) {
	site := map[string]string{"hadoop.security.authentication": "kerberos"}
	_, err := New(siteconf.FromMap(site), hclog.NewNullLogger())
	require.NoError(t, err)
	site[keys.GroupMapping.Name()] = "org.apache.hadoop.security.LdapGroupsMapping"
	_, err = New(siteconf.FromMap(site), hclog.NewNullLogger())
	assert.ErrorContains(t, err, "LdapGroupsMapping is not supported, and with Kerberos on")
}

func TestGroupNamesMayHoldSpaces(t *testing.T) {
	assert.Equal(t, []string{"domain users", "ops (eu)"},
		parseID("uid=5(ann) gid=7(domain users) groups=7(domain users),8,9(ops (eu)) context=x\n"))
}

func TestAnOverlongNameIsNeitherLookedUpNorKept(t *testing.T) {
	m := &Mapper{cache: memo.New(time.Now, func(string) ([]string, time.Duration) { return []string{"found"}, time.Hour })}
	assert.NotEmpty(t, m.Groups(strings.Repeat("u", 1024)))
	assert.Empty(t, m.Groups(strings.Repeat("u", 1025)))
}
