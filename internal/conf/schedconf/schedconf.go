// Package schedconf reads the scheduler's part of a site's configuration, so that
// the ResourceManager and a simulation schedule alike.
package schedconf

import (
	"errors"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Read returns the errors in the resource types and the choice of policy, if any. Others
// are left in r. WithQueues completes the settings.
func Read(r *siteconf.Reader) (fairsched.Settings, error) {
	s := fairsched.DefaultSettings()
	sizes, sizesErr := restypes.Load(r.Conf)
	s.Types, s.MinAllocation, s.Increment, s.MaxAllocation = sizes.Types, sizes.Minimum, sizes.Increment, sizes.Maximum

	s.HeartbeatInterval = r.PositiveDuration(keys.HeartbeatInterval)
	s.SkipNodeMultiplier = r.Float(keys.SkipNodeMultiplier)
	s.Pack = r.Bool(keys.Pack)
	s.AMsBorrow = r.Bool(keys.AMsBorrow)
	s.WaitTimeout = r.PositiveDuration(keys.ReservationWaitTimeout)
	s.KillTimeout = r.PositiveDuration(keys.KillTimeout)
	s.DeadlockTimeout = r.Duration(keys.DeadlockTimeout)
	s.FailureWindow = max(r.Duration(keys.FailureWindow), 0)

	choice, choiceErr := Choose(r.Conf)
	if choice.Policy == Fair {
		readFair(r, &s)
	}
	return s, errors.Join(sizesErr, choiceErr)
}

// readFair reads the keys that only FairScheduler acts on.
func readFair(r *siteconf.Reader, s *fairsched.Settings) {
	if interval := r.Duration(keys.UpdateInterval); interval > 0 {
		s.UpdateInterval = interval
	}
	readLocality(r, s)
	s.SizeBasedWeight = r.Bool(keys.SizeBasedWeight)
	s.ReservableNodes = r.Float(keys.ReservableNodes)
	s.ReservationThreshold = r.Float(keys.ReservationThreshold)

	s.Preemption = r.Bool(keys.Preemption)
	s.UtilizationThreshold = r.Float(keys.PreemptionUtilizationThreshold)
	s.GracePeriod = max(r.Duration(keys.WaitTimeBeforeKill), 0)
	s.PreemptAMs, s.PreemptAMsIn = r.Bool(keys.AMPreemption), amPreemptionByQueue(r)
}

// readLocality takes the delays under continuous scheduling, and otherwise the
// thresholds. As in Hadoop, one negative value turns both off.
func readLocality(r *siteconf.Reader, s *fairsched.Settings) {
	if r.Bool(keys.ContinuousScheduling) {
		node, rack := r.Duration(keys.NodeLocalityDelay), r.Duration(keys.RackLocalityDelay)
		if node >= 0 && rack >= 0 {
			s.NodeLocalityDelay, s.RackLocalityDelay = node, rack
		}
	} else if node, rack := r.Float(keys.NodeLocalityThreshold), r.Float(keys.RackLocalityThreshold); node >= 0 && rack >= 0 {
		s.NodeLocalityThreshold, s.RackLocalityThreshold = min(node, 1), min(rack, 1)
	}
}

func amPreemptionByQueue(r *siteconf.Reader) map[string]bool {
	byQueue := map[string]bool{}
	for _, queue := range siteconf.Members(r.Conf, keys.AMPreemptionByQueue) {
		key := keys.AMPreemptionByQueue.For(queue)
		if value := strings.ToLower(r.Get(key)); value != "true" && value != "false" {
			r.Failf(key, "must be true or false")
		}
		byQueue[queue] = r.Bool(key)
	}
	return byQueue
}
