package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/internal/cli/simulate"
)

func simulated(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	args = append([]string{"simulate", "--conf", "../../examples/simulate", "--nodes", "10", "--node-size", "32g+16vcores"}, args...)
	return execute(t.Context(), args, &out, &errs), out.String(), errs.String()
}

func TestTheManualShowsWhatTheExampleSimulationGives(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	chart := filepath.Join(t.TempDir(), "day.svg")
	code, stdout, stderr := simulated(t, "--chart", chart, "../../examples/simulate/day.csv")
	require.Zero(t, code, stderr)
	assert.Empty(t, stderr)
	assert.Contains(t, read("../../docs/simulate.md"), "```\n"+stdout+"```")
	assert.Contains(t, read(chart), ">root.adhoc<")
}

func TestASimulatedJobThatCannotRunIsAFinding(t *testing.T) {
	file := filepath.Join(t.TempDir(), "jobs.csv")
	require.NoError(t, os.WriteFile(file, []byte("job,tasks,size,duration\nfine,1,1g,90s\nhuge,1,64g,1m\n"), 0o600))
	code, stdout, stderr := simulated(t, "--json", file)
	assert.Equal(t, exitFailure, code)
	assert.Contains(t, stderr, file+":3: huge fails: ")

	type job struct {
		Outcome string
		Elapsed *float64
	}
	var result struct{ Jobs []job }
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Equal(t, []job{{"finished", new(90.0)}, {"failed", nil}}, result.Jobs)

	code, _, _ = simulated(t, "--chart", file, file)
	assert.Equal(t, exitUsage, code)
}

func TestAWorkloadThatMakesNoProgressIsAFinding(t *testing.T) {
	var stderr strings.Builder
	cmd := simulateCommand()
	cmd.SetErr(&stderr)
	err := reportUnfinished(cmd, "jobs.csv", &simulate.Result{
		End: simulate.Seconds(2 * time.Hour), NoProgress: &simulate.NoProgress{Since: simulate.Seconds(10 * time.Second), Preempted: 399},
		Jobs: []simulate.JobResult{{Name: "j", Line: 2, Outcome: simulate.Stalled, Reason: "as it may"}},
	})
	assert.EqualError(t, err, "1 of 1 job did not finish")
	assert.Contains(t, stderr.String(), "the workload makes no progress: from 10s on, nothing finished and preemption killed 399 containers; stopped at 2h")
	assert.Contains(t, stderr.String(), "jobs.csv:2: j makes no progress: as it may")
}

func TestPreemptionThatIsTurnedOffOnPurposeGetsNoWarning(t *testing.T) {
	code, _, stderr := simulated(t, "--set", "yarn.scheduler.fair.preemption=false", "../../examples/simulate/day.csv")
	assert.Zero(t, code)
	assert.Empty(t, stderr)
}
