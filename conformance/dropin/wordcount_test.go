//go:build conformance

package dropin_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/stock"
)

const (
	mapTasks    = 3
	reduceTasks = 2
)

// wordCount is a running job over text whose counts the test knows.
type wordCount struct {
	id     string
	client *proc.Process
	c      *cluster.Cluster
	output string
	want   map[string]int
}

func dialHDFS(t *testing.T, c *cluster.Cluster) *hdfs.Client {
	t.Helper()
	client, err := hdfs.New(strings.TrimPrefix(c.FS, "hdfs://"))
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

// startWordCount runs the job on a version of Hadoop, or on the default one. Its reducers start
// after its maps, so the maps have the cluster to themselves.
func startWordCount(t *testing.T, c *cluster.Cluster, version string) *wordCount {
	t.Helper()
	dir := "/" + t.Name()
	job := &wordCount{c: c, output: dir + "/out", want: writeWords(t, dialHDFS(t, c), dir+"/in")}
	job.client = stock.MapReduce(t, c, stock.MapReduceJob{
		Example: "WordCount",
		Version: version,
		Conf: cluster.Site{
			"mapreduce.job.reduces":                        strconv.Itoa(reduceTasks),
			"mapreduce.job.reduce.slowstart.completedmaps": "1",
			"mapreduce.map.speculative":                    "false",
			"mapreduce.reduce.speculative":                 "false",
		},
		Args: []string{dir + "/in", job.output},
	})
	job.id = stock.AppID(t, c, job.client)
	return job
}

// writeWords writes one file for each map, with enough different words that a partition spans many packets.
func writeWords(t *testing.T, fs *hdfs.Client, dir string) map[string]int {
	t.Helper()
	require.NoError(t, fs.MkdirAll(dir, 0o755))
	random, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for i := range mapTasks {
		var text strings.Builder
		for range 40_000 {
			word := fmt.Sprintf("wört%d", random.IntN(20_000))
			counts[word]++
			text.WriteString(word + "\n")
		}
		file, err := fs.Create(path.Join(dir, strconv.Itoa(i)))
		require.NoError(t, err)
		_, err = file.Write([]byte(text.String()))
		require.NoError(t, err)
		require.Eventually(t, func() bool { return file.Close() == nil }, proc.Patience, pause, "HDFS must complete the file")
	}
	return counts
}

// check waits for the job and compares its output with the true counts.
func (job *wordCount) check(t *testing.T) {
	t.Helper()
	job.c.AwaitSuccess(t, job.id)
	job.client.Succeed(t)
	fs, got := dialHDFS(t, job.c), map[string]int{}
	for i := range reduceTasks {
		part, err := fs.ReadFile(fmt.Sprintf("%s/part-r-%05d", job.output, i))
		require.NoError(t, err)
		require.NotEmpty(t, part)
		for line := range strings.Lines(string(part)) {
			var word string
			var count int
			_, err := fmt.Sscanf(line, "%s %d", &word, &count)
			require.NoError(t, err, "line %q", line)
			require.Zero(t, got[word], "%s is counted twice", word)
			got[word] = count
		}
	}
	require.Len(t, got, len(job.want), "different words")
	for word, want := range job.want {
		require.Equal(t, want, got[word], word)
	}
}

// checkFirstTime is check for a job that must not have needed MapReduce's retries, which would hide
// a node that launches or shuffles wrongly.
func (job *wordCount) checkFirstTime(t *testing.T) {
	t.Helper()
	job.check(t)
	for _, counter := range []string{
		fmt.Sprintf("Launched map tasks=%d\n", mapTasks),
		fmt.Sprintf("Launched reduce tasks=%d\n", reduceTasks),
		fmt.Sprintf("Shuffled Maps =%d\n", mapTasks*reduceTasks),
		"Failed Shuffles=0\n",
	} {
		assert.Contains(t, job.client.Stderr(), counter)
	}
}

// amNode waits until the job's first AM has been launched, and returns its node.
func (job *wordCount) amNode(t *testing.T) *cluster.Node {
	t.Helper()
	return job.awaitNode(t, "the AM", func(n *cluster.Node) bool {
		return slices.ContainsFunc(n.Containers(job.id), func(id string) bool { return strings.HasSuffix(id, "_01_000001") })
	})
}

// workerNode waits until a task has started on a node other than the AM's, and returns that node.
func (job *wordCount) workerNode(t *testing.T) *cluster.Node {
	t.Helper()
	am := job.amNode(t)
	return job.awaitNode(t, "a task", func(n *cluster.Node) bool { return n != am && job.startedOn(n) > 0 })
}

// startedOn counts the job's containers on a node whose command has begun, and so has made its stdout.
func (job *wordCount) startedOn(n *cluster.Node) int {
	files, _ := filepath.Glob(filepath.Join(n.LogDir, job.id, "container_*", "stdout"))
	return len(files)
}

func (job *wordCount) awaitNode(t *testing.T, what string, has func(*cluster.Node) bool) (found *cluster.Node) {
	t.Helper()
	job.c.AwaitApp(t, job.id, "a node with "+what, func(cluster.App) bool {
		for _, n := range job.c.Nodes {
			if has(n) {
				found = n
			}
		}
		return found != nil
	})
	return found
}
