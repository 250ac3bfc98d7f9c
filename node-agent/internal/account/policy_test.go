package account

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePolicyFileAsSitesWriteIt(t *testing.T) {
	policy, err := ParsePolicy([]byte("\uFEFFyarn.nodemanager.linux-container-executor.group=#configured value\r\n" +
		"banned.users= hdfs, mapred #comma separated\r\n" +
		"[docker]\r\n  min.user.id=0\r\n\r\n  module.enabled=true\r\n" +
		"allowed.system.users=hive,impala\r\n"))
	require.NoError(t, err)
	assert.Equal(t, Policy{Banned: []string{"hdfs", "mapred"}, MinUID: 1000, System: []string{"hive", "impala"}}, policy)

	policy, err = ParsePolicy([]byte("banned.users=#comma separated list\nmin.user.id=500#Prevent other super-users"))
	require.NoError(t, err)
	assert.Equal(t, Policy{Banned: []string{"yarn", "mapred", "hdfs", "bin"}, MinUID: 500}, policy)

	for text, says := range map[string]string{
		"\nmin.user.id=-1": `line 2: min.user.id is "-1"`, "banned.users hdfs": "line 1 is not KEY=VALUE", "b\x00=\x00": "UTF-8",
	} {
		_, err := ParsePolicy([]byte(text))
		assert.ErrorContains(t, err, says)
	}
}

func fakeUsers(user string) (*Account, error) {
	known := map[string]*Account{
		"alice": {Name: "alice", UID: 1000}, "toor": {Name: "toor"}, "mail": {Name: "mail", UID: 8}, "hive": {Name: "hive", UID: 999},
		"hdfs": {Name: "hdfs", UID: 2000}, "HDFS": {Name: "hdfs", UID: 2000}, "nobody": {Name: "nobody", UID: 65534},
	}
	if known[user] == nil {
		return nil, unknown(user)
	}
	return known[user], nil
}

func TestWhoMayRunContainers(t *testing.T) {
	d := newDirectory(Policy{Banned: []string{"hdfs"}, MinUID: 1000, System: []string{"hive", "toor", "hdfs"}}, fakeUsers)
	for _, user := range []string{"alice", "hive"} {
		account, err := d.For(user)
		require.NoError(t, err)
		assert.Equal(t, user, account.Name)
	}
	for user, says := range map[string]string{"toor": "is root", "hdfs": "banned", "HDFS": "banned", "mail": "below min.user.id (1000)", "eve": "not found"} {
		_, err := d.For(user)
		assert.ErrorContains(t, err, says, user)
	}
}

func TestOneAccountForEveryone(t *testing.T) {
	d := newDirectory(Policy{Everyone: "nobody", Names: regexp.MustCompile(`^[a-z]+$`)}, fakeUsers)
	account, err := d.For("toor")
	require.NoError(t, err)
	assert.Equal(t, "nobody", account.Name)
	_, err = d.For("a b")
	assert.ErrorContains(t, err, "user-pattern")
}

func TestTheMachinesUsers(t *testing.T) {
	root, err := lookUp("root")
	require.NoError(t, err)
	assert.Equal(t, "root", root.Name)
	assert.Contains(t, root.Groups, root.GID)
	for _, user := range []string{"no-such-user", "--version", "0", "+0", strconv.Itoa(os.Getuid())} {
		_, err := lookUp(user)
		assert.ErrorContains(t, err, "is not found", user)
	}
	numbered, err := parse("40123", "40123", []string{"5001", "100", "100", "27"})
	require.NoError(t, err)
	assert.Equal(t, &Account{Name: "40123", UID: 5001, GID: 100, Groups: []int{100, 27}}, numbered)
}
