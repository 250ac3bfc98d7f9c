//go:build conformance

package dropin_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func logIn(t *testing.T, c *cluster.Cluster, user string) *security.Login {
	t.Setenv("KRB5_CONFIG", c.KDC.Config)
	t.Setenv("KRB5CCNAME", strings.TrimPrefix(c.KDC.Kinit(t, user), "KRB5CCNAME="))
	conf, err := siteconf.Load(c.Conf)
	require.NoError(t, err)
	login, err := security.AsUser(conf)
	require.NoError(t, err)
	return login
}

func TestUsersRunAsThemselvesUnderKerberos(t *testing.T) {
	needUsers(t)
	options := sharedNodeOptions(cluster.Site{
		"yarn.nodemanager.container-executor.class":                            cluster.Unset,
		"yarn.nodemanager.linux-container-executor.nonsecure-mode.limit-users": cluster.Unset,
	})
	options.Secure, options.Core = true, cluster.Site{"hadoop.rpc.protection": "privacy"}
	c := cluster.Start(t, options)
	s := sharedNode{Cluster: c, node: c.Nodes[0]}
	conf, err := siteconf.Load(s.node.Conf)
	require.NoError(t, err)
	keytab := conf.Get(keys.NodeKeytab)
	require.FileExists(t, keytab)

	const password = "a-token's-password"
	tokens := &credentials.Credentials{}
	tokens.SetToken("service", &yarnpb.Token{Kind: new("KIND"), Service: new("service"), Password: []byte(password)})
	app, work, logs := s.hold(t, script{user: tenant, login: logIn(t, c, tenant), tokens: tokens.Bytes(), text: `id -un; cat ` + keytab + ` || exit 9`})
	given, err := os.ReadFile(work + "/container_tokens")
	require.NoError(t, err)
	require.Contains(t, string(given), password)

	var shown strings.Builder
	for _, pid := range c.ContainerProcesses(app.id) {
		for _, file := range []string{"cmdline", "environ"} {
			text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // Its sleeps come and go.
			shown.Write(text)
		}
	}
	app.release(t)
	shown.WriteString(app.awaitExit(t, "9") + s.node.Process().Stderr() + c.ContainerLogs(t, app.id, "*"))
	for _, form := range []string{password, hex.EncodeToString([]byte(password)), base64.StdEncoding.EncodeToString([]byte(password))} {
		assert.NotContains(t, shown.String(), form)
	}
	stdout, err := os.ReadFile(filepath.Join(logs, "stdout"))
	require.NoError(t, err)
	assert.Equal(t, tenant+"\n", string(stdout))

	require.NoError(t, os.Chmod(keytab, 0o644))
	assert.Contains(t, c.Fairisle(t, "agent", "--conf", s.node.Conf).Wait(t).Stderr, "everyone may read "+keytab)
}

func TestUsersReadTheirOwnLogsWithYarnLogs(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Nodes: cluster.Nodes(1, cluster.Fairisle), Yarn: cluster.Site{"yarn.acl.enable": "true", "yarn.admin.acl": "admin"}})
	app := script{user: "alice", text: "echo mine $((6*7)); started; hold"}.submit(t, c)
	app.awaitStart(t)
	command := stock.YarnCommand(t, c, "logs", "-applicationId", app.id, "-log_files", "stdout")
	command.Env = append(command.Env, "HADOOP_USER_NAME=alice")
	assert.Contains(t, c.Processes.Start(t, command).Succeed(t), "mine 42")
}

func TestUsersRunMapReduce(t *testing.T) {
	cluster.SkipUnlessFull(t)
	needUsers(t)
	for dir := product.HadoopAt(t, product.HadoopVersion); dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			t.Skip("other users cannot reach Hadoop's jars in " + dir + ": set FAIRISLE_CACHE")
		}
	}
	c := cluster.Start(t, cluster.Options{HDFS: true, Nodes: cluster.Nodes(1, cluster.Fairisle), Yarn: cluster.Merge(
		stock.ShuffleSite(), aggregation, cluster.Site{"yarn.nodemanager.container-executor.class": linuxExecutor})})
	job := startWordCount(t, c, "")
	job.check(t)
	checkTaskLogs(t, c, job.id)
	awaitNothingLeft(t, c, job.id)
}
