package outcomes

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// These tests check the benchmark's own parts, on Fairisle. None depends on how long anything takes.

func oneNode(t *testing.T, jobs ...job) (*testbed, *play.Node) {
	t.Parallel()
	bed := newTestbed(t, &workload{nodes: 1, nodeSize: nodeOf(16), jobs: jobs, bound: proc.Patience}, fairisle())
	for _, node := range bed.nodes {
		return bed, node
	}
	return bed, nil
}

// endless runs until a test ends its container.
func endless() stage { return stage{size: gb(1), tasks: []task{{duration: time.Hour}}} }

func TestAJobsStagesAreMeasured(t *testing.T) {
	here, elsewhere := task{replicas: []string{hostOf(0)}}, task{replicas: []string{hostOf(1)}}
	bed, _ := oneNode(t, jobIn("a", 0, 1,
		stage{size: gb(1), tasks: []task{elsewhere, here, here, here}}, large(stage{size: gb(8), tasks: make([]task, 2)})))
	o := bed.play(t.Context())
	assert.Equal(t, 1, o.count(succeeded))
	assert.Len(t, o.total().largeWaits, 2)
	assert.Contains(t, o.cells(), " | 0.0% | 75.0% | 0 of 1")
}

func TestTheNextAttemptCarriesOnAfterAKilledAM(t *testing.T) {
	bed, node := oneNode(t, jobIn("a", 0, 1, stage{size: gb(1), tasks: []task{{replicas: []string{hostOf(0)}}}}, endless()))
	played := make(chan outcome, 1)
	go func() { played <- bed.play(t.Context()) }()
	await := func(attempt int32, number int64) (found yarnid.Container) {
		bed.Await("a container of the job", func() bool {
			return slices.ContainsFunc(node.Running(), func(id yarnid.Container) bool {
				found = id
				const afterWarmUp = 2
				return id.Attempt.App.Seq == afterWarmUp && id.Attempt.Number == attempt && id.ID%(1<<yarnid.EpochShift) == number
			})
		})
		return found
	}
	await(1, 3) // The second stage's task.
	node.Exit(await(1, 1), 1)
	node.Exit(await(2, 2), 0)

	o := <-played
	assert.Equal(t, 1, o.count(succeeded))
	assert.Equal(t, 1, o.total().maps, "the first stage runs once")
	assert.Positive(t, o.total().workLost)
	assert.Less(t, o.total().workLost, o.total().work)
}

func TestAJobFailsWithItsOnlyAttemptOnABrokenNode(t *testing.T) {
	j := jobIn("a", 0, 1, endless())
	j.attempts = 1
	bed, node := oneNode(t, j)
	node.Break()
	assert.Contains(t, bed.play(t.Context()).cells(), " | 1 of 1")
}

func TestAWorkloadThatOutlastsItsBoundIsReportedAsSuch(t *testing.T) {
	bed, _ := oneNode(t, jobIn("a", 0, 1, endless()))
	bed.workload.bound = time.Second
	assert.Contains(t, bed.play(t.Context()).cells(), "not in 1: 1 of 1 left | ≥ ")
}

func TestEachWorkloadsFilesAndSizesAreAccepted(t *testing.T) {
	assert.Equal(t, workloads(1), workloads(1))
	assert.NotEqual(t, workloads(1), workloads(2))
	for _, w := range workloads(1) {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			last := w.jobs[len(w.jobs)-1]
			last.submit, last.stages = 0, []stage{{size: last.stages[0].size, tasks: make([]task, 1)}}
			w.jobs, w.broken, w.bound = []job{last}, 0, proc.Patience
			o := newTestbed(t, &w, fairisle()).play(t.Context())
			require.NoError(t, o.total().err)
			assert.Equal(t, 1, o.count(succeeded))
		})
	}
}
