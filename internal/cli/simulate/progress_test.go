package simulate

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// playWithKills stands in for a scheduler that goes in circles: whenever the node of
// 4 GB is full, it shrinks to 3 GB, and so kills its youngest container a minute later.
func playWithKills(t *testing.T, jobs string) *Result {
	setup, err := Load(request(t, 4, "", jobs))
	require.NoError(t, err)
	const node = "node1:1"
	full, shrunken := resource.Of(4*gb, 4), resource.Of(3*gb, 4)
	wasFull := false
	result, err := setup.run(t.Context(), func(s *fairsched.Scheduler) {
		view, _ := s.Node(node)
		isFull := view.Running[resource.Memory] == 4*gb
		switch {
		case isFull && wasFull && view.Capacity == full: // By the second step, the grant has been collected.
			require.NoError(t, s.ResizeNode(node, shrunken, time.Minute))
		case !isFull && view.Capacity == shrunken:
			require.NoError(t, s.ResizeNode(node, full, time.Minute))
		}
		wasFull = isFull
	})
	require.NoError(t, err)
	return result
}

// doomed has a task that fills the node beside its AM, and never gets its hour.
const doomed = columns + "doomed,0,a,1g,1,3g,1h\n"

func TestAWorkloadThatMakesNoProgressEndsWithAFinding(t *testing.T) {
	r := playWithKills(t, doomed+"wide,10m,b,none,1,6g,1m")
	require.NotNil(t, r.NoProgress)
	assert.Equal(t, Seconds(10*time.Minute), r.NoProgress.Since)
	assert.Positive(t, r.NoProgress.Preempted)
	assert.Equal(t, []Outcome{Stalled, Stalled}, []Outcome{r.Jobs[0].Outcome, r.Jobs[1].Outcome})
	assert.Contains(t, r.Jobs[0].Reason, "to preemption, and finished no task")
	assert.Contains(t, r.Jobs[1].Reason, "node")
}

func TestWhatCanStillFinishIsPlayedOutBesideAJobThatCannot(t *testing.T) {
	// Each takes several times as long as the finding otherwise would.
	for name, jobs := range map[string]string{
		"a long task":       columns + "other,0,b,none,1,1g,12h\ndoomed,1s,a,1g,1,2g,24h",
		"a late submission": columns + "other,12h,b,none,1,1g,1s\ndoomed,0,a,1g,1,3g,1h",
		"a stream job":      `{"job.id": "other", "am.type": "stream", "job.end.ms": 43200000, "job.tasks": [{"container.memory-mb": 3072, "duration.ms": 3600000}]}`,
	} {
		r := playWithKills(t, jobs)
		assert.Greater(t, r.Queues[0].Preempted, 3*baseRounds, name)
		other := slices.IndexFunc(r.Jobs, func(j JobResult) bool { return j.Name == "other" })
		assert.Equal(t, Finished, r.Jobs[other].Outcome, name)
	}
}
