package fairsched

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestAnAskIsRaisedAndRoundedButNeverClampedInSilence(t *testing.T) {
	r := NewRig(t, `<queue name="a"><maxContainerAllocation>4096 mb, 4 vcores</maxContainerAllocation></queue>`)
	r.NewNode(16)
	app := r.NewApp("a")
	assert.Equal(t, GB(2), r.Run(app, AnyNode(1, resource.Of(1408, 0)))[0].Size)

	err := r.UpdateAsks(app, []Ask{AnyNode(1, GB(1)), AnyNode(1, GB(5))})
	require.ErrorIs(t, err, ErrInvalidAsk)
	assert.ErrorContains(t, err, "5 GB is above the maximum allocation in queue root.a, which is 4 GB")
	assert.Empty(t, r.Asks(app), "a refused call changes nothing")
	assert.ErrorIs(t, r.UpdateAsks(app, []Ask{AnyNode(1, GB(-1))}), ErrInvalidAsk)
}

func TestACountIsLoweredByGrantsInFlight(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(3)
	app := r.NewApp("a")
	r.Request(app, AnyNode(4, GB(1)))
	r.Request(app, AnyNode(5, GB(1)))
	assert.Equal(t, []Ask{AnyNode(2, GB(1))}, r.Asks(app))

	r.Request(app, AnyNode(1, GB(1)))
	assert.Len(t, r.Decided(TakenBack), 2)
	assert.Len(t, r.Start(app), 1)
	assert.Empty(t, r.Asks(app))
}

func TestChangingTheSizeUnderAKeyWorksInEitherOrder(t *testing.T) {
	cancel, replacement := AnyNode(0, GB(1)), AnyNode(2, GB(2))
	replacement.Key = cancel.Key
	for _, rows := range [][]Ask{{cancel, replacement}, {replacement, cancel}} {
		r := NewRig(t, "")
		app := r.NewApp("a")
		r.Request(app, AnyNode(3, GB(1)))
		r.Request(app, rows...)
		assert.Equal(t, []Ask{replacement}, r.Asks(app))
	}
}

func TestHugeCountsDoNotOverflow(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(4)
	app := r.NewApp("a")
	assert.Len(t, r.Run(app, AnyNode(math.MaxInt, GB(2))), 2)
	assert.False(t, r.Cluster().Pending.HasNegative())
	r.Request(app, AnyNode(0, GB(2)))
	assert.Zero(t, r.Cluster().Pending)
}

func TestClientsAreToldTheLargestNodeOnceNodesHaveHadTimeToJoin(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(4)
	assert.EqualValues(t, 64*1024, r.MaxAllocation("a")[resource.Memory])
	r.Pass(10 * time.Second)
	assert.EqualValues(t, 4*1024, r.MaxAllocation("a")[resource.Memory])
}

func TestAContainerShrinksAtOnceAndGrowsWhenItsNodeHasRoom(t *testing.T) {
	r := NewRig(t, "")
	r.NewNode(4)
	app := r.NewApp("a")
	grants := r.Run(app, AnyNode(2, GB(2)))
	require.NoError(t, r.Resize(grants[0].ID, GB(3)))
	r.Drain()
	assert.Empty(t, r.Decided(Resized))

	require.NoError(t, r.Resize(grants[1].ID, GB(1)))
	r.Drain()
	resized := r.Decided(Resized)
	require.Len(t, resized, 2)
	assert.Equal(t, []resource.Vector{GB(1), GB(3)}, []resource.Vector{resized[0].Size, resized[1].Size})
	assert.ErrorIs(t, r.Resize(grants[0].ID, resource.Of(1024, 2)), ErrInvalidAsk)
}

func TestHeadroomRespectsTheShareAndEveryMaximumAbove(t *testing.T) {
	r := NewRig(t, `<queue name="p" type="parent"><maxResources>6144 mb, 50 vcores</maxResources></queue>`)
	r.NewNode(16)
	x, y := r.NewApp("p.x"), r.NewApp("p.y")
	r.Run(x, AnyNode(1, GB(1)))
	assert.Equal(t, resource.Of(2048, 49), r.Headroom(x))
	r.Run(y, AnyNode(4, GB(1)))
	assert.Equal(t, resource.Of(1024, 45), r.Headroom(x))
}
