package cluster

import (
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// recovery is what a restarted cluster still expects of its nodes.
type recovery struct {
	// awaited are the nodes that took containers before and have not registered.
	// It is nil once scheduling has resumed.
	awaited map[string]struct{}
	wait    liveness
	// draining are the nodes that were being decommissioned and have not
	// registered. They are let in to finish that, although the rules bar them.
	draining map[string]store.Node
	// AMs lists, by node, the attempts whose AMs should be running there.
	ams     map[string][]yarnid.Attempt
	absence time.Duration
}

func (r *recovery) paused() bool { return r.awaited != nil }

// RecoveredContainer is a running container, as a node describes it when it registers.
type RecoveredContainer struct {
	ID      yarnid.Container
	Size    resource.Vector
	Key     fairsched.AskKey
	Version int32
	Created time.Time
}

// awaitNodes keeps scheduling paused until the accounting is complete: before
// that, a queue would look emptier than it is. Where the nodes are not known, or
// one stays away, the site's fixed wait is the limit.
func (c *Cluster) awaitNodes(state *store.State, anyRunning bool) {
	r := &c.recovery
	for id, stored := range state.Nodes {
		r.awaited[id] = struct{}{}
		if !stored.DrainStarted.IsZero() {
			r.draining[id] = stored
		}
	}
	if !anyRunning || state.NodesKnown && len(r.awaited) == 0 {
		c.resumeScheduling()
		return
	}
	c.note(hclog.Info, "scheduling waits for the nodes to register again", "nodes", len(r.awaited), "at most", c.opts.RecoveryWait)
	c.watch(&r.wait, c.opts.RecoveryWait, func() {
		c.note(hclog.Warn, "scheduling resumes at the end of the wait", "nodes missing", len(r.awaited))
		c.resumeScheduling()
	})
}

func (c *Cluster) resumeScheduling() {
	r := &c.recovery
	for id := range r.awaited {
		c.mark().nodes[id] = struct{}{}
	}
	r.awaited = nil
	c.deadlines.clear(&r.wait.deadline)
	c.sched.SetPaused(false)
}

// nodeReregistered follows a registration, once the node's containers are adopted.
func (c *Cluster) nodeReregistered(n *node) {
	r := &c.recovery
	for _, id := range r.ams[n.ID] {
		a := c.inState(id, model.AttemptLaunched, model.AttemptRunning, model.AttemptFinishing)
		if a != nil && a.containers.get(a.current().Container) == nil {
			c.amExited(a, yarn.ExitAborted, fmt.Sprintf("%s did not have the container when the ResourceManager had restarted", n.ID))
		}
	}
	delete(r.ams, n.ID)
	c.resumeDrain(n)
	if _, awaited := r.awaited[n.ID]; awaited {
		// It may have come back unhealthy.
		c.mark().nodes[n.ID] = struct{}{}
		if delete(r.awaited, n.ID); len(r.awaited) == 0 {
			c.note(hclog.Info, "every node is back, and scheduling resumes")
			c.resumeScheduling()
		}
	}
}

func (c *Cluster) resumeDrain(n *node) {
	stored, was := c.recovery.draining[n.ID]
	delete(c.recovery.draining, n.ID)
	n.drainedByHand = n.drainedByHand || stored.ByHand
	switch {
	case !was || !stored.ByHand && c.hosts.Admits(n.ID, n.Host, n.ip):
	case n.State.Scheduled():
		c.startDrain(n, stored.DrainStarted, stored.DrainTimeout)
	default:
		c.deactivate(n, model.NodeDecommissioned)
	}
}

// claimRecovered returns the application that has yet to learn the status of a container
// from before the restart, or nil. Each container is claimed once, so one that
// has been reported lost or released is not adopted if it turns up after all.
func (c *Cluster) claimRecovered(id yarnid.Container) *app {
	a := c.apps[id.Attempt.App]
	if a == nil || a.live == nil || a.recovered == nil || id.ID>>yarnid.EpochShift == c.opts.Scheduler.Epoch {
		return nil
	}
	if _, claimed := a.recovered[id]; claimed {
		return nil
	}
	if id.Attempt != a.current().ID && (!a.keepContainers || a.isAMContainer(id)) {
		return nil
	}
	a.recovered[id] = struct{}{}
	return a
}

func (a *app) isAMContainer(id yarnid.Container) bool {
	for _, at := range a.attempts {
		if at.Container == id {
			return true
		}
	}
	return false
}

// adopt takes over the containers that a node has run on through a restart of ours.
// Any other is unknown, and is stopped.
func (c *Cluster) adopt(n *node, survivors []RecoveredContainer) {
	for i := range survivors {
		s := &survivors[i]
		a := c.claimRecovered(s.ID)
		if a == nil {
			continue
		}
		grant := fairsched.Grant{ID: s.ID, Node: n.ID, Size: s.Size, Key: s.Key, Label: n.Label, AM: s.ID == a.current().Container}
		if s.Created.IsZero() || s.Created.After(c.now) {
			s.Created = c.now
		}
		if err := c.sched.Adopt(grant, s.Created); err != nil {
			why := fmt.Sprintf("Container on %s, which is %s, could not be recovered: %v", n.ID, n.State, err)
			c.reportCompletion(a, &container{id: s.ID, state: model.ContainerGone, am: grant.AM}, yarn.ExitAborted, why)
			continue
		}
		ct := c.track(a, &grant, s.Created)
		ct.version = s.Version
		a.meter.backdate(ct, c.now)
		c.started(ct)
		if ct.am {
			c.noteLaunch(a)
		} else if at := a.current(); s.ID.Attempt != at.ID && at.session != nil {
			a.late = append(a.late, ct)
		}
	}
}

// recoverCompletion handles a container that ended while no ResourceManager was there,
// or whose end had not been acknowledged. It reports whether anybody wanted it.
func (c *Cluster) recoverCompletion(n *node, done *Completion) bool {
	a := c.claimRecovered(done.ID)
	if a == nil {
		return false
	}
	ct := &container{id: done.ID, state: model.ContainerExited, node: n, am: done.ID == a.current().Container}
	n.containers.add(ct)
	c.link(a, n)
	if ct.am {
		c.noteLaunch(a)
	}
	c.reportCompletion(a, ct, done.Exit, done.Diagnostics)
	return true
}

// releaseUnseen handles the release of a container whose node has not registered
// again. If it does, the container is unknown and is stopped (YARN-2249).
func (c *Cluster) releaseUnseen(id yarnid.Container) {
	if a := c.claimRecovered(id); a != nil {
		c.reportCompletion(a, &container{id: id, state: model.ContainerGone}, yarn.ExitAborted, releasedByApp)
	}
}

// takeLateRecovered returns the containers of earlier attempts that were adopted after
// the AM had registered.
func (c *Cluster) takeLateRecovered(a *app) (late []model.Issued) {
	for _, ct := range a.late {
		if ct.app != nil {
			late = append(late, c.issue(ct))
		}
	}
	a.late = nil
	return late
}
