package clientrpc

import (
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// capacityInfo gives capacities as fractions, and of the unlabelled nodes where it names no
// partition [CSQueueInfoProvider].
func (w *queueWriter) capacityInfo(q *view.CapacityQueue, depth int) *yarnpb.QueueInfo {
	plain := q.Unlabelled()
	info := &yarnpb.QueueInfo{
		QueueName:                    new(q.Own.ShortName()),
		QueuePath:                    &q.Own.Name,
		SchedulerType:                new("CapacityScheduler"),
		State:                        new(yarnpb.QueueState(yarnpb.QueueState_value["Q_"+string(model.StateOf(q.QueueView))])),
		Capacity:                     fraction(plain.Capacity),
		MaximumCapacity:              fraction(plain.MaxCapacity),
		CurrentCapacity:              fraction(plain.UsedCapacity),
		Weight:                       &plain.Weight,
		AccessibleNodeLabels:         q.Own.Labels,
		MaxParallelApps:              new(int32(q.Own.MaxParallelApps)),
		PreemptionDisabled:           new(q.Own.PreemptionDisabled()),
		IntraQueuePreemptionDisabled: new(q.Own.IntraQueuePreemptionDisabled()),
		QueueStatistics:              statistics(&plain.Usage, model.Available(plain.Min, &plain.Usage), w.counts[q.Own.Name]),
	}
	if q.Own.DefaultLabel != "" {
		info.DefaultNodeLabelExpression = &q.Own.DefaultLabel
	}
	for i := range q.ByPartition {
		p := &q.ByPartition[i]
		info.QueueConfigurationsMap = append(info.QueueConfigurationsMap, &yarnpb.QueueConfigurationsMap{
			PartitionName: &p.Label,
			QueueConfigurations: &yarnpb.QueueConfigurations{
				Capacity:              fraction(p.Capacity),
				AbsoluteCapacity:      fraction(p.AbsoluteCapacity),
				MaxCapacity:           fraction(p.MaxCapacity),
				AbsoluteMaxCapacity:   fraction(p.AbsoluteMaxCapacity),
				MaxAmPercentage:       &p.AMFraction,
				EffectiveMinCapacity:  yarnconv.ResourcePB(w.types, p.Min),
				EffectiveMaxCapacity:  yarnconv.ResourcePB(w.types, p.Max),
				ConfiguredMinCapacity: yarnconv.ResourcePB(w.types, p.ConfiguredMin),
				ConfiguredMaxCapacity: yarnconv.ResourcePB(w.types, p.ConfiguredMax),
			},
		})
	}
	if depth > 0 {
		for _, child := range q.Below {
			info.ChildQueues = append(info.ChildQueues, w.capacityInfo(child, depth-1))
		}
	}
	return info
}

func fraction(percent float32) *float32 { return new(percent / 100) }
