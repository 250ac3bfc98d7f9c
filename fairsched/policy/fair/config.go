// Package fair is FairScheduler's queue policy. Its Config is the validated content of an
// allocation file: the declared queues with every default and inheritance already
// applied. Package allocfile builds it.
package fair

import (
	"iter"
	"time"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/internal/tree"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

// Config is one whole allocation file.
type Config struct {
	Root *Queue

	// The file's defaults, which queues made at run time receive.
	DefaultMax        Limit
	DefaultMaxApps    int
	DefaultMaxAMShare float64
	DefaultPolicy     SchedulingPolicy

	UserMaxApps        map[string]int
	DefaultUserMaxApps int

	Placement mapping.RuleSet
}

// Queue holds the settings of one queue.
type Queue struct {
	// Name is the full path, such as root.a.b.
	Name string
	// IsParent is true for a queue that holds queues, even while it has none.
	IsParent bool
	Children []*Queue

	Weight float64
	Policy SchedulingPolicy
	Min    Limit
	Max    Limit
	// MaxChild, if set, is the maximum of children made at run time.
	MaxChild     *Limit
	MaxContainer Limit
	MaxApps      int
	// MaxAMShare is the part of a leaf's fair share that ApplicationMasters
	// may use. A negative value lifts the limit.
	MaxAMShare float64

	MinShareTimeout    time.Duration
	FairShareTimeout   time.Duration
	FairShareThreshold float64
	Preemptable        bool

	// Submit and Administer are this queue's own grants. Those of its
	// ancestors apply as well.
	Submit     acl.List
	Administer acl.List

	// Labels are the node labels that the queue may use; "*" stands for all.
	// Unlabelled nodes are open to every queue.
	Labels []string
}

// MaxAppsOf returns how many applications the user may run at once.
func (c *Config) MaxAppsOf(user string) int {
	if limit, ok := c.UserMaxApps[user]; ok {
		return limit
	}
	return c.DefaultUserMaxApps
}

// Undeclared returns the settings of a queue that the file does not mention:
// the file's defaults, and what it inherits from parent. name is the full path.
func (c *Config) Undeclared(parent *Queue, name string, isParent bool) *Queue {
	q := &Queue{
		Name:               name,
		IsParent:           isParent,
		Weight:             1,
		Policy:             c.DefaultPolicy,
		Max:                c.DefaultMax,
		MaxContainer:       parent.MaxContainer,
		MaxApps:            c.DefaultMaxApps,
		MaxAMShare:         c.DefaultMaxAMShare,
		MinShareTimeout:    parent.MinShareTimeout,
		FairShareTimeout:   parent.FairShareTimeout,
		FairShareThreshold: parent.FairShareThreshold,
		Preemptable:        parent.Preemptable,
		Labels:             parent.Labels,
	}
	if parent.MaxChild != nil {
		q.Max = *parent.MaxChild
	}
	return q
}

// Defaults returns the configuration of an empty allocation file under Hadoop's
// default settings: root alone, open to everyone, and a queue for each user.
func Defaults() *Config {
	c := &Config{
		DefaultMax:         NoLimit(),
		DefaultMaxApps:     policy.UnlimitedApps,
		DefaultMaxAMShare:  0.5,
		DefaultUserMaxApps: policy.UnlimitedApps,
		Placement:          mapping.Implicit(true, true),
	}
	c.Root = c.Undeclared(&Queue{
		MaxContainer:       NoLimit(),
		MinShareTimeout:    policy.Never,
		FairShareTimeout:   policy.Never,
		FairShareThreshold: 0.5,
		Preemptable:        true,
		Labels:             []string{policy.AllLabels},
	}, "root", true)
	c.Root.Submit, c.Root.Administer = acl.Everyone(), acl.Everyone()
	return c
}

// All yields the queue and its descendants, each parent before its children.
func (q *Queue) All() iter.Seq[*Queue] {
	return tree.All(q, func(q *Queue) []*Queue { return q.Children })
}
