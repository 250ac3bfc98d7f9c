package cluster

import (
	"slices"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// lockAndSettle begins a command that asks the scheduler about the present: what has
// fallen due is done first.
func (c *Cluster) lockAndSettle() {
	c.lock()
	c.settle()
}

// Explain is Why with who holds the space, the outlook for preemption and a
// remedy. It costs more, so it is for answering people.
func (c *Cluster) Explain(user string, id yarnid.App) ([]fairsched.Explanation, error) {
	who := c.caller(user)
	c.lockAndSettle()
	defer c.unlock()
	a, err := c.find(who, view, id)
	if err != nil {
		return nil, err
	}
	var explanations []fairsched.Explanation
	if c.recovery.paused() {
		for _, reason := range c.why(a) {
			explanations = append(explanations, fairsched.Explanation{Reason: reason})
		}
		return explanations, nil
	}
	explanations = c.sched.Explain(id)
	for _, e := range explanations {
		c.hideHolders(who, e.Holders)
	}
	return explanations, nil
}

// ExplainQueue says why the applications in and below a queue wait.
func (c *Cluster) ExplainQueue(user, name string) (*fairsched.QueueExplanation, error) {
	who := c.caller(user)
	c.lockAndSettle()
	defer c.unlock()
	e, found := c.sched.ExplainQueue(name)
	if !found {
		return nil, model.Refuse(model.ErrNotFound, "there is no queue %s", name)
	}
	if c.recovery.paused() && len(e.Causes) > 0 {
		// The pause is the one reason for all.
		example := e.Causes[0].Example
		e.Causes = e.Causes[:0]
		for _, reason := range c.why(c.apps[example]) {
			e.Causes = append(e.Causes, fairsched.QueueCause{Explanation: fairsched.Explanation{Reason: reason}, Apps: e.Examined, Example: example})
		}
	}
	for i := range e.Causes {
		cause := &e.Causes[i]
		if c.hideHolders(who, cause.Holders); !c.mayViewID(who, cause.Example) {
			cause.Example = yarnid.App{}
		}
	}
	return e, nil
}

// hideHolders leaves only the queue and the amounts of holders that the caller may not view.
func (c *Cluster) hideHolders(who caller, holders []fairsched.Holder) {
	for i := range holders {
		if h := &holders[i]; !c.mayViewID(who, h.App) {
			h.App, h.User = yarnid.App{}, ""
		}
	}
}

func (c *Cluster) mayViewID(who caller, id yarnid.App) bool {
	a := c.apps[id]
	return a != nil && c.may(who, view, a)
}

// ContainerStatus tells of a container that lives, or is remembered.
func (c *Cluster) ContainerStatus(user string, id yarnid.Container) (model.ContainerStatus, error) {
	if status, found := c.liveOrPreempted(c.caller(user), id); found {
		return status, nil
	}
	ended, err := c.Endings(user, id.Attempt.App)
	if err != nil {
		return model.ContainerStatus{}, err
	}
	if i := slices.IndexFunc(ended, func(e model.Ending) bool { return e.ID == id }); i >= 0 {
		return model.ContainerStatus{Ending: ended[i]}, nil
	}
	return model.ContainerStatus{}, model.Refuse(model.ErrNoContainer, "%s is not running and is not remembered: the ResourceManager keeps the last %d "+
		"containers that ended and the last %d that were preempted, since it started", id, maxEndings, maxPreemptions)
}

func (c *Cluster) liveOrPreempted(who caller, id yarnid.Container) (model.ContainerStatus, bool) {
	c.lockAndSettle()
	defer c.unlock()
	if ct, err := c.findContainer(who, view, id); err == nil {
		status := model.ContainerStatus{Ending: model.Ending{Container: ct.view()}}
		status.Cause, status.KillAt = c.sched.Doom(id)
		return status, true
	}
	for _, p := range c.endings.preempted.matching(1, func(p *model.Preemption) bool { return p.ID == id && c.mayRecall(who, &p.Container) }) {
		return model.ContainerStatus{Ending: p.Ending(), Cause: &p.KillCause}, true
	}
	return model.ContainerStatus{}, false
}

// Allocations returns the allocation file in force, which must not be changed.
func (c *Cluster) Allocations() *alloc.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.allocations
}

// Forecast says what Reload would do, and changes nothing. Only the copy is made
// under the lock. The caller sees to it that the user is an administrator.
func (c *Cluster) Forecast(queues *alloc.Config) *fairsched.Forecast {
	return c.cloneScheduler().Forecast(queues)
}

func (c *Cluster) cloneScheduler() *fairsched.Scheduler {
	c.lockAndSettle()
	defer c.unlock()
	return c.sched.Clone()
}
