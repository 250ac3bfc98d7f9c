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
	r := newRig(t, `<queue name="a"><maxContainerAllocation>4096 mb, 4 vcores</maxContainerAllocation></queue>`)
	r.node(16)
	app := r.app("a")
	assert.Equal(t, gb(2), r.run(app, anywhere(1, resource.Of(1408, 0)))[0].Size)

	err := r.UpdateAsks(app, []Ask{anywhere(1, gb(1)), anywhere(1, gb(5))})
	require.ErrorIs(t, err, ErrInvalidAsk)
	assert.ErrorContains(t, err, "5 GB is above the maximum allocation in queue root.a, which is 4 GB")
	assert.Empty(t, r.Asks(app), "a refused call changes nothing")
	assert.ErrorIs(t, r.UpdateAsks(app, []Ask{anywhere(1, gb(-1))}), ErrInvalidAsk)
}

func TestACountIsLoweredByGrantsInFlight(t *testing.T) {
	r := newRig(t, "")
	r.node(3)
	app := r.app("a")
	r.ask(app, anywhere(4, gb(1)))
	r.ask(app, anywhere(5, gb(1)))
	assert.Equal(t, []Ask{anywhere(2, gb(1))}, r.Asks(app))

	r.ask(app, anywhere(1, gb(1)))
	assert.Len(t, r.decided(TakenBack), 2)
	assert.Len(t, r.start(app), 1)
	assert.Empty(t, r.Asks(app))
}

func TestChangingTheSizeUnderAKeyWorksInEitherOrder(t *testing.T) {
	cancel, replacement := anywhere(0, gb(1)), anywhere(2, gb(2))
	replacement.Key = cancel.Key
	for _, rows := range [][]Ask{{cancel, replacement}, {replacement, cancel}} {
		r := newRig(t, "")
		app := r.app("a")
		r.ask(app, anywhere(3, gb(1)))
		r.ask(app, rows...)
		assert.Equal(t, []Ask{replacement}, r.Asks(app))
	}
}

func TestHugeCountsDoNotOverflow(t *testing.T) {
	r := newRig(t, "")
	r.node(4)
	app := r.app("a")
	assert.Len(t, r.run(app, anywhere(math.MaxInt, gb(2))), 2)
	assert.False(t, r.Cluster().Pending.HasNegative())
	r.ask(app, anywhere(0, gb(2)))
	assert.Zero(t, r.Cluster().Pending)
}

func TestClientsAreToldTheLargestNodeOnceNodesHaveHadTimeToJoin(t *testing.T) {
	r := newRig(t, "")
	r.node(4)
	assert.EqualValues(t, 64*1024, r.MaxAllocation("a")[resource.Memory])
	r.pass(10 * time.Second)
	assert.EqualValues(t, 4*1024, r.MaxAllocation("a")[resource.Memory])
}

func TestAContainerShrinksAtOnceAndGrowsWhenItsNodeHasRoom(t *testing.T) {
	r := newRig(t, "")
	r.node(4)
	app := r.app("a")
	grants := r.run(app, anywhere(2, gb(2)))
	require.NoError(t, r.Resize(grants[0].ID, gb(3)))
	r.step()
	assert.Empty(t, r.decided(Resized))

	require.NoError(t, r.Resize(grants[1].ID, gb(1)))
	r.step()
	resized := r.decided(Resized)
	require.Len(t, resized, 2)
	assert.Equal(t, []resource.Vector{gb(1), gb(3)}, []resource.Vector{resized[0].Size, resized[1].Size})
	assert.ErrorIs(t, r.Resize(grants[0].ID, resource.Of(1024, 2)), ErrInvalidAsk)
}

func TestHeadroomRespectsTheShareAndEveryMaximumAbove(t *testing.T) {
	r := newRig(t, `<queue name="p" type="parent"><maxResources>6144 mb, 50 vcores</maxResources></queue>`)
	r.node(16)
	x, y := r.app("p.x"), r.app("p.y")
	r.run(x, anywhere(1, gb(1)))
	assert.Equal(t, resource.Of(2048, 49), r.Headroom(x))
	r.run(y, anywhere(4, gb(1)))
	assert.Equal(t, resource.Of(1024, 45), r.Headroom(x))
}
