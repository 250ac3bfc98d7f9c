// Package capacity is CapacityScheduler's queue policy. Its Config is the validated content
// of capacity-scheduler.xml, with every default and inheritance applied. Package conffile
// builds it.
//
// A queue has a guarantee and a maximum in each partition, which Config.Bound turns into
// amounts whenever the cluster or the tree changes. A leaf also limits each user, its
// ApplicationMasters (AMs) and the number of its applications.
package capacity

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Prefix starts nearly every key of the file.
const Prefix = "yarn.scheduler.capacity."

// Config is one whole configuration. It must not be copied, as its queues point to it.
type Config struct {
	Root *Queue
	Site Site

	Types                        resource.Types
	MinAllocation, MaxAllocation resource.Vector
	// LegacyMode is legacy-queue-mode.enabled.
	LegacyMode bool
	// ACLs is yarn.acl.enable, and NodeLabels is yarn.node-labels.enabled.
	ACLs, NodeLabels bool

	// MaxApplications caps the cluster. QueueMaxApplications, if positive, is
	// global-queue-max-application.
	MaxApplications, QueueMaxApplications int
	// MaxPriority is yarn.cluster.max-application-priority.
	MaxPriority int32

	// These serve the queues that set none of their own.
	UserLimitPercent, UserLimitFactor, AMFraction float32
	MaxParallelApps, MaxDepth                     int

	UserMaxParallelApps        map[string]int
	DefaultUserMaxParallelApps int

	Mappings []Mapping
	// OverrideQueue applies the Mappings to applications that name a queue too.
	OverrideQueue bool
	Workflows     Workflows

	// Settings are the keys that name a queue, by its full name. It need not be declared.
	Settings map[string][]Setting
	// Templates are by the full name of a parent, whose last parts may be "*".
	Templates map[string]Templates

	// Removed holds the full names of the queues that refreshes have dropped. One may still have applications.
	Removed map[string]bool

	Preemption Preemption
	// QueueExpiry is how long an empty queue of flexible auto-creation stays. It may be policy.Never.
	QueueExpiry time.Duration

	declared map[string]*Queue
}

// Site holds the values that concern the whole scheduler, not a queue.
type Site struct {
	// Preemption is set if the monitor runs the preemption policy, and not only to observe.
	Preemption bool
	// Interval is the time between rounds, and Grace that from warning to kill.
	Interval, Grace time.Duration
	// PerRound is the largest part of the cluster that one round may preempt.
	PerRound float64

	// MemoryOnly is set under DefaultResourceCalculator.
	MemoryOnly bool

	// The delays count missed offers, and may be -1.
	NodeLocalityDelay, RackLocalityAdditionalDelay int
	RackLocalityFullReset                          bool

	// AutoRefresh is set if the monitor is to reread a changed file, every AutoRefreshInterval.
	AutoRefresh         bool
	AutoRefreshInterval time.Duration

	UserMetrics bool
}

// Preemption holds the monitor's keys that become settings of each queue.
type Preemption struct {
	// Monitored is yarn.resourcemanager.scheduler.monitor.enable.
	Monitored bool
	DeadZone  float64
	// BalanceAfter is how long a queue waits to preempt beyond its guarantee. It may be policy.Never.
	BalanceAfter time.Duration
	// InLeaf is nil unless intra-queue preemption is on.
	InLeaf *policy.InLeaf
}

// Setting is one key of a queue or a template.
type Setting struct {
	// Key has neither Prefix nor the queue's name, and Value is as written.
	Key, Value string
	// Apply gives the value to a queue that is being made. It is nil if the key has no effect.
	Apply func(*Queue)
}

// Templates are the settings that a parent gives to the queues created below it.
type Templates struct {
	// Legacy is leaf-queue-template. The others are those of auto-queue-creation-v2.
	Legacy, Common, Leaf, Parent []Setting
}

// RootQueue implements policy.Config.
func (c *Config) RootQueue() *policy.Queue { return c.Root.Settings() }

// Queue returns the declared queue with this full name, or nil.
func (c *Config) Queue(fullName string) *Queue { return c.declared[fullName] }

// MaxAppsOf returns the user's max-parallel-apps.
func (c *Config) MaxAppsOf(user string) int {
	if limit, ok := c.UserMaxParallelApps[user]; ok {
		return limit
	}
	return c.DefaultUserMaxParallelApps
}

// sharedTypes is the number of resource types that the calculator looks at.
func (c *Config) sharedTypes() int {
	if c.Site.MemoryOnly {
		return 1
	}
	return len(c.Types)
}

// size puts amounts in the order of the calculator: by memory, or by their largest share of the whole.
func (c *Config) size(v, whole *resource.Vector) float64 {
	if c.Site.MemoryOnly {
		return float64(v[resource.Memory]) / float64(max(whole[resource.Memory], 1))
	}
	i := v.Dominant(whole)
	return float64(v[i]) / float64(max(whole[i], 1))
}
