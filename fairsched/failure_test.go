package fairsched

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

const roomyQueues = `<queueMaxAMShareDefault>-1</queueMaxAMShareDefault>`

func SixNodes(t *testing.T) *Rig {
	r := NewRig(t, roomyQueues)
	for range 6 {
		r.NewNode(16)
	}
	return r
}

// failOn reports the failure of the grants on the nodes, or with none named of all, and
// returns how many those were.
func (r *Rig) failOn(grants []Grant, nodes ...string) (failed int) {
	for _, g := range grants {
		if len(nodes) == 0 || slices.Contains(nodes, g.Node) {
			r.Finished(g.ID, Failed)
			failed++
		}
	}
	r.Drain()
	return failed
}

func (r *Rig) isFailing(node string) bool {
	view, _ := r.Node(node)
	return view.Failing
}

// Blame has two applications fail on the node.
func (r *Rig) Blame(node string) {
	for range appsToBlame {
		app, total := r.NewApp("q"), AnyNode(1, GB(1))
		require.Equal(r.t, 1, r.failOn(r.Run(app, total, At(node, total)), node))
		r.RemoveApp(app)
	}
	r.Drain()
}

func TestABrokenNodeGetsItsPartOfTheAMsAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		gap      time.Duration
		mostLost int
	}{"all at once": {0, 5}, "one a second": {time.Second, 1}, "one in two minutes": {2 * time.Minute, 1}} {
		t.Run(name, func(t *testing.T) {
			r, lost := SixNodes(t), 0
			var grants []Grant
			for i := range 30 {
				if grants = append(grants, r.Start(r.NewApp("q", WithAM(GB(1))))...); c.gap > 0 || i == 29 {
					lost, grants = lost+r.failOn(grants, "n1"), nil
					r.Pass(c.gap)
				}
			}
			assert.Positive(t, lost)
			assert.LessOrEqual(t, lost, c.mostLost)
		})
	}
}

func TestAFailingNodeIsTriedEverMoreRarelyUntilItIsMended(t *testing.T) {
	r := SixNodes(t)
	r.Blame("n1")
	require.True(t, r.isFailing("n1"))
	require.Equal(t, 1, r.Cluster().FailingNodes)
	app := r.NewApp("q")
	require.Len(t, r.Run(app, AnyNode(200, GB(1))), 5*16, "not even on a full cluster")
	require.Equal(t, ReasonNodesFailing, r.Why(app)[0].Code)
	assert.Equal(t, NodeCount{1, "n1"}, r.Why(app)[0].Detail.Absent.Failing)

	for _, rest := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		r.Pass(rest - time.Second)
		require.Empty(t, r.Start(app))
		r.Pass(time.Second)
		trial := r.Start(app)
		require.Equal(t, []string{"n1"}, nodesOf(trial))
		r.failOn(trial)
	}

	r.Pass(8 * time.Minute)
	require.Len(t, r.Start(app), 1)
	r.Pass(time.Minute)
	assert.Len(t, r.Start(app), 15, "the trial has lasted")
	assert.False(t, r.isFailing("n1"))
}

func TestASuccessOrARestartClearsANode(t *testing.T) {
	r := SixNodes(t)
	r.Blame("n1")
	r.Blame("n2")
	r.ForgetFailures("n1")
	r.Pass(time.Minute)
	assert.False(t, r.isFailing("n1"))

	total := AnyNode(1, GB(1))
	trial := r.Run(r.NewApp("q"), total, At("n2", total))
	require.Equal(t, []string{"n2"}, nodesOf(trial))
	require.True(t, r.isFailing("n2"))
	r.Finished(trial[0].ID, Succeeded)
	assert.False(t, r.isFailing("n2"))
}

func TestOneApplicationPassesOverANodeThatServesOthers(t *testing.T) {
	r := SixNodes(t)
	app := r.NewApp("q")
	require.Equal(t, 1, r.failOn(r.Run(app, AnyNode(6, GB(1))), "n1"))
	assert.NotContains(t, nodesOf(r.Run(app, AnyNode(200, GB(1)))), "n1")
	assert.Equal(t, ReasonNodesFailing, r.Why(app)[0].Code)
	assert.False(t, r.isFailing("n1"))
	assert.Len(t, r.Run(r.NewApp("other"), AnyNode(4, GB(1))), 4)
	r.Pass(time.Minute)
	assert.Len(t, r.Start(app), 12)
}

