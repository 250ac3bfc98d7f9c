package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestContainersSpreadOverTheEmptiestNodes(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(4)
	r.NewNode(6)
	assert.Equal(t, []string{"n2", "n2", "n1", "n2", "n1"}, nodesOf(r.Run(r.NewApp("a"), AnyNode(5, GB(1)))))
}

func TestPackingFillsOneNodeFirst(t *testing.T) {
	r := NewRig(t, "", func(s *Settings) { s.Pack = true })
	r.NewNode(2)
	r.NewNode(6)
	assert.Equal(t, []string{"n1", "n1", "n2"}, nodesOf(r.Run(r.NewApp("a"), AnyNode(3, GB(1)))))
}

func TestRoomIsDealtByWeight(t *testing.T) {
	r := NewRig(t, `<queue name="a"><weight>3</weight></queue>`)
	a, b := r.NewApp("a"), r.NewApp("b")
	r.Request(a, AnyNode(100, GB(1)))
	r.Request(b, AnyNode(100, GB(1)))
	r.NewNode(16)
	assert.Equal(t, []int64{12, 4}, []int64{r.UsedGB(a), r.UsedGB(b)})
}

func TestDRFEqualisesDominantShares(t *testing.T) {
	r := NewRig(t, `<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>`)
	a, b := r.NewApp("a"), r.NewApp("b")
	r.Request(a, AnyNode(100, resource.Of(4096, 1)))
	r.Request(b, AnyNode(100, resource.Of(1024, 3)))
	r.NewNode(18, func(n *NodeSpec) { n.Capacity[resource.VCores] = 9 })
	assert.Len(t, r.Start(a), 3)
	assert.Len(t, r.Start(b), 2)
}

func TestFIFOAndPriorityOrderAQueue(t *testing.T) {
	r := NewRig(t, `<queue name="q"><schedulingPolicy>fifo</schedulingPolicy></queue>`)
	first, second, third := r.NewApp("q"), r.NewApp("q"), r.NewApp("q")
	for _, app := range []AppID{third, second, first} {
		r.Request(app, AnyNode(3, GB(1)))
	}
	require.NoError(t, r.SetPriority(third, 5))
	r.NewNode(7)
	assert.Equal(t, []int64{3, 1, 3}, []int64{r.UsedGB(first), r.UsedGB(second), r.UsedGB(third)})
	view, _ := r.App(third)
	assert.EqualValues(t, 7*1024, view.Share[resource.Memory], "the senior application has the whole share")
}

func TestSizeBasedWeightFavoursTheLargerDemand(t *testing.T) {
	r := NewRig(t, "", func(s *Settings) { s.SizeBasedWeight = true })
	small, large := r.NewApp("q"), r.NewApp("q")
	r.Request(small, AnyNode(32, GB(1)))
	r.Request(large, AnyNode(32768, GB(1)))
	r.NewNode(40)
	assert.Equal(t, []int64{15, 25}, []int64{r.UsedGB(small), r.UsedGB(large)}, "log2 of the demands is 15 and 25")
}

func TestAStepIsBoundedAndTheRestFollows(t *testing.T) {
	r := NewRig(t, "", func(s *Settings) { s.StepLimit = 3 })
	r.NewNode(8)
	app := r.NewApp("a")
	require.NoError(t, r.UpdateAsks(app, []Ask{AnyNode(5, GB(1))}))
	assert.Len(t, r.Step(), 3)
	wake, _ := r.NextWake()
	assert.Equal(t, r.now, wake)
	assert.Len(t, r.Step(), 2)
}

func TestASilentNodeGetsNothingUntilItIsHeard(t *testing.T) {
	r := NewRig(t, "")
	n := r.NewNode(8)
	app := r.NewApp("a")
	r.Advance(r.now.Add(2001 * time.Millisecond))
	assert.Empty(t, r.Run(app, AnyNode(1, GB(1))))
	r.Heartbeat(n)
	r.Drain()
	assert.Len(t, r.Start(app), 1)
}

