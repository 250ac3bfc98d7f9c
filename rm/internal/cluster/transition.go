package cluster

import (
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Every change of state passes through one of the four functions in this file,
// after the fields that go with the new state have been filled in. They mark
// for the store the states that a restart must know of.

func (c *Cluster) setAppState(a *app, to model.AppState) {
	c.check(a.id, a.state.MoveTo(to))
	c.publisher.note(a)
	c.recount(a)
	if to.Ended() {
		c.saveApp(a)
	}
	c.note(hclog.Info, "application is "+string(to), "app", a.id, "user", a.user, "queue", a.queue)
}

// setAttemptState moves the application's current attempt.
func (c *Cluster) setAttemptState(a *app, to model.AttemptState) {
	at := a.current()
	c.check(at.ID, at.State.MoveTo(to))
	c.publisher.note(a)
	if to == model.AttemptAllocated || to == model.AttemptFinishing || to.Ended() {
		c.saveAttempt(a, at)
	}
	if to == model.AttemptFailed {
		c.note(hclog.Warn, "attempt failed", "attempt", at.ID, "diagnostics", at.Diagnostics)
	} else {
		c.note(hclog.Debug, "attempt is "+string(to), "attempt", at.ID)
	}
}

func (c *Cluster) setContainerState(ct *container, to model.ContainerState) {
	if err := ct.state.MoveTo(to); err != nil {
		c.check(ct.id, err)
	}
}

func (c *Cluster) setNodeState(n *node, to model.NodeState) {
	if n.State != model.NodeNew {
		c.nodesIn[n.State]--
	}
	c.nodesIn[to]++
	if n.State.Scheduled() || to.Scheduled() {
		c.mark().nodes[n.ID] = struct{}{}
	}
	if err := n.State.MoveTo(to); err != nil {
		c.fault(fmt.Sprintf("node %s %v", n.ID, err))
	}
	c.announce(&nodeChange{node: n})
	c.note(hclog.Info, "node is "+string(to), "node", n.ID, "health", n.HealthReport)
}

func (c *Cluster) check(subject fmt.Stringer, err error) {
	if err != nil {
		c.fault(fmt.Sprintf("%s %v", subject, err))
	}
}

// maxFaults bounds the list; the log has them all.
const maxFaults = 100

// fault records something that cannot happen unless this package is wrong.
func (c *Cluster) fault(what string) {
	c.note(hclog.Error, "lifecycle violation; please report this", "violation", what)
	if len(c.faults) < maxFaults {
		c.faults = append(c.faults, "Lifecycle: "+what)
	}
}
