package cluster

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// takeTerms gives a new application the priority, the lifetime and the label that its queue
// has settled. They are stored with it, so a later change to the queue does not alter them.
func (c *Cluster) takeTerms(a *app) error {
	terms, _ := c.sched.App(a.id)
	if err := c.labels.Check(terms.Label); err != nil {
		return fmt.Errorf("%w; see default-node-label-expression of %s", err, a.queue)
	}
	a.takeLabel(terms.Label)
	if terms.Lifetime > 0 {
		a.expires = c.now.Add(terms.Lifetime)
	}
	if a.priority = c.policy.MaxPriority.Limit(terms.Priority); a.priority != terms.Priority {
		return c.sched.SetPriority(a.id, a.priority)
	}
	return nil
}

func (a *app) takeLabel(label string) {
	a.label, a.labelGiven = label, a.labelGiven || label != ""
	if !a.unmanaged {
		a.amLabel = cmp.Or(a.amLabel, label)
	}
}

// capacityQueue returns false under a policy whose queues limit neither priorities nor lifetimes.
func (c *Cluster) capacityQueue(a *app) (*capacity.Queue, bool) {
	q, exists := c.sched.Queue(a.queue)
	if !exists {
		return nil, false
	}
	return capacity.Of(q.Settings)
}

// checkPriority judges whoever asks for the change, as Hadoop does, and not the owner.
func (c *Cluster) checkPriority(who access.User, a *app, priority int32) error {
	if q, limits := c.capacityQueue(a); limits {
		if err := q.CheckPriority(who.Name, who.Groups, priority); err != nil {
			return model.Refuse(model.ErrDenied, "%v", err)
		}
	}
	return nil
}

// cutExpiry holds a time to the queue's maximum-application-lifetime.
func (c *Cluster) cutExpiry(a *app, at time.Time) time.Time {
	if q, limits := c.capacityQueue(a); limits && q.MaxLifetime > 0 {
		longest := time.Duration(min(q.MaxLifetime, math.MaxInt64/int64(time.Second))) * time.Second
		if last := a.started.Add(longest); at.After(last) {
			return last
		}
	}
	return at
}
