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
// which is enough to use up a step's budget, and a review out of its slice.
func fullOfSmall(t *testing.T) (*Rig, AppID) {
	r := NewRig(t, PreemptingQueues, func(s *Settings) { s.SkipNodeMultiplier, s.GracePeriod = 1e6, time.Second })
	for i := range 150 {
		require.NoError(t, r.AddNode(NodeSpec{ID: fmt.Sprint("n", i), Host: fmt.Sprint("n", i), Rack: "/r", Capacity: resource.Of(12*1024, 12)}))
	}
	hog := r.NewApp("a", WithAM(GB(1)))
	r.Start(hog)
	require.Len(t, r.Run(hog, AnyNode(1799, GB(1))), 1799)
	return r, hog
}

func TestAGangTooLargeForOneStepsBudgetIsStillPlannedWholeAndExactly(t *testing.T) {
	r, hog := fullOfSmall(t)
	gang := r.NewApp("b", WithGang(t, "gang:w=600x1g", "gang:big=100x2g"))
	r.Pass(2500 * time.Millisecond)
	require.Len(t, r.Decided(Killed), 800)
	for _, d := range r.Decided(Killed) {
		require.False(t, d.AM)
		r.Exited(d.Container)
	}
	r.Drain()
	state, _ := r.GangState(gang)
	assert.True(t, state.Complete)
	assert.EqualValues(t, 1000, r.UsedGB(hog))
}

func TestAReviewThatTakesSeveralStepsReachesEveryVictim(t *testing.T) {
	r, _ := fullOfSmall(t)
	r.Request(r.NewApp("b"), AnyNode(900, GB(1)))
	r.Pass(time.Second)
	require.Len(t, r.Decided(Warned), 900)
	r.Reload(Allocations(t, ""))
	r.Pass(r.settings.UpdateInterval)
	assert.Len(t, r.Decided(Reprieved), 900)
	assert.Empty(t, r.Reservations())
}
