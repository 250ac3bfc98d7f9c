// Package schedconf reads the scheduler's part of a site's configuration, so that
// the ResourceManager and a simulation schedule alike.
package schedconf

import (
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/conf/restypes"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const fair = "yarn.scheduler.fair."

// Read returns the error in the resource types, if any. Others are left in r.
func Read(r *siteconf.Reader) (fairsched.Settings, error) {
	s := fairsched.DefaultSettings()
	sizes, err := restypes.Load(r.Conf)
	s.Types, s.MinAllocation, s.Increment, s.MaxAllocation = sizes.Types, sizes.Minimum, sizes.Increment, sizes.Maximum

	if interval := r.Duration(fair+"update-interval-ms", time.Millisecond); interval > 0 {
		s.UpdateInterval = interval
	}
	s.HeartbeatInterval = r.PositiveDuration("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", time.Millisecond)
	s.SkipNodeMultiplier = r.Float("yarn.scheduler.skip.node.multiplier")
	readLocality(r, &s)
	s.Pack = r.Bool("fairisle.placement.pack")
	s.SizeBasedWeight = r.Bool(fair + "sizebasedweight")

	s.ReservableNodes = r.Float(fair + "reservable-nodes")
	s.ReservationThreshold = r.Float("yarn.scheduler.reservation-threshold.increment-multiple")
	s.WaitTimeout = r.PositiveDuration("fairisle.reservation.wait-timeout", time.Millisecond)

	s.Preemption = r.Bool(fair + "preemption")
	s.UtilizationThreshold = r.Float(fair + "preemption.cluster-utilization-threshold")
	s.GracePeriod = max(r.Duration(fair+"waitTimeBeforeKill", time.Millisecond), 0)
	s.KillTimeout = r.PositiveDuration("fairisle.reservation.kill-timeout", time.Millisecond)
	s.PreemptAMs, s.PreemptAMsIn = r.Bool(fair+"am.preemption"), masterPreemptionByQueue(r)
	s.DeadlockTimeout = r.Duration("fairisle.deadlock-timeout", time.Millisecond)
	s.FailureWindow = max(r.Duration("fairisle.placement.failure-window", time.Millisecond), 0)
	return s, err
}

// readLocality takes the delays under continuous scheduling, and otherwise the
// thresholds. As in Hadoop, one negative value turns both off.
func readLocality(r *siteconf.Reader, s *fairsched.Settings) {
	if r.Bool(fair + "continuous-scheduling-enabled") {
		node, rack := r.Duration(fair+"locality-delay-node-ms", time.Millisecond), r.Duration(fair+"locality-delay-rack-ms", time.Millisecond)
		if node >= 0 && rack >= 0 {
			s.NodeLocalityDelay, s.RackLocalityDelay = node, rack
		}
	} else if node, rack := r.Float(fair+"locality.threshold.node"), r.Float(fair+"locality.threshold.rack"); node >= 0 && rack >= 0 {
		s.NodeLocalityThreshold, s.RackLocalityThreshold = min(node, 1), min(rack, 1)
	}
}

func masterPreemptionByQueue(r *siteconf.Reader) map[string]bool {
	const prefix = fair + "am.preemption."
	byQueue := map[string]bool{}
	for _, key := range r.Keys(prefix) {
		if value := strings.ToLower(r.Get(key)); value != "true" && value != "false" {
			r.Failf(key, "must be true or false")
		}
		byQueue[strings.TrimPrefix(key, prefix)] = r.Bool(key)
	}
	return byQueue
}
