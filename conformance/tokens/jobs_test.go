//go:build conformance

package tokens

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// renewInterval is how long an HDFS token lasts unless it is renewed. Half of it has to be enough for
// a restart of the ResourceManager on a busy machine.
const renewInterval = 30 * time.Second

func protected(level string) cluster.Options {
	return cluster.Options{
		RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle), HDFS: true,
		Core: cluster.Site{"hadoop.rpc.protection": level},
		Yarn: cluster.Merge(stock.ShuffleSite(), cluster.Site{
			"yarn.log-aggregation-enable": "true", rm + "work-preserving-recovery.scheduling-wait-ms": "0",
		}),
		HDFSSite: cluster.Site{"dfs.data.transfer.protection": level, "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding"},
	}
}

// One cluster serves all the steps, and the short ones run while Spark's job waits.
func TestASparkJobOutlivesItsTokensRenewalInterval(t *testing.T) {
	options := protected("privacy")
	options.HDFSSite["dfs.namenode.delegation.token.renew-interval"] = fmt.Sprint(renewInterval.Milliseconds())
	s := start(t, options)
	s.write(t, "/in", "fair\nisle\n")
	t.Run("a restart keeps delegation tokens and renews applications'", func(t *testing.T) { restart(t, s) })

	gate, javaHome := filepath.Join(s.Dir, "gate"), s.share(t, product.JavaHome(t))
	client := stock.Spark(t, s.Cluster, stock.SparkJob{Class: "Lines", Args: []string{gate, "/in", "/out"}, Conf: cluster.Site{
		"spark.executor.instances":          "1",
		"spark.yarn.jars":                   "local:" + s.share(t, filepath.Join(product.Spark(t), "jars")) + "/*",
		"spark.yarn.appMasterEnv.JAVA_HOME": javaHome, "spark.executorEnv.JAVA_HOME": javaHome,
	}})
	id := stock.AppID(t, s.Cluster, client)
	// It is younger than the job's token and its renewal at submission, and nobody renews it.
	neglected := s.hdfsToken(t, "yarn")
	jobs := s.amCredentials(t, id).TokenOfKind(hadoopfs.TokenKind)

	t.Run("stock clients get, use, renew and cancel a delegation token", func(t *testing.T) { delegate(t, s) })
	t.Run("a proxy user's token acts as whom it was got for", func(t *testing.T) { proxied(t, s) })
	t.Run("a token that cannot be renewed is refused", func(t *testing.T) { refusals(t, s) })
	t.Run("tokens are useless for another application", func(t *testing.T) { otherApplications(t, s) })
	t.Run("tokens are useless once their attempt has ended", func(t *testing.T) { predecessors(t, s) })
	t.Run("fairisle run brings a token for its logs", func(t *testing.T) { run(t, s) })
	s.collectSecrets(t)

	s.Await(t, "a token that is not renewed to expire", func() bool { return s.tryHDFS(t, neglected) == "expired" })
	require.Equal(t, "valid", s.tryHDFS(t, jobs))
	require.NoError(t, os.WriteFile(gate, nil, 0o644))
	s.AwaitSuccess(t, id)
	client.Succeed(t)
	assert.Contains(t, client.Stderr(), s.FS+"/spark/", "where the files were staged")
	out, err := s.hdfs(t).ReadFile("/out/part-00000")
	require.NoError(t, err)
	assert.Equal(t, "FAIR\nISLE\n", string(out))

	s.Await(t, "the job's token to be cancelled", func() bool { return s.tryHDFS(t, jobs) == "cancelled" })
	assertLogsUploaded(t, s, id)
	t.Run("no secret shows", func(t *testing.T) { s.assertNoSecretShows(t) })
	t.Run("state is its owner's alone", func(t *testing.T) { s.assertStateIsPrivate(t) })
}

func assertLogsUploaded(t *testing.T, s *site, id string) {
	t.Helper()
	logs, err := s.hdfs(t).ReadDir(fmt.Sprintf("/app-logs/%s/bucket-logs-tfile/%s/%s", user, id[len(id)-4:], id))
	require.NoError(t, err)
	require.Len(t, logs, 1)
	assert.Equal(t, strings.ReplaceAll(s.Nodes[0].ID, ":", "_"), logs[0].Name())
	assert.Equal(t, user, logs[0].(*hdfs.FileInfo).Owner())
}

// restart also has the ResourceManager read its queues from HDFS, as its own principal.
func restart(t *testing.T, s *site) {
	own := s.delegationToken(t, "yarn")
	app := s.submit(t, s.client(t, own), holding(own, s.hdfsToken(t, "yarn")), unmanaged)
	assert.Equal(t, user, s.App(t, app.String()).User)

	s.write(t, "/queues.xml", `<allocations><queueMaxAMShareDefault>-1</queueMaxAMShareDefault><queue name="default"/><queue name="on-hdfs"/></allocations>`)
	s.SetYarn(t, cluster.Site{
		"yarn.scheduler.fair.allocation.file": s.FS + "/queues.xml",
		"fairisle.token-renewal.namenodes":    "pair", "dfs.ha.namenodes.pair": "down,up",
		"dfs.namenode.rpc-address.pair.down": fmt.Sprint("127.0.0.1:", cluster.FreePort(t)),
		"dfs.namenode.rpc-address.pair.up":   strings.TrimPrefix(s.FS, "hdfs://"),
	})
	s.RM.Kill()
	s.RM.Start(t)
	queue, err := s.client(t, own).GetQueueInfo(t.Context(), &yarnpb.GetQueueInfoRequest{QueueName: new("on-hdfs")})
	require.NoError(t, err)
	assert.Equal(t, "root.on-hdfs", queue.GetQueueInfo().GetQueueName())
	s.Await(t, "both tokens to be renewed", func() bool {
		log := s.RM.Process().Stderr()
		return strings.Count(log, "renewed a token") >= 2 && strings.Contains(log, "kind="+token.KindDelegation) && strings.Contains(log, "kind="+hadoopfs.TokenKind)
	})
	ofPair := s.hdfsToken(t, "yarn")
	ofPair.Service = new("ha-hdfs:pair")
	s.Fairisle(t, "kill", s.submit(t, s.client(t, own), holding(ofPair), unmanaged).String()).Succeed(t)
	s.Await(t, "a nameservice's token to be cancelled", func() bool {
		ofPair.Service = new(strings.TrimPrefix(s.FS, "hdfs://"))
		return s.tryHDFS(t, ofPair) == "cancelled"
	})
}

