// Package policy is what the scheduler needs to know about a site's queues, whichever
// of Hadoop's schedulers they were written for. A queue policy implements Config and
// Rules. The ledger, the planner, gangs and the node index are the same under all.
//
// Nothing that a policy hands out is changed afterwards, so all of it may be shared
// between goroutines. A reload brings a new Config.
package policy

import (
	"math"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	// Never is the preemption timeout of a queue that does not preempt.
	Never time.Duration = math.MaxInt64

	// UnlimitedApps is the application limit where none is set.
	UnlimitedApps = math.MaxInt32

	// AllLabels, among a queue's labels, opens every partition to it.
	AllLabels = "*"
)

// Config is a site's whole queue configuration.
type Config interface {
	// RootQueue leads to every declared queue.
	RootQueue() *Queue
	// Place returns the full name of the queue for a new application, or the reason why
	// it is rejected.
	Place(request mapping.Request, queues Tree) (fullName string, err error)
	// Dynamic returns the settings of a queue that is not declared. It is also asked about a
	// queue that a reload has dropped while it has applications, so it cannot refuse.
	Dynamic(parent *Queue, fullName string, isParent bool) *Queue
	// Recovery returns the settings of a leaf under root for applications whose own queue
	// is gone after a restart. It cannot be refused.
	Recovery(root *Queue, fullName string) *Queue
	// MaxAppsOf returns how many applications the user may run at once.
	MaxAppsOf(user string) int
	// Bound sets the Min, Max and Portion of every queue in one partition. The tree includes
	// the dynamic queues.
	Bound(partition Partition, root *Party)
}

// Tree describes the queues as they are now.
type Tree interface {
	Describe(fullName string) mapping.QueueState
	// WithShortName returns the full names of the queues whose last part is this.
	WithShortName(name string) []string
}

// Queue holds the settings that mean the same under every policy.
type Queue struct {
	// Name is the full path, such as root.a.b.
	Name string
	// IsParent is true for a queue that holds queues, even while it has none.
	IsParent bool
	Weight   float64

	// Ceiling is the most that the queue may have in a cluster of any size.
	Ceiling resource.Vector
	// MaxIsRelative is set if its maximum grows with the cluster.
	MaxIsRelative bool
	// MaxContainer is resource.Unbounded where the queue sets no limit of its own.
	MaxContainer resource.Vector
	// MaxApps is how many applications may run at once in and below the queue.
	MaxApps int
	// MaxAMShare is the fraction behind a leaf's Rules.AMLimit, or negative if there is no limit.
	MaxAMShare float64
	// FirstAMStarts exempts a leaf's only ApplicationMaster (AM) from that limit. Otherwise
	// such an AM starts only while all AMs together are within MaxAMShare of the cluster.
	FirstAMStarts bool
	// Stopped is set if the queue takes no new applications.
	Stopped bool
	// EmptyLife is how long a dynamic leaf outlives its last application. It may be Never.
	EmptyLife time.Duration
	// BoundFollowsUse is set on a leaf whose Party.BusySince matters to Config.Bound.
	BoundFollowsUse bool
	// ShortNames, on root, lets the last part of a name stand for the one queue that has it.
	ShortNames bool

	// InOrder is set on a leaf whose most senior application is owed its whole share.
	// Otherwise the applications are owed equal parts of it.
	InOrder bool
	// AllResources is set if the queue shares every resource type among its children, and
	// judges each by its dominant one. Otherwise only memory counts.
	AllResources bool

	// A leaf may preempt once it has been below ShareThreshold of its share for ShareTimeout,
	// or below its minimum for MinimumTimeout.
	ShareThreshold               float64
	ShareTimeout, MinimumTimeout time.Duration
	// AppShares lets each application preempt for its own share too, by the same rule.
	AppShares bool
	// Preemptable lets others preempt the queue's containers. A leaf gives none while it is
	// within DeadZone, as a fraction, above its minimum.
	Preemptable bool
	DeadZone    float64
	// Precedence is set where siblings get spare room in its order. A queue gives nothing for
	// the share of one with less, since it would get the next free room anyway.
	Precedence int32
	// InLeaf is set on a leaf with Users whose applications may preempt each other.
	InLeaf *InLeaf

	// Submit and Administer are this queue's own grants. Those of its ancestors apply as
	// well.
	Submit, Administer acl.List
	// Labels are the node labels that the queue may use. Unlabelled nodes are open to
	// every queue.
	Labels []string
	// DefaultLabel is for the applications that name none.
	DefaultLabel string

	Rules Rules
	// Users is nil unless the queue is a leaf that limits each user. A reload cannot change that.
	Users UserRules
	Names *Names
}

// InLeaf is when an application may preempt others of its leaf: those of a user above the
// user limit, and those of lower priority or, unless the leaf is InOrder, its own user's with more than itself.
type InLeaf struct {
	// Timeout is how long it must have waited.
	Timeout time.Duration
	// The leaf must use Threshold of its minimum, and at most PerRound of that is preempted in
	// one round.
	Threshold, PerRound float64
	// PriorityFirst lets a higher priority take another user below the user limit.
	PriorityFirst bool
}

// Names are what a policy's file calls the settings that the scheduler's refusals name.
type Names struct{ MaxApps, Max, Labels string }

// MayUse reports whether the queue may run containers on the nodes with the label.
func (q *Queue) MayUse(label string) bool {
	return label == "" || slices.Contains(q.Labels, AllLabels) || slices.Contains(q.Labels, label)
}
