package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// AppSummary is enough of an application to search and sort by, and small enough
// to copy for all of them.
type AppSummary struct {
	ID                      yarnid.App
	User, Name, Queue, Type string
	Tags                    []string
	State                   AppState
	Started, Finished       time.Time
	// MemoryMB is what its containers hold. Waiting is true until its master has
	// registered, and while it has unmet asks. Of an application that the caller
	// may not view, neither tells more than State does.
	MemoryMB int64
	Waiting  bool
}

// AppSummaries lists, in no order, the applications that Apps would.
func (c *Cluster) AppSummaries(user string, f Filter) []AppSummary {
	who := c.caller(user)
	viewer := who
	if c.opts.ListViewableOnly {
		f.Viewer = user
	}
	if cmp.Or(f.Viewer, user) != user {
		viewer = c.caller(f.Viewer)
	}
	all := slices.DeleteFunc(c.appsInOrder(), func(a *app) bool { return !f.matchesSubmission(a) })
	summaries := make([]AppSummary, 0, len(all))
	var outcomes ticket
	inBatches(c, all, func(a *app) bool {
		if f.matchesState(a) && (f.Viewer == "" || c.may(viewer, view, a)) {
			summaries, outcomes = append(summaries, c.summary(who, a)), max(outcomes, c.outcomeTicket(a))
		}
		return f.Limit <= 0 || len(summaries) < f.Limit
	})
	c.awaitIfPossible(outcomes)
	return summaries
}

func (c *Cluster) summary(who caller, a *app) AppSummary {
	s := AppSummary{
		ID: a.id, User: a.user, Name: a.name, Queue: a.queue, Type: a.kind, Tags: a.tags,
		State: a.state, Started: a.started, Finished: a.finished, Waiting: a.state == AppAccepted,
	}
	// A backlog of applications that have nothing yet need not trouble the scheduler.
	if !a.state.Ended() && (!s.Waiting || !a.meter.held.IsZero()) && c.may(who, view, a) {
		scheduled, _ := c.sched.App(a.id)
		s.MemoryMB, s.Waiting = scheduled.Allocated[resource.Memory], s.Waiting || scheduled.PendingContainers > 0
	}
	return s
}

// NodeContainers lists, by id, the live containers on a node, of the applications
// that the user may view.
func (c *Cluster) NodeContainers(user, id string) []Container {
	who := c.caller(user)
	var all []*container
	c.locked(func() {
		if n := c.nodes[id]; n != nil {
			all = n.containers.list()
		}
	})

	var containers []Container
	inBatches(c, all, func(ct *container) bool {
		if ct.app != nil && ct.node.ID == id && c.may(who, view, ct.app) {
			containers = append(containers, ct.view())
		}
		return true
	})
	slices.SortFunc(containers, func(a, b Container) int { return a.ID.Compare(b.ID) })
	return containers
}
