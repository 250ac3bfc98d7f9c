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

func sixNodes(t *testing.T) *rig {
	r := newRig(t, roomyQueues)
	for range 6 {
		r.node(16)
	}
	return r
}

// failOn reports the failure of the grants on the nodes, or with none named of all, and
// returns how many those were.
func (r *rig) failOn(grants []Grant, nodes ...string) (failed int) {
	for _, g := range grants {
		if len(nodes) == 0 || slices.Contains(nodes, g.Node) {
			r.Finished(g.ID, Failed)
			failed++
		}
	}
	r.step()
	return failed
}

func (r *rig) isFailing(node string) bool {
	view, _ := r.Node(node)
	return view.Failing
}

// blame has two applications fail on the node.
func (r *rig) blame(node string) {
	for range appsToBlame {
		app, total := r.app("q"), anywhere(1, gb(1))
		require.Equal(r.t, 1, r.failOn(r.run(app, total, at(node, total)), node))
		r.RemoveApp(app)
	}
	r.step()
}

func TestABrokenNodeGetsItsPartOfTheAMsAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		gap      time.Duration
		mostLost int
	}{"all at once": {0, 5}, "one a second": {time.Second, 1}, "one in two minutes": {2 * time.Minute, 1}} {
		t.Run(name, func(t *testing.T) {
			r, lost := sixNodes(t), 0
			var grants []Grant
			for i := range 30 {
				if grants = append(grants, r.start(r.app("q", master(gb(1))))...); c.gap > 0 || i == 29 {
					lost, grants = lost+r.failOn(grants, "n1"), nil
					r.pass(c.gap)
				}
			}
			assert.Positive(t, lost)
			assert.LessOrEqual(t, lost, c.mostLost)
		})
	}
}

func TestAFailingNodeIsTriedEverMoreRarelyUntilItIsMended(t *testing.T) {
	r := sixNodes(t)
	r.blame("n1")
	require.True(t, r.isFailing("n1"))
	require.Equal(t, 1, r.Cluster().FailingNodes)
	app := r.app("q")
	require.Len(t, r.run(app, anywhere(200, gb(1))), 5*16, "not even on a full cluster")
	require.Equal(t, ReasonNodesFailing, r.Why(app)[0].Code)
	assert.Contains(t, r.Why(app)[0].Message, "node n1 is passed over")

	for _, rest := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		r.pass(rest - time.Second)
		require.Empty(t, r.start(app))
		r.pass(time.Second)
		trial := r.start(app)
		require.Equal(t, []string{"n1"}, nodesOf(trial))
		r.failOn(trial)
	}

	r.pass(8 * time.Minute)
	require.Len(t, r.start(app), 1)
	r.pass(time.Minute)
	assert.Len(t, r.start(app), 15, "the trial has lasted")
	assert.False(t, r.isFailing("n1"))
}

func TestASuccessOrARestartClearsANode(t *testing.T) {
	r := sixNodes(t)
	r.blame("n1")
	r.blame("n2")
	r.ForgetFailures("n1")
	r.pass(time.Minute)
	assert.False(t, r.isFailing("n1"))

	total := anywhere(1, gb(1))
	trial := r.run(r.app("q"), total, at("n2", total))
	require.Equal(t, []string{"n2"}, nodesOf(trial))
	require.True(t, r.isFailing("n2"))
	r.Finished(trial[0].ID, Succeeded)
	assert.False(t, r.isFailing("n2"))
}

func TestOneApplicationPassesOverANodeThatServesOthers(t *testing.T) {
	r := sixNodes(t)
	app := r.app("q")
	require.Equal(t, 1, r.failOn(r.run(app, anywhere(6, gb(1))), "n1"))
	assert.NotContains(t, nodesOf(r.run(app, anywhere(200, gb(1)))), "n1")
	assert.Equal(t, ReasonNodesFailing, r.Why(app)[0].Code)
	assert.False(t, r.isFailing("n1"))
	assert.Len(t, r.run(r.app("other"), anywhere(4, gb(1))), 4)
	r.pass(time.Minute)
	assert.Len(t, r.start(app), 12)
}

func TestBadJobsTakeNoNodeOut(t *testing.T) {
	for name, fail := range map[string]func(*rig){
		"jobs whose every task fails": func(r *rig) {
			first, second := r.app("q"), r.app("q")
			for range 5 {
				r.failOn(append(r.run(first, anywhere(6, gb(1))), r.run(second, anywhere(6, gb(1)))...))
			}
		},
		"a stream of AMs that fail": func(r *rig) {
			for range 30 {
				app := r.app("q", master(gb(1)))
				require.Equal(r.t, 1, r.failOn(r.start(app)))
				r.RemoveApp(app)
			}
		},
		"a burst of them": func(r *rig) {
			var grants []Grant
			for range 30 {
				grants = append(grants, r.start(r.app("q", master(gb(1))))...)
			}
			for _, node := range r.nodeIDs {
				r.failOn(grants, node)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := sixNodes(t)
			fail(r)
			assert.Zero(t, r.Cluster().FailingNodes)
			assert.Len(t, r.run(r.app("good"), anywhere(96, gb(1))), 96)
		})
	}
}

