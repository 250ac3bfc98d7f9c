package schedconf

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// WithQueues completes what Read returned. CapacityScheduler keeps the settings of the whole
// scheduler in the same file as its queues.
func WithQueues(s fairsched.Settings, queues policy.Config) fairsched.Settings {
	config, isCapacity := queues.(*capacity.Config)
	if !isCapacity {
		return s
	}
	site := config.Site
	s.MemoryOnly = site.MemoryOnly
	for i := range s.Types {
		s.Increment[i] = max(s.MinAllocation[i], 1)
	}
	s.Preemption, s.UtilizationThreshold, s.GracePeriod = site.Preemption, 0, max(site.Grace, 0)
	s.PreemptionPerRound, s.PreemptionRound = site.PerRound, site.Interval
	s.LocalityOffers = &fairsched.LocalityOffers{Node: site.NodeLocalityDelay, MoreForRack: site.RackLocalityAdditionalDelay}
	s.RackResetsLocality = site.RackLocalityFullReset
	return s
}