func TestBadJobsTakeNoNodeOut(t *testing.T) {
	for name, fail := range map[string]func(*Rig){
		"jobs whose every task fails": func(r *Rig) {
			first, second := r.NewApp("q"), r.NewApp("q")
			for range 5 {
				r.failOn(append(r.Run(first, AnyNode(6, GB(1))), r.Run(second, AnyNode(6, GB(1)))...))
			}
		},
		"a stream of AMs that fail": func(r *Rig) {
			for range 30 {
				app := r.NewApp("q", WithAM(GB(1)))
				require.Equal(r.t, 1, r.failOn(r.Start(app)))
				r.RemoveApp(app)
			}
		},
		"a burst of them": func(r *Rig) {
			var grants []Grant
			for range 30 {
				grants = append(grants, r.Start(r.NewApp("q", WithAM(GB(1))))...)
			}
			for _, node := range r.nodeIDs {
				r.failOn(grants, node)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := SixNodes(t)
			fail(r)
			assert.Zero(t, r.Cluster().FailingNodes)
			assert.Len(t, r.Run(r.NewApp("good"), AnyNode(96, GB(1))), 96)
		})
	}
}

func TestAtMostAThirdOfTheNodesArePassedOver(t *testing.T) {
	r := SixNodes(t)
	for _, node := range []string{"n1", "n2", "n3"} {
		r.Blame(node)
	}
	assert.Equal(t, 2, r.Cluster().FailingNodes)

	lone := NewRig(t, roomyQueues)
	lone.Blame(lone.NewNode(4))
	assert.Len(t, lone.Run(lone.NewApp("q"), AnyNode(4, GB(1))), 4)
}

func TestALateFailureSaysNothingOfItsNode(t *testing.T) {
	r := SixNodes(t)
	grants := append(r.Run(r.NewApp("q"), AnyNode(6, GB(1))), r.Run(r.NewApp("q"), AnyNode(6, GB(1)))...)
	r.Pass(61 * time.Second)
	require.Equal(t, 2, r.failOn(grants, "n1"))
	assert.Equal(t, []string{"n1"}, nodesOf(r.Start(r.NewApp("q", WithAM(GB(1))))))
}

func TestARetriedAMPrefersItsOldNodeToOneThatFails(t *testing.T) {
	r := NewRig(t, roomyQueues)
	r.NewNode(16)
	r.NewNode(8)
	app := r.NewApp("q", WithAM(GB(1)))
	first := r.Start(app)
	require.Equal(t, []string{"n1"}, nodesOf(first))
	other, total := r.NewApp("q"), AnyNode(1, GB(1))
	r.failOn(r.Run(other, total, At("n2", total)), "n2")

	r.Exit(first...)
	require.NoError(t, r.StartAttempt(AttemptID{App: app, Number: 2}, []string{"n1"}))
	r.Drain()
	assert.Equal(t, []string{"n1"}, nodesOf(r.Start(app)))
}

func TestSeveralBrokenNodesOfAFullClusterArePassedOver(t *testing.T) {
	r := NewRig(t, roomyQueues)
	for range 7 {
		r.NewNode(16)
	}
	r.Run(r.NewApp("service"), AnyNode(7*16, GB(1)))
	broken := []string{r.NewNode(16), r.NewNode(16), r.NewNode(16)}
	first, second, failed := r.NewApp("q"), r.NewApp("q"), 0
	for range 600 {
		failed += r.failOn(append(r.Run(first, AnyNode(20, GB(1))), r.Run(second, AnyNode(20, GB(1)))...), broken...)
		r.Pass(time.Second)
	}
	assert.Equal(t, 3, r.Cluster().FailingNodes)
	assert.LessOrEqual(t, failed, 40+3*4, "the first placements, and then a trial on each node after 1, 3 and 7 minutes")
}

func TestARecurringBadJobDoesNotHideABrokenNode(t *testing.T) {
	r, lost := SixNodes(t), 0
	for range 40 {
		bad := r.NewApp("q", WithAM(GB(1)))
		r.failOn(r.Start(bad))
		r.RemoveApp(bad)
		good := r.NewApp("q", WithAM(GB(1)))
		if r.failOn(r.Start(good), "n1") > 0 {
			lost++
			r.RemoveApp(good)
		}
		r.Pass(20 * time.Second)
	}
	assert.LessOrEqual(t, lost, 2)
}

func TestAGangThatLacksOnlyUnhealthyNodesSaysSo(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(8)
	r.NoteUnhealthy(NodeSpec{ID: "sick", Capacity: resource.Of(8*1024, 100)})
	assert.Equal(t, ReasonNodesUnhealthy, r.Why(r.NewApp("q", WithGang(t, "gang:w=3x4g")))[0].Code)
	assert.Equal(t, ReasonGangTooLarge, r.Why(r.NewApp("q", WithGang(t, "gang:w=5x4g")))[0].Code)
}
