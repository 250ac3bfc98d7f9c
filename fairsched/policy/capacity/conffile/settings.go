package conffile

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// Configure gives the scheduler the settings that this policy takes from the properties.
func Configure(s *fairsched.Settings, site capacity.Site) {
	s.MemoryOnly = site.MemoryOnly
	for i := range s.Types {
		s.Increment[i] = max(s.MinAllocation[i], 1)
	}
	s.Preemption, s.UtilizationThreshold, s.GracePeriod = site.Preemption, 0, max(site.Grace, 0)
	s.PreemptionPerRound, s.PreemptionRound = site.PerRound, site.Interval
	s.LocalityOffers = &fairsched.LocalityOffers{Node: site.NodeLocalityDelay, MoreForRack: site.RackLocalityAdditionalDelay}
	s.RackResetsLocality = site.RackLocalityFullReset
}