func (s *site) delegationToken(t *testing.T, renewer string) *yarnpb.Token {
	t.Helper()
	reply, err := s.client(t, nil).GetDelegationToken(t.Context(), &yarnpb.GetDelegationTokenRequest{Renewer: &renewer})
	require.NoError(t, err)
	s.secrets.addToken(reply.GetToken())
	return reply.GetToken()
}

func delegate(t *testing.T, s *site) {
	jar := product.Jar(t, os.DirFS("testdata"), product.Hadoop(t))
	assert.Equal(t, "owner: "+user+"@"+cluster.Realm+"\nuse: 1\nget another with it: refused\nrenew with it: refused\nrenew: true\n"+
		"use when cancelled: refused\nrenew when cancelled: refused\n",
		s.Processes.Start(t, s.Java(t, s.Conf, []string{jar}, "Delegate")).Succeed(t))
}

func proxied(t *testing.T, s *site) {
	reply, err := s.asBob(t).GetDelegationToken(t.Context(), &yarnpb.GetDelegationTokenRequest{Renewer: new("yarn")})
	require.NoError(t, err)
	assert.Equal(t, "bob", s.App(t, s.submit(t, s.client(t, reply.GetToken()), holding(), unmanaged).String()).User)
}

func run(t *testing.T, s *site) {
	job := s.Fairisle(t, "run", "--memory", "256m", "--", "echo", "for the archive")
	job.Succeed(t)
	id := regexp.MustCompile(`application_\d+_\d+`).FindString(job.Stderr())
	cancelled := regexp.MustCompile("cancelled a token.*" + id)
	s.Await(t, "its token to be cancelled", func() bool { return cancelled.MatchString(s.RM.Process().Stderr()) })
	assertLogsUploaded(t, s, id)
	assert.Contains(t, s.Fairisle(t, "logs", id).Succeed(t), "for the archive")
}

func refusals(t *testing.T, s *site) {
	forged, elsewhere := s.hdfsToken(t, "yarn"), s.hdfsToken(t, "yarn")
	forged.Password = []byte("not the token's password")
	elsewhere.Service = new(s.Nodes[0].WebAddress)
	for why, bad := range map[string]*yarnpb.Token{
		"wrong password": forged, "non-matching renewer": s.hdfsToken(t, "bob"), "only the NameNodes in its own configuration": elsewhere,
	} {
		_, err := s.trySubmit(t, s.client(t, nil), holding(bad), unmanaged)
		require.ErrorContains(t, err, "Failed to renew token: Kind: HDFS_DELEGATION_TOKEN")
		assert.ErrorContains(t, err, why)
		s.secrets.assertAbsent(t, "a refusal", err.Error())
	}
	s.submit(t, s.client(t, nil), holding(s.hdfsToken(t, "")), unmanaged)
}

// A MapReduce client asks its AM for progress, with a token that only Kerberos calls for.
func TestMapReduceAtEachLevelOfProtection(t *testing.T) {
	cluster.SkipUnlessFull(t)
	for _, level := range []string{"authentication", "integrity", "privacy"} {
		t.Run(level, func(t *testing.T) {
			s := start(t, protected(level))
			s.write(t, "/in", "fair isle fair\n")
			env := "JAVA_HOME=" + s.share(t, product.JavaHome(t))
			client := stock.MapReduce(t, s.Cluster, stock.MapReduceJob{Example: "WordCount", Args: []string{"/in", "/out"}, Conf: cluster.Site{
				"mapreduce.application.classpath": s.Conf + "," + s.share(t, product.Hadoop(t)) + "/*",
				"yarn.app.mapreduce.am.env":       env, "mapreduce.map.env": env, "mapreduce.reduce.env": env,
			}})
			id := stock.AppID(t, s.Cluster, client)
			jobs := s.amCredentials(t, id).TokenOfKind(hadoopfs.TokenKind)
			s.collectSecrets(t)
			client.Succeed(t)
			assert.Contains(t, client.Stderr(), "Map output records=3", "only the AM knows the counters")
			out, err := s.hdfs(t).ReadFile("/out/part-r-00000")
			require.NoError(t, err)
			assert.Equal(t, "fair\t2\nisle\t1\n", string(out))

			s.Await(t, "the job's token to be cancelled", func() bool { return s.tryHDFS(t, jobs) == "cancelled" })
			assertLogsUploaded(t, s, id)
			assert.Contains(t, stock.Yarn(t, s.Cluster, "logs", "-applicationId", id).Succeed(t), "MRAppMaster")
			s.assertNoSecretShows(t)
		})
	}
}
