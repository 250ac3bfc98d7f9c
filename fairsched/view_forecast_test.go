package fairsched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/resource"
)

func TestAForecastIsWhatTheReloadThenDoes(t *testing.T) {
	r, hog, late := Crowded(t, `<queue name="c"><maxRunningApps>0</maxRunningApps></queue>`, AnyNode(9, GB(1)))
	held := r.NewApp("c", WithAM(GB(1)))
	next := Allocations(t, `<defaultFairSharePreemptionTimeout>600</defaultFairSharePreemptionTimeout>
		<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold><queue name="b"><weight>2</weight></queue>`)
	before := r.Queues()
	f := r.Forecast(next, r.settings)
	assert.Equal(t, before, r.Queues(), "a forecast changes nothing")
	assert.Equal(t, before, f.Before)
	assert.False(t, f.CutShort)
	require.Len(t, f.Losses, 7)
	after := 615 * time.Second
	assert.ElementsMatch(t, []Gain{
		{App: late, Queue: "root.b", Containers: 6, Size: resource.Of(6*1024, 6), After: after},
		{App: held, Queue: "root.c", Starts: true, Containers: 1, Size: GB(1), After: after},
	}, f.Gains)

	r.Reload(next)
	r.settle()
	assert.Equal(t, f.After, r.Queues())
	r.Pass(after - time.Second)
	require.Empty(t, r.Decided(Killed))
	r.Pass(time.Second)
	require.Len(t, r.Decided(Killed), len(f.Losses))
	for i, d := range r.Decided(Killed) {
		assert.Equal(t, Loss{Decision: d, Queue: "root.a", After: after}, f.Losses[i])
		assert.Equal(t, hog, d.App)
		r.Exited(d.Container)
	}
	r.Pass(time.Second)
	assert.Equal(t, f.Settled, r.Queues())
}

func TestAForecastTellsWhatWouldHappenAnyway(t *testing.T) {
	r, _, _ := Crowded(t, PreemptingQueues, AnyNode(9, GB(1)))
	f := r.Forecast(Allocations(t, PreemptingQueues+`<queue name="b"><weight>2</weight></queue>`), r.settings)
	anyway := 0
	for _, loss := range f.Losses {
		anyway += oneIf(loss.Anyway)
	}
	assert.Equal(t, [2]int{8, 6}, [2]int{len(f.Losses), anyway})
	assert.False(t, f.Gains[0].Anyway)
	assert.True(t, r.Forecast(r.queues.config, r.settings).Gains[0].Anyway)
}

func TestPreemptionCanBeTurnedOffAndOnWhileTheSchedulerRuns(t *testing.T) {
	r, _, _ := Crowded(t, PreemptingQueues, AnyNode(9, GB(1)))
	on, off := r.settings, r.settings
	off.Preemption = false
	assert.Empty(t, r.Forecast(r.queues.config, off).Losses)
	r.Retune(off)
	r.Pass(time.Minute)
	assert.Empty(t, r.Decided(Killed))
	assert.Empty(t, r.Reservations())

	assert.Len(t, r.Forecast(r.queues.config, on).Losses, 6)
	r.Retune(on)
	r.Pass(on.GracePeriod + time.Second)
	assert.Len(t, r.Decided(Killed), 6)
}
