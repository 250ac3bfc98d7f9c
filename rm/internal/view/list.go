package view

import (
	"iter"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Apps lists applications, oldest first. Those that the user may not view are
// listed without their details.
func (r *Reader) Apps(user string, f model.Filter) []model.App {
	most, each := r.listApps(user, f)
	apps := make([]model.App, 0, most)
	for app := range each {
		apps = append(apps, *app)
	}
	return apps
}

// EachApp is Apps for a reader that keeps none: a view is valid only until the
// next. Ten thousand of them at once would take over 10 MB.
func (r *Reader) EachApp(user string, f model.Filter) iter.Seq[*model.App] {
	_, each := r.listApps(user, f)
	return each
}

func (r *Reader) listApps(user string, f model.Filter) (most int, each iter.Seq[*model.App]) {
	who := r.viewer(user)
	matching := r.matching(who, &f)
	return len(matching), func(yield func(*model.App) bool) {
		reporter := reporter{who: who, shares: MemoryShares{}}
		for batch := range slices.Chunk(matching, BatchSize) {
			reports := reporter.of(batch)
			for i := range reports {
				// A live application may have changed since it was selected.
				if matchesState(&f, &reports[i]) && !yield(&reports[i]) {
					return
				}
			}
		}
	}
}

func (r *Reader) matching(who *viewer, f *model.Filter) []*App {
	var mustView *viewer
	switch {
	case who.Name != "" && (r.from.ListViewableOnly || f.Viewer == who.Name):
		mustView = who
	case !r.from.ListViewableOnly && f.Viewer != "":
		mustView = r.viewer(f.Viewer)
	}
	all := r.from.Catalog.all()
	matching := all[:0]
	for _, a := range all {
		if matchesSubmission(f, &a.Report) && matchesState(f, &a.Report) && (mustView == nil || mustView.mayView(a)) {
			if matching = append(matching, a); len(matching) == f.Limit {
				break
			}
		}
	}
	return matching
}

// AppSummaries lists, in no order, the applications that Apps would.
func (r *Reader) AppSummaries(user string, f model.Filter) []model.AppSummary {
	who := r.viewer(user)
	matching := r.matching(who, &f)
	summaries := make([]model.AppSummary, len(matching))
	var outcome uint64
	var scheduled []*model.AppSummary
	for i, record := range matching {
		a := &record.Report
		summaries[i] = model.AppSummary{
			ID: a.ID, User: a.User, Name: a.Name, Queue: a.Queue, Type: a.Type, Tags: a.Tags,
			State: a.State, Started: a.Started, Finished: a.Finished, Waiting: a.State == model.AppAccepted,
		}
		if outcome = max(outcome, record.Outcome); !a.State.Ended() && who.mayView(record) {
			scheduled = append(scheduled, &summaries[i])
		}
	}
	ids := make([]yarnid.App, 0, BatchSize)
	for batch := range slices.Chunk(scheduled, BatchSize) {
		ids = ids[:0]
		for _, s := range batch {
			ids = append(ids, s.ID)
		}
		for i, used := range r.from.Writer.Usage(ids) {
			batch[i].MemoryMB, batch[i].Waiting = used.Allocated[resource.Memory], batch[i].Waiting || used.PendingContainers > 0
		}
	}
	r.from.Writer.AwaitOutcome(outcome)
	return summaries
}
