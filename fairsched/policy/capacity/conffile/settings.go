package conffile

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// Configure gives the scheduler the settings that this policy takes from the properties.
func Configure(s *fairsched.Settings, site capacity.Site) {
	s.MemoryOnly, s.Increment = site.MemoryOnly, s.MinAllocation
	s.Preemption, s.UtilizationThreshold, s.GracePeriod = site.Preemption, 0, site.Grace
	s.PreemptionPerRound, s.PreemptionRound = site.PerRound, site.Interval
	s.LocalityOffers = &fairsched.LocalityOffers{Node: site.NodeLocalityDelay, MoreForRack: site.RackLocalityAdditionalDelay}
	s.RackResetsLocality = site.RackLocalityFullReset
}
