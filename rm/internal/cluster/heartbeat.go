package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Report is what a node says of itself, at registration and in each heartbeat.
// Its slices are not kept.
type Report struct {
	Unhealthy     bool
	HealthReport  string
	HealthUpdated time.Time

	Running   []yarnid.Container
	Completed []Completion
	// Recovered describes those of Running, in a registration.
	Recovered []RecoveredContainer
	Logs      []LogReport
	// Uploading are ended applications whose tokens the node still needs.
	Uploading []yarnid.App
	// Labels counts only if HasLabels: a node sends them when they change.
	Labels    []string
	HasLabels bool

	NodeUtilization, ContainersUtilization model.Utilization

	// forget is room for the answer.
	forget []yarnid.Container
}

// Action is what a node must do about its registration.
type Action uint8

const (
	// Normal is the ordinary answer.
	Normal Action = iota
	// Resync tells the node to register again.
	Resync
	// ShutDown tells the node to exit.
	ShutDown
)

// Orders answer a heartbeat. Their slices must not be changed.
type Orders struct {
	ResponseID int32
	Action     Action
	// Diagnostics explains an Action, or why the node's labels were refused.
	Diagnostics string

	// Stop is repeated for as long as the node lists those containers.
	Stop []yarnid.Container
	// Forget have completed, and need not be reported again.
	Forget    []yarnid.Container
	EndedApps []yarnid.App
	Signals   []Signal
	Resized   []model.Issued
	// Capacity is set if an administrator has resized the node.
	Capacity *resource.Vector
}

// Heartbeat takes a node's report. responseID is that of the last reply that
// the node received. A report with no news costs one look-up for each container
// that it lists, and allocates nothing.
func (c *Cluster) Heartbeat(id string, responseID int32, report *Report) Orders {
	c.lock()
	defer c.unlock()
	n := c.nodes[id]
	switch {
	case n == nil || !n.State.Active():
		return c.refuseHeartbeat(id, n)
	case responseID == n.last.ResponseID:
	case nextResponseID(responseID) == n.last.ResponseID:
		n.liveness.heard = c.now
		return report.answer(n)
	default:
		why := fmt.Sprintf("Too far behind rm response id:%d nm response id:%d", n.last.ResponseID, responseID)
		c.deactivate(n, model.NodeRebooted)
		return Orders{Action: Resync, Diagnostics: why}
	}
	n.liveness.heard = c.now
	labelRefusal := c.applyReport(n, report)
	c.sched.Heartbeat(n.ID)
	if n.State == model.NodeDecommissioning && c.drained(n) {
		c.deactivate(n, model.NodeDecommissioned)
		return c.refuseHeartbeat(id, n)
	}
	// A node forgets about as many containers as end on it.
	n.last, n.orders = n.orders, Orders{Forget: refill(n.last.Forget, len(report.Completed))[:0]}
	slices.SortFunc(n.last.Stop, yarnid.Container.Compare)
	n.last.Stop = slices.Compact(n.last.Stop)
	n.last.ResponseID, n.last.Diagnostics = nextResponseID(responseID), labelRefusal
	return report.answer(n)
}

func (c *Cluster) refuseHeartbeat(id string, n *node) Orders {
	// Without the node's address, only its registration can say that it is included.
	_, excluded := c.hosts.Excludes(id, id[:max(strings.LastIndexByte(id, ':'), 0)])
	_, draining := c.recovery.draining[id]
	if !draining && (excluded || n != nil && !c.hosts.Admits(n.ID, n.Host, n.ip)) {
		return Orders{Action: ShutDown, Diagnostics: disallowed(id).Error()}
	}
	if n != nil && n.drainedByHand && n.State == model.NodeDecommissioned {
		return Orders{Action: ShutDown, Diagnostics: "an administrator has drained " + id + "; start it again to bring it back"}
	}
	return Orders{Action: Resync, Diagnostics: "Node not found resyncing " + id}
}

