//go:build conformance

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

func awaitReady(t *testing.T, dev *proc.Process) {
	t.Helper()
	ready := func() bool { return strings.Contains(dev.Stdout(), "Fairisle is ready") }
	require.Eventually(t, func() bool { return ready() || dev.Exited() }, proc.Patience, 50*time.Millisecond)
	require.True(t, ready(), dev.Tail())
}

func TestInstalledBinaryNeedsNoClone(t *testing.T) {
	dir, clone, bin := t.TempDir(), filepath.Join(t.TempDir(), "clone"), t.TempDir()
	group := proc.NewGroup(t, dir)
	start := func(env []string, args ...string) *proc.Process {
		return group.Start(t, proc.Command{Name: filepath.Base(args[0]), Args: args, Env: env})
	}
	start(nil, "git", "clone", "--quiet", "file://"+product.Root(t), clone).Succeed(t)
	start([]string{"GOBIN=" + bin}, "go", "-C", clone, "install", "./cmd/fairisle").Succeed(t)
	require.NoError(t, os.RemoveAll(clone))

	fairisle, user := filepath.Join(bin, "fairisle"), []string{"HOME=" + dir, "XDG_CACHE_HOME=", "HADOOP_CONF_DIR="}
	dev := start(user, fairisle, "dev")
	awaitReady(t, dev)
	out := start(user, "env", "-C", t.TempDir(), fairisle, "run", "-n", "2", "--", "sh", "-c", "echo hello $FAIRISLE_INDEX").Succeed(t)
	assert.ElementsMatch(t, []string{"[0] hello 0", "[1] hello 1"}, strings.Split(strings.TrimSpace(out), "\n"))
	assert.Zero(t, dev.Stop(t).Exit)
}

func TestHadoopsClientsRunOnTheDevCluster(t *testing.T) {
	dir := t.TempDir()
	group, conf, jars := proc.NewGroup(t, dir), filepath.Join(dir, "conf"), filepath.Join(product.Hadoop(t), "*")
	env := []string{"JAVA_HOME=" + product.JavaHome(t), "HADOOP_CLASSPATH=" + jars}
	dev := group.Start(t, proc.Command{Name: "dev", Args: []string{product.Fairisle(t), "dev", "--dir", dir}, Env: env})
	awaitReady(t, dev)
	assert.FileExists(t, filepath.Join(dir, "tmp/fairisle/resourcemanager.db"), "its state stays in its directory")
	assert.FileExists(t, filepath.Join(dir, "tmp/fairisle/agent/1/node.json"))
	java := func(t *testing.T, class string, args ...string) {
		command := []string{product.Java(t), "-Duser.home=" + dir, "-cp", conf + ":" + jars, class}
		group.Start(t, proc.Command{Name: "client", Args: append(command, args...), Env: env}).Succeed(t)
	}

	proof := filepath.Join(dir, "proof")
	java(t, "org.apache.hadoop.yarn.applications.distributedshell.Client", "-master_memory", "512", "-container_memory", "256",
		"-jar", product.HadoopJar(t, "yarn-applications-distributedshell"), "-shell_command", "touch "+proof)
	assert.FileExists(t, proof)

	t.Run("MapReduce", func(t *testing.T) {
		cluster.SkipUnlessFull(t)
		in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
		require.NoError(t, os.WriteFile(in, []byte("fair isle fair\n"), 0o644))
		// The tests' JAVA_HOME is a launcher that does not state its version, so nobody else adds this option.
		java(t, "org.apache.hadoop.examples.WordCount", "-Dyarn.app.mapreduce.am.command-opts=--add-opens=java.base/java.lang=ALL-UNNAMED", in, out)
		counts, err := os.ReadFile(filepath.Join(out, "part-r-00000"))
		require.NoError(t, err)
		assert.Equal(t, "fair\t2\nisle\t1\n", string(counts))
	})
	assert.Zero(t, dev.Stop(t).Exit)
}

func TestSparkRunsOnTheDevCluster(t *testing.T) {
	cluster.SkipUnlessFull(t)
	// Of this cluster only the directory is used, with dev's configuration in place of its own.
	c := cluster.New(t, cluster.Options{})
	dir := filepath.Join(c.Dir, "dev")
	c.Conf = filepath.Join(dir, "conf")
	dev := c.Processes.Start(t, proc.Command{
		Name: "dev", Args: []string{product.Fairisle(t), "dev", "--dir", dir}, Env: []string{"JAVA_HOME=" + product.JavaHome(t)},
	})
	awaitReady(t, dev)
	assert.Contains(t, stock.Spark(t, c, stock.SparkJob{ClientMode: true}).Succeed(t), "Pi is roughly 3.14")
	assert.Zero(t, dev.Stop(t).Exit)
}

func TestDemoEndsOnTheAuditAndCleansUp(t *testing.T) {
	scratch := t.TempDir()
	group := proc.NewGroup(t, t.TempDir())
	out := group.Start(t, proc.Command{
		Name: "demo",
		Args: []string{"go", "-C", product.Root(t), "run", "./internal/cli/demo", product.Fairisle(t)},
		Env:  []string{"TMPDIR=" + scratch},
	}).Succeed(t)
	assert.Contains(t, out, "root.batch has 8 GB and root.reports has 8 GB")
	assert.True(t, strings.HasSuffix(out, "Audit passed: no violations.\n"), out)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Empty(t, group.Members("TMPDIR="+scratch))
}
