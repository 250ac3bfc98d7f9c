package nodeagent_test

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarn"
)

// filesHolding lists the files of the agent, logs aside, that hold some text.
// A record holds a launch context in base64, where it cannot be searched for, so
// a record that has one counts too.
func (n *node) filesHolding(text string) (found []string) {
	for _, top := range []string{"local", "fairisle"} {
		_ = filepath.WalkDir(filepath.Join(n.dir, top), func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type().IsRegular() {
				if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) || bytes.Contains(data, []byte(`"launch"`)) {
					found = append(found, path)
				}
			}
			return nil
		})
	}
	return found
}

func TestAnEndedApplicationLeavesNoProcessAndNoPrivateFile(t *testing.T) {
	n := startNode(t, nil)
	const secret = "private-to-the-application"
	spec := n.script(`
		(setsid env -i T=$T /bin/bash -c 'trap "" TERM HUP; cd /; echo $$ >$T/daemon; while [ -d $T ]; do sleep 0.1; done' &)
		mkdir $LOCAL_DIRS/locked; cp data $LOCAL_DIRS/locked; chmod 0 $LOCAL_DIRS/locked
		ln -s $T/data $LOCAL_DIRS/link
		echo $$ >$T/leader; await never`, file(t, "data", n.write("data", secret)))
	spec.Tokens = (&credentials.Credentials{Secrets: map[string][]byte{"key": []byte(secret)}}).Bytes()
	id := n.start(spec)
	daemon, leader := n.pid("daemon"), n.pid("leader")
	require.True(t, alive(daemon))
	require.NotEmpty(t, n.filesHolding(secret))

	n.endApp()
	n.rm.outcome(id)
	assert.False(t, alive(daemon), "it left the session and its environment, and ignores SIGTERM")
	assert.False(t, alive(leader))
	eventually(t, "the directory to go", missing(filepath.Join(n.dir, "local/usercache/alice/appcache", app.String())))
	assert.Empty(t, n.filesHolding(secret))
	assert.FileExists(t, filepath.Join(n.dir, "data"), "links are not followed")
	assert.ErrorContains(t, n.send(n.am(), n.sign(n.grant()), n.script(`true`)), "has ended")
}

func TestAContainerOverItsMemoryIsKilledAndSaysSo(t *testing.T) {
	n := startNode(t, nil)
	hog, modest := n.grant(), n.grant()
	hog.Resource, modest.Resource = memory(24), memory(64)
	within := n.startAs(modest, n.script(`await go`))
	// tail holds a line that has no end, outside the container's session.
	status := n.rm.outcome(n.startAs(hog, n.script(`export -f await; (setsid bash -c '{ head -c 40000000 /dev/zero; await never; } | tail' &); await never`)))

	assert.EqualValues(t, yarn.ExitExceededPhysicalMemory, status.GetExitStatus())
	assert.Regexp(t, `is running \d+B beyond the 'PHYSICAL' memory limit. Current usage: [\d.]+ MB of 24 MB physical memory used`, status.GetDiagnostics())
	n.write("go", "")
	assert.Zero(t, n.rm.outcome(within).GetExitStatus())
}

// The kernel's limits need a cgroup that somebody has made for the test:
// FAIRISLE_TEST_CGROUPS is where cgroups are mounted, with fairisle-test in it.
func TestTheKernelHoldsAContainerToItsSize(t *testing.T) {
	mount := os.Getenv("FAIRISLE_TEST_CGROUPS")
	if mount == "" {
		t.Skip("FAIRISLE_TEST_CGROUPS is not set")
	}
	const cgroups = nm + "linux-container-executor.cgroups."
	n := startNode(t, props{cgroups + "mount-path": mount, cgroups + "hierarchy": "/fairisle-test", cgroups + "strict-resource-usage": "true"})
	for _, ending := range []string{"exit 0", "await never"} {
		hog := n.grant()
		hog.Resource = memory(24)
		id := n.startAs(hog, n.script(`cat /proc/self/cgroup; dd if=/dev/zero of=/dev/null bs=40M count=1; `+ending))
		status := n.rm.outcome(id)

		assert.EqualValues(t, yarn.ExitExceededPhysicalMemory, status.GetExitStatus())
		assert.Regexp(t, `Peak usage: 24(\.\d)? MB of 24 MB physical memory used`, status.GetDiagnostics())
		assert.Contains(t, n.stdout(id), "/fairisle-test/"+id.String())
	}
	require.NoError(t, n.agent.Close())
	for _, pattern := range []string{"/fairisle-test/container_*", "/*/fairisle-test/container_*"} {
		left, _ := filepath.Glob(mount + pattern)
		assert.Empty(t, left)
	}
}

func TestLogsAreAggregatedReportedAndThenDeleted(t *testing.T) {
	n := startNode(t, aggregating)
	id := n.start(n.script(`echo the answer is $((6*7))`))
	n.rm.outcome(id)

	assert.Contains(t, n.aggregated(), "the answer is 42")
	eventually(t, "the local logs to go", missing(filepath.Join(n.dir, "logs", app.String())))
	status, _ := n.get("/ws/v1/fairisle/containers/" + id.String() + "/logs/stdout")
	assert.Equal(t, http.StatusNotFound, status)
}
