package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestContainersSpreadOverTheEmptiestNodes(t *testing.T) {
	r := newRig(t, "")
	r.node(4)
	r.node(6)
	assert.Equal(t, []string{"n2", "n2", "n1", "n2", "n1"}, nodesOf(r.run(r.app("a"), anywhere(5, gb(1)))))
}

func TestPackingFillsOneNodeFirst(t *testing.T) {
	r := newRig(t, "", func(s *Settings) { s.Pack = true })
	r.node(2)
	r.node(6)
	assert.Equal(t, []string{"n1", "n1", "n2"}, nodesOf(r.run(r.app("a"), anywhere(3, gb(1)))))
}

func TestRoomIsDealtByWeight(t *testing.T) {
	r := newRig(t, `<queue name="a"><weight>3</weight></queue>`)
	a, b := r.app("a"), r.app("b")
	r.ask(a, anywhere(100, gb(1)))
	r.ask(b, anywhere(100, gb(1)))
	r.node(16)
	assert.Equal(t, []int64{12, 4}, []int64{r.usedGB(a), r.usedGB(b)})
}

func TestDRFEqualisesDominantShares(t *testing.T) {
	r := newRig(t, `<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>`)
	a, b := r.app("a"), r.app("b")
	r.ask(a, anywhere(100, resource.Of(4096, 1)))
	r.ask(b, anywhere(100, resource.Of(1024, 3)))
	r.node(18, func(n *NodeSpec) { n.Capacity[resource.VCores] = 9 })
	assert.Len(t, r.start(a), 3)
	assert.Len(t, r.start(b), 2)
}

func TestFIFOAndPriorityOrderAQueue(t *testing.T) {
	r := newRig(t, `<queue name="q"><schedulingPolicy>fifo</schedulingPolicy></queue>`)
	first, second, third := r.app("q"), r.app("q"), r.app("q")
	for _, app := range []AppID{third, second, first} {
		r.ask(app, anywhere(3, gb(1)))
	}
	require.NoError(t, r.SetPriority(third, 5))
	r.node(7)
	assert.Equal(t, []int64{3, 1, 3}, []int64{r.usedGB(first), r.usedGB(second), r.usedGB(third)})
	view, _ := r.App(third)
	assert.EqualValues(t, 7*1024, view.Share[resource.Memory], "the senior application has the whole share")
}

func TestSizeBasedWeightFavoursTheLargerDemand(t *testing.T) {
	r := newRig(t, "", func(s *Settings) { s.SizeBasedWeight = true })
	small, large := r.app("q"), r.app("q")
	r.ask(small, anywhere(32, gb(1)))
	r.ask(large, anywhere(32768, gb(1)))
	r.node(40)
	assert.Equal(t, []int64{15, 25}, []int64{r.usedGB(small), r.usedGB(large)}, "log2 of the demands is 15 and 25")
}

func TestAStepIsBoundedAndTheRestFollows(t *testing.T) {
	r := newRig(t, "", func(s *Settings) { s.StepLimit = 3 })
	r.node(8)
	app := r.app("a")
	require.NoError(t, r.UpdateAsks(app, []Ask{anywhere(5, gb(1))}))
	assert.Len(t, r.Step(), 3)
	wake, _ := r.NextWake()
	assert.Equal(t, r.now, wake)
	assert.Len(t, r.Step(), 2)
}

func TestASilentNodeGetsNothingUntilItIsHeard(t *testing.T) {
	r := newRig(t, "")
	n := r.node(8)
	app := r.app("a")
	r.Advance(r.now.Add(2001 * time.Millisecond))
	assert.Empty(t, r.run(app, anywhere(1, gb(1))))
	r.Heartbeat(n)
	r.step()
	assert.Len(t, r.start(app), 1)
}

