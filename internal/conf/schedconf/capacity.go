package schedconf

import (
	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
)

// WithQueues completes what Read returned. CapacityScheduler keeps the settings of the whole
// scheduler in the same file as its queues.
func WithQueues(s fairsched.Settings, queues policy.Config) fairsched.Settings {
	if config, isCapacity := queues.(*capacity.Config); isCapacity {
		conffile.Configure(&s, config.Site)
	}
	return s
}