func TestLocalityWidensFromHostToRackToAnywhere(t *testing.T) {
	r := NewRig(t, "", func(s *Settings) { s.NodeLocalityDelay, s.RackLocalityDelay = time.Second, time.Second })
	r.NewNode(1)
	r.NewNode(1)
	r.NewNode(8, func(n *NodeSpec) { n.Rack = "/r2" })
	app, total := r.NewApp("a"), AnyNode(3, GB(1))
	assert.Equal(t, []string{"n1"}, nodesOf(r.Run(app, total, At("n1", total), At("/r1", total))))
	r.Pass(900 * time.Millisecond)
	assert.Empty(t, r.Start(app))
	r.Pass(100 * time.Millisecond)
	assert.Equal(t, []string{"n2"}, nodesOf(r.Start(app)))
	r.Pass(time.Second)
	assert.Equal(t, []string{"n3"}, nodesOf(r.Start(app)))
}

func TestStrictLocalityWaitsForItsHost(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(1)
	r.NewNode(8)
	app, total := r.NewApp("a"), AnyNode(2, GB(1))
	total.Strict = true
	first := r.Run(app, total, At("/r1", total), At("n1", AnyNode(2, GB(1))))
	assert.Equal(t, []string{"n1"}, nodesOf(first))
	r.Exit(first...)
	assert.Equal(t, []string{"n1"}, nodesOf(r.Start(app)))
}

func TestABlacklistCoversHostsAndRacksUntilLifted(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(8)
	r.NewNode(8, func(n *NodeSpec) { n.Rack = "/r2" })
	app := r.NewApp("a")
	require.NoError(t, r.UpdateBlacklist(app, []string{"n1", "/r2"}, nil))
	assert.Empty(t, r.Run(app, AnyNode(1, GB(1))))
	assert.Zero(t, r.Headroom(app))
	require.NoError(t, r.UpdateBlacklist(app, nil, []string{"/r2"}))
	r.Drain()
	assert.Equal(t, []string{"n2"}, nodesOf(r.Start(app)))
	assert.ErrorIs(t, r.UpdateBlacklist(app, []string{Anywhere}, nil), ErrInvalidAsk)
}

func TestARetriedAMAvoidsItsOldNodeUnlessNoOtherFits(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(16)
	r.NewNode(2)
	app := r.NewApp("a", WithAM(GB(1)))
	var nodes []string
	for attempt := int32(2); attempt <= 4; attempt++ {
		grants := r.Start(app)
		nodes = append(nodes, nodesOf(grants)...)
		r.Exit(grants...)
		require.NoError(t, r.StartAttempt(AttemptID{App: app, Number: attempt}, nodes))
		r.Drain()
	}
	assert.Equal(t, []string{"n1", "n2", "n1"}, nodes)
}

func TestLabelsAreExclusivePartitionsWithTheirOwnShares(t *testing.T) {
	r := NewRig(t, `<queue name="plain"><accessibleNodeLabels>other</accessibleNodeLabels></queue>`)
	r.NewNode(8)
	a, b := r.NewApp("a", func(s *AppSpec) { s.Label = "gpu" }), r.NewApp("b")
	labelled := AnyNode(9, GB(1))
	labelled.Label = "gpu"
	r.Request(a, AnyNode(9, GB(1)))
	r.Request(b, labelled)
	assert.Empty(t, r.Decided(Granted), "neither may use the unlabelled node")
	r.NewNode(4, func(n *NodeSpec) { n.Label = "gpu" })
	assert.Equal(t, []string{"n2", "n2"}, nodesOf(r.Start(a)))
	assert.Equal(t, []string{"n2", "n2"}, nodesOf(r.Start(b)))
	assert.ErrorContains(t, r.UpdateAsks(r.NewApp("plain"), []Ask{labelled}), `may not use the node label "gpu"`)
}

func TestMoreShapesThanSlotsChangeNoDecision(t *testing.T) {
	r := NewRig(t, "", func(s *Settings) { s.Increment, s.ReservableNodes = resource.Of(1, 1), 0 })
	app := r.NewApp("a")
	var rows []Ask
	for i := range 2 * shapeSlots {
		rows = append(rows, Ask{Key: AskKey{RequestID: int64(i)}, Location: Anywhere, Count: 1, Size: resource.Of(int64(1024+2*shapeSlots-1-i), 1)})
	}
	r.Request(app, rows...)
	r.NewNode(1)
	grants := r.Start(app)
	require.Len(t, grants, 1)
	assert.Equal(t, GB(1), grants[0].Size)
}
