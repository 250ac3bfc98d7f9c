// Package stock runs the unmodified clients of Hadoop, Spark and Flink against a test cluster. Each
// function starts a command and returns at once.
package stock

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

// Yarn starts the yarn command, as in Yarn(t, c, "application", "-list").
func Yarn(t testing.TB, c *cluster.Cluster, command string, args ...string) *proc.Process {
	t.Helper()
	return c.Processes.Start(t, YarnCommand(t, c, command, args...))
}

// YarnCommand is what Yarn starts, for a caller that adds input or, say, HADOOP_USER_NAME.
func YarnCommand(t testing.TB, c *cluster.Cluster, command string, args ...string) proc.Command {
	t.Helper()
	class := map[string]string{
		"application": "ApplicationCLI", "applicationattempt": "ApplicationCLI", "container": "ApplicationCLI",
		"node": "NodeCLI", "queue": "QueueCLI", "rmadmin": "RMAdminCLI", "logs": "LogsCLI", "top": "TopCLI",
		"cluster": "ClusterCLI", "schedulerconf": "SchedConfCLI",
	}[command]
	require.NotEmpty(t, class, "yarn has no command %q", command)
	if class == "ApplicationCLI" {
		args = append([]string{command}, args...)
	}
	return c.Java(t, c.Conf, nil, "org.apache.hadoop.yarn.client.cli."+class, args...)
}

// DFS starts `hdfs dfs` on the cluster's default file system.
func DFS(t testing.TB, c *cluster.Cluster, args ...string) *proc.Process {
	t.Helper()
	return c.Processes.Start(t, c.Java(t, c.Conf, nil, "org.apache.hadoop.fs.FsShell", args...))
}

// DistributedShell starts its client, with an AM of 512 MB and containers of 256 MB unless args say
// otherwise. The client ends when the application does, with exit code 0 on success.
func DistributedShell(t testing.TB, c *cluster.Cluster, args ...string) *proc.Process {
	t.Helper()
	// Of two values for an option, the client takes the first.
	args = slices.Concat(args, []string{"-master_memory", "512", "-container_memory", "256",
		"-jar", product.HadoopJar(t, "yarn-applications-distributedshell")})
	command := c.Java(t, c.Conf, nil, "org.apache.hadoop.yarn.applications.distributedshell.Client", args...)
	command.Name = "DistributedShell"
	return c.Processes.Start(t, homeIn(c, command))
}

// homeIn moves a client's home directory into the cluster's. Without HDFS, that is where it stages its files.
func homeIn(c *cluster.Cluster, command proc.Command) proc.Command {
	command.Args = slices.Insert(command.Args, 1, "-Duser.home="+filepath.Join(c.Dir, "home"))
	return command
}

// AppID waits until a client has submitted its application, and returns the id.
func AppID(t testing.TB, c *cluster.Cluster, client *proc.Process) string {
	t.Helper()
	submitted := regexp.MustCompile(`Submitted application (application_\d+_\d+)\s`)
	var match []string
	c.Await(t, "a submission", func() bool {
		exited := client.Exited()
		match = submitted.FindStringSubmatch(client.Stderr() + client.Stdout())
		require.False(t, match == nil && exited, "the client ended without submitting\n%s", client.Tail())
		return match != nil
	})
	return match[1]
}
