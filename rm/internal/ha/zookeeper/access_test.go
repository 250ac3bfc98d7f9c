package zookeeper

import (
	"fmt"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestListsAreReadAsHadoopReadsThem(t *testing.T) {
	credentials, err := ParseAuth(" digest:yarn:pa:ss ,\r\n digest:b:c,")
	require.NoError(t, err)
	assert.Equal(t, []Credential{{"digest", "yarn:pa:ss"}, {"digest", "b:c"}}, credentials)
	assert.NotContains(t, fmt.Sprintf("%v %+v", credentials, credentials), "pa:ss")

	acl, err := ParseACL("digest:yarn:hash=:rwcda, world:anyone:r,auth::a")
	require.NoError(t, err)
	assert.Equal(t, []zk.ACL{
		{Scheme: "digest", ID: "yarn:hash=", Perms: zk.PermAll}, {Scheme: "world", ID: "anyone", Perms: zk.PermRead}, {Scheme: "auth", Perms: zk.PermAdmin},
	}, acl)
}

func TestAnErrorDoesNotQuoteTheSecret(t *testing.T) {
	_, err := ParseAuth("digest:a:b,hunter2")
	require.ErrorContains(t, err, "entry 2")
	assert.NotContains(t, err.Error(), "hunter2")
	for _, bad := range []string{"digest:yarn:hunter2", "hunter2:r", "hunter2"} {
		_, err := ParseACL(bad)
		require.ErrorContains(t, err, "entry 1")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnACLThatLocksUsOutIsRefused(t *testing.T) {
	credentials, ours := []Credential{{"digest", "yarn:secret"}}, "digest:"+zk.DigestACL(0, "yarn", "secret")[0].ID
	for text, want := range map[string]string{
		ours + ":cdrwa":                  "",
		ours + ":cdwa,world:anyone:r":    "",
		ours + ":cdrwa,sasl:admin:cdrwa": "",
		"auth::cdrwa":                    "",
		"digest:yarn:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=:cdrwa": "",

		ours + ":cdr":                    `"wa"`,
		"digest:yarn:secret:cdrwa":       `"cdrwa"`,
		"sasl:yarn:cdrwa,world:anyone:r": "SASL",
		"":                               `"cdrwa"`,
		"digest:" + zk.DigestACL(0, "yarn", "other")[0].ID + ":cdrwa": `"cdrwa"`,
	} {
		acl, err := ParseACL(text)
		require.NoError(t, err)
		if err := CheckAccess(acl, credentials, zk.PermAll); want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want, text)
		}
	}
}
