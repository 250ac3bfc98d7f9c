package fairsched

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// fullOfSmall returns 150 nodes that one application fills with 1,800 containers,
// which is enough to run a step out of gas, and a review out of its slice.
func fullOfSmall(t *testing.T) (*rig, AppID) {
	r := newRig(t, preempting, func(s *Settings) { s.SkipNodeMultiplier, s.GracePeriod = 1e6, time.Second })
	for i := range 150 {
		require.NoError(t, r.AddNode(NodeSpec{ID: fmt.Sprint("n", i), Host: fmt.Sprint("n", i), Rack: "/r", Capacity: resource.Of(12*1024, 12)}))
	}
	hog := r.app("a", master(gb(1)))
	r.start(hog)
	require.Len(t, r.run(hog, anywhere(1799, gb(1))), 1799)
	return r, hog
}

func TestAGangTooLargeForOneStepsGasIsStillPlannedWholeAndExactly(t *testing.T) {
	r, hog := fullOfSmall(t)
	gang := r.app("b", gangOf(t, "gang:w=600x1g", "gang:big=100x2g"))
	r.pass(2500 * time.Millisecond)
	require.Len(t, r.decided(Killed), 800)
	for _, d := range r.decided(Killed) {
		require.False(t, d.AM)
		r.Exited(d.Container)
	}
	r.step()
	state, _ := r.GangState(gang)
	assert.True(t, state.Complete)
	assert.EqualValues(t, 1000, r.usedGB(hog))
}

func TestAReviewThatTakesSeveralStepsReachesEveryVictim(t *testing.T) {
	r, _ := fullOfSmall(t)
	r.ask(r.app("b"), anywhere(900, gb(1)))
	r.pass(time.Second)
	require.Len(t, r.decided(Warned), 900)
	r.Reload(parse(t, ""))
	r.pass(r.settings.UpdateInterval)
	assert.Len(t, r.decided(Reprieved), 900)
	assert.Empty(t, r.Reservations())
}
