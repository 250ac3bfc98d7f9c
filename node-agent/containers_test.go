package nodeagent_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func TestAContainerRunsWithItsResourcesAndHadoopsEnvironment(t *testing.T) {
	n := startNode(t, props{nm + "aux-services": "mapreduce_shuffle"})
	id := n.start(n.script(`cat conf/greeting; echo $CONTAINER_ID $USER $NM_HOST:$NM_PORT
		echo $PWD; echo $LOCAL_DIRS; echo $LOG_DIRS; head -c4 $HADOOP_TOKEN_FILE_LOCATION; echo " ${#NM_AUX_SERVICE_mapreduce_shuffle}"; ls -d tmp`,
		file(t, "conf/greeting", n.write("a file%20name", "hello\n"))))

	status := n.rm.outcome(id)
	require.Zero(t, status.GetExitStatus(), status.GetDiagnostics())
	appDir := filepath.Join(n.dir, "local/usercache/alice/appcache", app.String())
	assert.Equal(t, fmt.Sprintf("hello\n%s alice %s\n%s/%[1]s\n%[3]s\n%s/logs/%s/%[1]s\nHDTS 8\ntmp\n", id, n.agent.NodeID(), appDir, n.dir, app), n.stdout(id))
	eventually(t, "the working directory to go", missing(filepath.Join(appDir, id.String())))
}

func TestAFailureCarriesItsExitCodeAndTheEndOfStderr(t *testing.T) {
	n := startNode(t, nil)
	status := n.rm.outcome(n.start(n.script(`echo first-line >&2; seq 3000 >&2; echo out of cheese >&2; exit 7`)))

	assert.EqualValues(t, 7, status.GetExitStatus())
	assert.Contains(t, status.GetDiagnostics(), "Container exited with a non-zero exit code 7.")
	assert.Contains(t, status.GetDiagnostics(), "3000\nout of cheese")
	assert.NotContains(t, status.GetDiagnostics(), "first-line")
}

func TestAnEndIsReportedWithoutWaitingForTheNextHeartbeat(t *testing.T) {
	n := newNode(t, nil)
	n.rm.with(func(s *rmState) { s.interval = time.Hour })
	n.startAgent()
	id := n.run(`await go; kill -9 $$`)
	n.rm.await("the first heartbeat", func(s *rmState) bool { return s.beats > 0 })
	n.write("go", "")

	assert.EqualValues(t, 137, n.rm.outcome(id).GetExitStatus())
}

func TestAStoppedContainerSaysWhoStoppedIt(t *testing.T) {
	n := startNode(t, nil)
	byAM, byRM, byAppEnd := n.run(`await never`), n.run(`await never`), n.run(`await never`)

	require.NoError(t, n.stop(n.am(), byAM))
	assert.EqualValues(t, yarn.ExitKilledByAM, n.rm.outcome(byAM).GetExitStatus())
	assert.Equal(t, "Container killed by the ApplicationMaster.\nContainer killed on request. Exit code is 143", n.rm.outcome(byAM).GetDiagnostics())
	n.rm.order(&yarnpb.NodeHeartbeatResponse{ContainersToCleanup: ids(byRM)})
	assert.EqualValues(t, yarn.ExitKilledByResourceManager, n.rm.outcome(byRM).GetExitStatus())
	n.endApp()
	assert.EqualValues(t, yarn.ExitKilledAfterAppCompletion, n.rm.outcome(byAppEnd).GetExitStatus())
}

func TestSignalsComeFromTheAMOrTheResourceManager(t *testing.T) {
	n := startNode(t, nil)
	id := n.start(n.script(`trap 'echo dump' QUIT; echo $$ >$T/ready; await never`))
	n.pid("ready")
	signal := func(command yarnpb.SignalContainerCommand) *yarnpb.SignalContainerRequest {
		return &yarnpb.SignalContainerRequest{ContainerId: yarnconv.ContainerPB(id), Command: &command}
	}

	_, err := n.am().SignalToContainer(t.Context(), signal(yarnpb.SignalContainerCommand_OUTPUT_THREAD_DUMP))
	require.NoError(t, err)
	eventually(t, "the dump", func() bool { return n.stdout(id) == "dump\n" })
	n.rm.order(&yarnpb.NodeHeartbeatResponse{ContainersToSignal: []*yarnpb.SignalContainerRequest{signal(yarnpb.SignalContainerCommand_FORCEFUL_SHUTDOWN)}})
	assert.EqualValues(t, 137, n.rm.outcome(id).GetExitStatus())
}

func TestAFailedCommandIsRetriedAsItsContextAsks(t *testing.T) {
	n := startNode(t, props{nm + "container-retry-minimum-interval-ms": "1"})
	retrying := func(name string, code int32) int32 {
		spec := n.script(`echo x >>$T/` + name + `; exit $(wc -l <$T/` + name + `)`)
		spec.ContainerRetryContext = &yarnpb.ContainerRetryContext{
			RetryPolicy: yarnpb.ContainerRetryPolicy_RETRY_ON_SPECIFIC_ERROR_CODES.Enum(), ErrorCodes: []int32{1, code, 3}, MaxRetries: new(int32(2)),
		}
		return n.rm.outcome(n.start(spec)).GetExitStatus()
	}

	assert.EqualValues(t, 3, retrying("used-up", 2), "two retries")
	assert.EqualValues(t, 2, retrying("other-code", 9), "2 is not retried")
}

func TestAResourceThatChangedFailsTheContainerBeforeLaunch(t *testing.T) {
	n := startNode(t, nil)
	stale := file(t, "data", n.write("data", "x"))
	*stale.Value.Timestamp--

	status := n.rm.outcome(n.start(n.script(`true`, stale)))
	assert.EqualValues(t, yarn.ExitInvalid, status.GetExitStatus())
	assert.Contains(t, status.GetDiagnostics(), `localising "data" from file://`+n.dir+"/data: it changed on its file system")
}
