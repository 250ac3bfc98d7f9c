package cluster

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Apps lists applications, oldest first. Those that the user may not view are
// listed without their details.
func (c *Cluster) Apps(user string, f model.Filter) []model.App {
	most, each := c.listApps(user, f)
	apps := make([]model.App, 0, most)
	for app := range each {
		apps = append(apps, *app)
	}
	return apps
}

// EachApp is Apps for a reader that keeps none: a view is valid only until the
// next. Ten thousand of them at once would take over 10 MB.
func (c *Cluster) EachApp(user string, f model.Filter) iter.Seq[*model.App] {
	_, each := c.listApps(user, f)
	return each
}

func (c *Cluster) listApps(user string, f model.Filter) (most int, each iter.Seq[*model.App]) {
	who, matches := c.caller(user), c.matchApps(user, &f)
	return len(matches), func(yield func(*model.App) bool) {
		views, shares := make([]model.App, 0, min(len(matches), batchSize)), memoryShares{}
		for batch := range paced(c, matches) {
			var outcomes ticket
			views = views[:0]
			now := c.opts.Now()
			inBatches(c, batch, func(a *app) bool {
				if matchesState(&f, a) {
					views, outcomes = append(views, c.appView(who, a, now, shares)), max(outcomes, c.outcomeTicket(a))
				}
				return true
			})
			c.awaitIfPossible(outcomes)
			for i := range views {
				if !yield(&views[i]) {
					return
				}
			}
		}
	}
}

func (c *Cluster) matchApps(user string, f *model.Filter) []*app {
	var viewer caller
	if c.opts.ListViewableOnly {
		f.Viewer = user
	}
	if f.Viewer != "" {
		viewer = c.caller(f.Viewer)
	}
	all := slices.DeleteFunc(c.appsInOrder(), func(a *app) bool { return !matchesSubmission(f, a) })
	matches := all[:0]
	inBatches(c, all, func(a *app) bool {
		if matchesState(f, a) && (f.Viewer == "" || c.may(viewer, view, a)) {
			matches = append(matches, a)
		}
		return f.Limit <= 0 || len(matches) < f.Limit
	})
	return matches
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, text) })
}

func isBelow(queue, ancestor string) bool {
	rest, ok := strings.CutPrefix(queue, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

// within compares in milliseconds, as callers see times.
func within(t, from, to time.Time) bool {
	millis := max(t.UnixMilli(), 0)
	return (from.IsZero() || millis >= from.UnixMilli()) && (to.IsZero() || millis <= to.UnixMilli())
}

// matchesSubmission reads only fields that never change, so it needs no lock.
func matchesSubmission(f *model.Filter, a *app) bool {
	hasTag := func(tag string) bool { return containsFold(a.tags, tag) }
	return (len(f.Users) == 0 || slices.Contains(f.Users, a.user)) &&
		(len(f.Types) == 0 || containsFold(f.Types, a.kind)) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(f.Tags, hasTag)) &&
		(f.Name == "" || f.Name == a.name) &&
		within(a.started, f.StartedFrom, f.StartedTo)
}

func matchesState(f *model.Filter, a *app) bool {
	holdsApp := func(queue string) bool {
		return isBelow(a.queue, queue) || isBelow(strings.TrimPrefix(a.queue, "root."), queue)
	}
	return (len(f.States) == 0 || slices.Contains(f.States, a.state)) &&
		(f.FinalStatus == "" || f.FinalStatus == a.finalStatus) &&
		(len(f.Queues) == 0 || slices.ContainsFunc(f.Queues, holdsApp)) &&
		within(a.finished, f.FinishedFrom, f.FinishedTo)
}