func TestAtMostAThirdOfTheNodesArePassedOver(t *testing.T) {
	r := sixNodes(t)
	for _, node := range []string{"n1", "n2", "n3"} {
		r.blame(node)
	}
	assert.Equal(t, 2, r.Cluster().FailingNodes)

	lone := newRig(t, roomyQueues)
	lone.blame(lone.node(4))
	assert.Len(t, lone.run(lone.app("q"), anywhere(4, gb(1))), 4)
}

func TestALateFailureSaysNothingOfItsNode(t *testing.T) {
	r := sixNodes(t)
	grants := append(r.run(r.app("q"), anywhere(6, gb(1))), r.run(r.app("q"), anywhere(6, gb(1)))...)
	r.pass(61 * time.Second)
	require.Equal(t, 2, r.failOn(grants, "n1"))
	assert.Equal(t, []string{"n1"}, nodesOf(r.start(r.app("q", master(gb(1))))))
}

func TestARetriedAMPrefersItsOldNodeToOneThatFails(t *testing.T) {
	r := newRig(t, roomyQueues)
	r.node(16)
	r.node(8)
	app := r.app("q", master(gb(1)))
	first := r.start(app)
	require.Equal(t, []string{"n1"}, nodesOf(first))
	other, total := r.app("q"), anywhere(1, gb(1))
	r.failOn(r.run(other, total, at("n2", total)), "n2")

	r.exit(first...)
	require.NoError(t, r.StartAttempt(AttemptID{App: app, Number: 2}, []string{"n1"}))
	r.step()
	assert.Equal(t, []string{"n1"}, nodesOf(r.start(app)))
}

func TestWhyNamesNodesThatTakeNoWork(t *testing.T) {
	r := newRig(t, "")
	r.NoteUnhealthy(NodeSpec{ID: "sick", Capacity: gb(8)})
	app := r.app("q", master(gb(2)))
	why := func() (ReasonCode, string) { return r.Why(app)[0].Code, r.Why(app)[0].Message }
	code, message := why()
	assert.Equal(t, ReasonNodesUnhealthy, code)
	assert.Equal(t, "the ApplicationMaster needs 2 GB, 1 vcore, and no node that could run it is taking work: node sick is unhealthy", message)

	r.ForgetUnhealthy("sick")
	code, _ = why()
	assert.Equal(t, ReasonNoNodes, code)

	require.NoError(t, r.AddNode(NodeSpec{ID: "old", Capacity: gb(8)}))
	r.SetDraining("old", true)
	r.node(1)
	code, message = why()
	assert.Equal(t, ReasonNodesDraining, code)
	assert.Contains(t, message, "node old is draining")
	assert.Contains(t, r.Explain(app)[0].Remedy, "draining")
}

func TestSeveralBrokenNodesOfAFullClusterArePassedOver(t *testing.T) {
	r := newRig(t, roomyQueues)
	for range 7 {
		r.node(16)
	}
	r.run(r.app("service"), anywhere(7*16, gb(1)))
	broken := []string{r.node(16), r.node(16), r.node(16)}
	first, second, failed := r.app("q"), r.app("q"), 0
	for range 600 {
		failed += r.failOn(append(r.run(first, anywhere(20, gb(1))), r.run(second, anywhere(20, gb(1)))...), broken...)
		r.pass(time.Second)
	}
	assert.Equal(t, 3, r.Cluster().FailingNodes)
	assert.LessOrEqual(t, failed, 40+3*4, "the first placements, and then a trial on each node after 1, 3 and 7 minutes")
}

func TestARecurringBadJobDoesNotHideABrokenNode(t *testing.T) {
	r, lost := sixNodes(t), 0
	for range 40 {
		bad := r.app("q", master(gb(1)))
		r.failOn(r.start(bad))
		r.RemoveApp(bad)
		good := r.app("q", master(gb(1)))
		if r.failOn(r.start(good), "n1") > 0 {
			lost++
			r.RemoveApp(good)
		}
		r.pass(20 * time.Second)
	}
	assert.LessOrEqual(t, lost, 2)
}

func TestAGangThatLacksOnlyUnhealthyNodesSaysSo(t *testing.T) {
	r := newRig(t, "")
	r.node(8)
	r.NoteUnhealthy(NodeSpec{ID: "sick", Capacity: resource.Of(8*1024, 100)})
	assert.Equal(t, ReasonNodesUnhealthy, r.Why(r.app("q", gangOf(t, "gang:w=3x4g")))[0].Code)
	assert.Equal(t, ReasonGangTooLarge, r.Why(r.app("q", gangOf(t, "gang:w=5x4g")))[0].Code)
}
