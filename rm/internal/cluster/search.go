package cluster

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// AppSummaries lists, in no order, the applications that Apps would.
func (c *Cluster) AppSummaries(user string, f model.Filter) []model.AppSummary {
	who := c.caller(user)
	viewer := who
	if c.opts.ListViewableOnly {
		f.Viewer = user
	}
	if cmp.Or(f.Viewer, user) != user {
		viewer = c.caller(f.Viewer)
	}
	all := slices.DeleteFunc(c.appsInOrder(), func(a *app) bool { return !matchesSubmission(&f, a) })
	summaries := make([]model.AppSummary, 0, len(all))
	var outcomes ticket
	inBatches(c, all, func(a *app) bool {
		if matchesState(&f, a) && (f.Viewer == "" || c.may(viewer, view, a)) {
			summaries, outcomes = append(summaries, c.summary(who, a)), max(outcomes, c.outcomeTicket(a))
		}
		return f.Limit <= 0 || len(summaries) < f.Limit
	})
	c.awaitIfPossible(outcomes)
	return summaries
}

func (c *Cluster) summary(who caller, a *app) model.AppSummary {
	s := model.AppSummary{
		ID: a.id, User: a.user, Name: a.name, Queue: a.queue, Type: a.kind, Tags: a.tags,
		State: a.state, Started: a.started, Finished: a.finished, Waiting: a.state == model.AppAccepted,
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
func (c *Cluster) NodeContainers(user, id string) []model.Container {
	who := c.caller(user)
	var all []*container
	c.locked(func() {
		if n := c.nodes[id]; n != nil {
			all = n.containers.list()
		}
	})

	var containers []model.Container
	inBatches(c, all, func(ct *container) bool {
		if ct.app != nil && ct.node.ID == id && c.may(who, view, ct.app) {
			containers = append(containers, ct.view())
		}
		return true
	})
	slices.SortFunc(containers, func(a, b model.Container) int { return a.ID.Compare(b.ID) })
	return containers
}