func (c *Cluster) applyReport(n *node, r *Report) (labelRefusal string) {
	n.beats++
	n.HealthReport = c.clip(r.HealthReport)
	if !r.HealthUpdated.IsZero() {
		n.HealthUpdated = r.HealthUpdated
	}
	c.measure(n, r.NodeUtilization, r.ContainersUtilization)
	if r.HasLabels && c.opts.NodesReportLabels {
		labelRefusal = c.takeReportedLabels(n, r.Labels)
	}
	// Completions come first, so that their true exit statuses are not lost with
	// a node that turns unhealthy in the same report.
	for i := range r.Completed {
		c.reportedComplete(n, &r.Completed[i])
	}
	c.applyHealth(n, r.Unhealthy)
	c.adopt(n, r.Recovered)
	c.reportedRunning(n, r.Running)
	for _, report := range r.Logs {
		c.reportedLogs(n, report)
	}
	c.keepTokensAlive(r.Uploading)
	return labelRefusal
}

// applyHealth leaves a decommissioning node alone: it gets no new work anyway.
func (c *Cluster) applyHealth(n *node, unhealthy bool) {
	switch {
	case n.State == model.NodeDecommissioning || n.State == model.NodeRunning && !unhealthy:
	case !unhealthy:
		c.schedule(n)
	case n.State != model.NodeUnhealthy:
		c.unschedule(n, model.NodeUnhealthy)
	}
}

func (c *Cluster) measure(n *node, whole, containers model.Utilization) {
	scaled := func(used float64, i int) int64 {
		return int64(used / float64(max(n.Physical[i], 1)) * float64(n.Capacity[i]))
	}
	utilized := resource.Of(scaled(float64(whole.PhysicalMB), resource.Memory), scaled(whole.CPU, resource.VCores))
	c.utilized, n.utilized = c.utilized.Minus(n.utilized).Plus(utilized), utilized
	n.NodeUtilization, n.ContainersUtilization = whole, containers
}

func (c *Cluster) reportedComplete(n *node, done *Completion) {
	ct := n.containers.get(done.ID)
	if ct == nil {
		if !c.recoverCompletion(n, done) {
			n.orders.Forget = append(n.orders.Forget, done.ID)
			c.appOnNode(done.ID.Attempt.App, n)
		}
		return
	}
	if ct.state == model.ContainerAcquired {
		c.started(ct)
	}
	if ct.state != model.ContainerExited {
		c.exited(ct, done.Exit, done.Diagnostics)
	}
}

func (c *Cluster) reportedRunning(n *node, ids []yarnid.Container) {
	listed := 0
	for _, id := range ids {
		ct := n.containers.get(id)
		switch {
		case ct == nil:
			n.orders.Stop = append(n.orders.Stop, id)
			c.appOnNode(id.Attempt.App, n)
			continue
		case ct.state == model.ContainerExited || ct.listed == n.beats && ct.seen:
			continue
		case ct.state == model.ContainerAcquired:
			c.started(ct)
		case ct.state == model.ContainerStopping:
			n.orders.Stop = append(n.orders.Stop, id)
		}
		ct.listed, ct.seen = n.beats, true
		listed++
	}
	if listed < n.started {
		c.findMissing(n)
	}
}

// findMissing ends the started containers that their node no longer lists. As in
// RMNodeImpl, a node may take its time to list an AM that it has accepted.
func (c *Cluster) findMissing(n *node) {
	for ct := range n.containers.all() {
		owed := ct.state == model.ContainerStopping || ct.state == model.ContainerRunning && (ct.seen || ct.launchedIn != n.session)
		if owed && ct.listed < n.beats {
			c.exited(ct, yarn.ExitAborted, fmt.Sprintf("Container %s was running but not reported from %s", ct.id, n.ID))
		}
	}
}

// appOnNode handles a node's mention of an application that may have ended, or
// that we may never have known.
func (c *Cluster) appOnNode(id yarnid.App, n *node) {
	if a := c.apps[id]; a != nil && a.live != nil {
		c.link(a, n)
	} else if !slices.Contains(n.orders.EndedApps, id) {
		n.orders.EndedApps = append(n.orders.EndedApps, id)
	}
}
