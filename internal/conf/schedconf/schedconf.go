// Package schedconf reads the scheduler's part of a site's configuration, so that
// the ResourceManager and a simulation schedule alike.
package schedconf

import (
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Read returns the error in the resource types, if any. Others are left in r.
func Read(r *siteconf.Reader) (fairsched.Settings, error) {
	s := fairsched.DefaultSettings()
	sizes, err := restypes.Load(r.Conf)
	s.Types, s.MinAllocation, s.Increment, s.MaxAllocation = sizes.Types, sizes.Minimum, sizes.Increment, sizes.Maximum

	if interval := r.Duration(keys.UpdateInterval); interval > 0 {
		s.UpdateInterval = interval
	}
	s.HeartbeatInterval = r.PositiveDuration(keys.HeartbeatInterval)
	s.SkipNodeMultiplier = r.Float(keys.SkipNodeMultiplier)
	readLocality(r, &s)
	s.Pack = r.Bool(keys.Pack)
	s.SizeBasedWeight = r.Bool(keys.SizeBasedWeight)

	s.ReservableNodes = r.Float(keys.ReservableNodes)
	s.ReservationThreshold = r.Float(keys.ReservationThreshold)
	s.WaitTimeout = r.PositiveDuration(keys.ReservationWaitTimeout)

	s.Preemption = r.Bool(keys.Preemption)
	s.UtilizationThreshold = r.Float(keys.PreemptionUtilizationThreshold)
	s.GracePeriod = max(r.Duration(keys.WaitTimeBeforeKill), 0)
	s.KillTimeout = r.PositiveDuration(keys.KillTimeout)
	s.PreemptAMs, s.PreemptAMsIn = r.Bool(keys.AMPreemption), amPreemptionByQueue(r)
	s.DeadlockTimeout = r.Duration(keys.DeadlockTimeout)
	s.FailureWindow = max(r.Duration(keys.FailureWindow), 0)
	return s, err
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
