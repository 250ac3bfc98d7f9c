package usage

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

var midnight = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func sample(n int) time.Time { return midnight.Add(time.Duration(n) * Interval) }

func queue(name string, usedMB int64, children ...*fairsched.QueueView) *fairsched.QueueView {
	return &fairsched.QueueView{
		Settings: &policy.Queue{Name: name}, Children: children,
		Usage: fairsched.Usage{Allocated: resource.Of(usedMB, usedMB/1024)},
	}
}

func TestLongerSpansHoldMeans(t *testing.T) {
	line := New(2)
	for n := range 12 {
		root := queue("root", 0)
		if n >= 9 {
			root = queue("root", 4096)
			root.Share, root.Pending = resource.Of(8192, 8), resource.Of(1024, 1)
		}
		line.Record(sample(n), root)
	}
	fine := line.Read("root", resource.VCores, Quarter, sample(11))
	require.Len(t, fine, 12)
	assert.Equal(t, []Point{{At: sample(8)}, {sample(9), 4, 8, 1}}, fine[8:10])
	assert.Equal(t, []Point{{sample(11), 1024, 2048, 256}}, line.Read("root", resource.Memory, ThreeHours, sample(11)))
	assert.Equal(t, []Point{{At: sample(11)}}, line.Read("root.idle", resource.Memory, Day, sample(11)))
}

func TestOldSamplesGiveWay(t *testing.T) {
	line := New(2)
	for n := range 500 {
		line.Record(sample(n), queue("root", int64(n)))
	}
	points := line.Read("root", resource.Memory, Quarter, sample(499))
	require.Len(t, points, slots)
	assert.Equal(t, Point{At: sample(320), Used: 320}, points[0])
	assert.Equal(t, Point{At: sample(499), Used: 499}, points[slots-1])

	line.Record(sample(1000), queue("root", 7))
	assert.Equal(t, []Point{{At: sample(1000), Used: 7}}, line.Read("root", resource.Memory, Quarter, sample(1000)), "after a long pause")
}

func TestTheLongestIdleQueueMakesRoomAndWhatWasLostIsNotShownAsZero(t *testing.T) {
	line := New(2)
	leaves := make([]*fairsched.QueueView, MaxQueues)
	for i := range leaves {
		leaves[i] = queue(fmt.Sprint("root.", i), 1024)
	}
	last := leaves[MaxQueues-1].Settings.Name
	line.Record(sample(0), queue("root", 1, leaves...))
	assert.Empty(t, line.Read(last, resource.Memory, Quarter, sample(0)), "it found no room")

	line.Record(sample(1), queue("root", 1, leaves[1:MaxQueues-1]...))
	line.Record(sample(2), queue("root", 1, leaves[2:]...))
	assert.Len(t, line.queues, MaxQueues)
	assert.NotContains(t, line.queues, "root.0")
	assert.Equal(t, []Point{{At: sample(1)}, {At: sample(2), Used: 1024}}, line.Read(last, resource.Memory, Quarter, sample(2)))
	assert.Len(t, line.Read("root.1", resource.Memory, Quarter, sample(2)), 3)
}