func TestLocalityWidensFromHostToRackToAnywhere(t *testing.T) {
	r := newRig(t, "", func(s *Settings) { s.NodeLocalityDelay, s.RackLocalityDelay = time.Second, time.Second })
	r.node(1)
	r.node(1)
	r.node(8, func(n *NodeSpec) { n.Rack = "/r2" })
	app, total := r.app("a"), anywhere(3, gb(1))
	assert.Equal(t, []string{"n1"}, nodesOf(r.run(app, total, at("n1", total), at("/r1", total))))
	r.pass(900 * time.Millisecond)
	assert.Empty(t, r.start(app))
	r.pass(100 * time.Millisecond)
	assert.Equal(t, []string{"n2"}, nodesOf(r.start(app)))
	r.pass(time.Second)
	assert.Equal(t, []string{"n3"}, nodesOf(r.start(app)))
}

func TestStrictLocalityWaitsForItsHost(t *testing.T) {
	r := newRig(t, "")
	r.node(1)
	r.node(8)
	app, total := r.app("a"), anywhere(2, gb(1))
	total.Strict = true
	first := r.run(app, total, at("/r1", total), at("n1", anywhere(2, gb(1))))
	assert.Equal(t, []string{"n1"}, nodesOf(first))
	r.exit(first...)
	assert.Equal(t, []string{"n1"}, nodesOf(r.start(app)))
}

func TestABlacklistCoversHostsAndRacksUntilLifted(t *testing.T) {
	r := newRig(t, "")
	r.node(8)
	r.node(8, func(n *NodeSpec) { n.Rack = "/r2" })
	app := r.app("a")
	require.NoError(t, r.UpdateBlacklist(app, []string{"n1", "/r2"}, nil))
	assert.Empty(t, r.run(app, anywhere(1, gb(1))))
	assert.Zero(t, r.Headroom(app))
	require.NoError(t, r.UpdateBlacklist(app, nil, []string{"/r2"}))
	r.step()
	assert.Equal(t, []string{"n2"}, nodesOf(r.start(app)))
	assert.ErrorIs(t, r.UpdateBlacklist(app, []string{Anywhere}, nil), ErrInvalidAsk)
}

func TestARetriedMasterAvoidsItsOldNodeUnlessNoOtherFits(t *testing.T) {
	r := newRig(t, "")
	r.node(16)
	r.node(2)
	app := r.app("a", master(gb(1)))
	var nodes []string
	for attempt := int32(2); attempt <= 4; attempt++ {
		grants := r.start(app)
		nodes = append(nodes, nodesOf(grants)...)
		r.exit(grants...)
		require.NoError(t, r.StartAttempt(AttemptID{App: app, Number: attempt}, nodes))
		r.step()
	}
	assert.Equal(t, []string{"n1", "n2", "n1"}, nodes)
}

func TestLabelsAreExclusivePartitionsWithTheirOwnShares(t *testing.T) {
	r := newRig(t, `<queue name="plain"><accessibleNodeLabels>other</accessibleNodeLabels></queue>`)
	r.node(8)
	a, b := r.app("a", func(s *AppSpec) { s.Label = "gpu" }), r.app("b")
	labelled := anywhere(9, gb(1))
	labelled.Label = "gpu"
	r.ask(a, anywhere(9, gb(1)))
	r.ask(b, labelled)
	assert.Empty(t, r.decided(Granted), "neither may use the unlabelled node")
	r.node(4, func(n *NodeSpec) { n.Label = "gpu" })
	assert.Equal(t, []string{"n2", "n2"}, nodesOf(r.start(a)))
	assert.Equal(t, []string{"n2", "n2"}, nodesOf(r.start(b)))
	assert.ErrorContains(t, r.UpdateAsks(r.app("plain"), []Ask{labelled}), `may not use the node label "gpu"`)
}

func TestMoreShapesThanSlotsChangeNoDecision(t *testing.T) {
	r := newRig(t, "", func(s *Settings) { s.Increment, s.ReservableNodes = resource.Of(1, 1), 0 })
	app := r.app("a")
	var rows []Ask
	for i := range 2 * shapeSlots {
		rows = append(rows, Ask{Key: AskKey{RequestID: int64(i)}, Location: Anywhere, Count: 1, Size: resource.Of(int64(1024+2*shapeSlots-1-i), 1)})
	}
	r.ask(app, rows...)
	r.node(1)
	grants := r.start(app)
	require.Len(t, grants, 1)
	assert.Equal(t, gb(1), grants[0].Size)
}
