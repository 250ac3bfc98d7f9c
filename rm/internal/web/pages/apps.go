package pages

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
)

// appRow is an application in a list, with the first of its reasons for waiting.
type appRow struct {
	model.App
	Reason string
}

type appsPage struct {
	List *listing
	Tabs []tab
	Rows []appRow
}

func (s *site) apps(r *http.Request) (p appsPage, err error) {
	usual := []model.AppState{model.AppAccepted, model.AppRunning, model.AppFinished, model.AppFailed, model.AppKilled}
	// Hadoop's pages link to these, which here are over before a submission is answered.
	passing := []model.AppState{model.AppNew, "NEW_SAVING", "SUBMITTED"}
	state, err := readState(r, usual, passing)
	if err != nil {
		return p, err
	}
	if p.List, err = readListing(r, "queue", "user", "waiting"); err != nil {
		return p, err
	}
	all := s.summaries(r, model.Filter{Queues: listOf(p.List.Param("queue")), Users: listOf(p.List.Param("user"))})
	if p.List.Param("waiting") != "" {
		all = onlyWaiting(all)
	}
	all = search(p.List, all, func(a *model.AppSummary) []string {
		return append([]string{a.ID.String(), a.Name, a.User, a.Queue, a.Type}, a.Tags...)
	})
	p.Tabs, all = stateTabs(p.List, "/cluster/apps", all, func(a *model.AppSummary) model.AppState { return a.State }, state, usual, passing)
	if err := s.appOrders().apply(p.List, all, "-started"); err != nil {
		return p, err
	}
	p.Rows = s.appRows(r, pageOf(p.List, all))
	return p, nil
}

func listOf(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

func (s *site) appOrders() orders[*model.AppSummary] {
	type row = *model.AppSummary
	now := s.view.Now()
	return orders[row]{
		"started": byStart,
		"name":    func(a, b row) int { return strings.Compare(a.Name, b.Name) },
		"user":    func(a, b row) int { return strings.Compare(a.User, b.User) },
		"queue":   func(a, b row) int { return strings.Compare(a.Queue, b.Queue) },
		"state":   func(a, b row) int { return cmp.Compare(a.State, b.State) },
		"memory":  func(a, b row) int { return cmp.Compare(a.MemoryMB, b.MemoryMB) },
		"elapsed": func(a, b row) int {
			return cmp.Compare(cmp.Or(a.Finished, now).Sub(a.Started), cmp.Or(b.Finished, now).Sub(b.Started))
		},
	}
}

func byStart(a, b *model.AppSummary) int {
	return cmp.Or(a.Started.Compare(b.Started), a.ID.Compare(b.ID))
}

func (s *site) summaries(r *http.Request, filter model.Filter) []*model.AppSummary {
	if s.onlyViewable {
		filter.Viewer = caller.Name(r)
	}
	return pointers(s.view.AppSummaries(caller.Name(r), filter))
}

func onlyWaiting(apps []*model.AppSummary) []*model.AppSummary {
	return slices.DeleteFunc(apps, func(a *model.AppSummary) bool { return !a.Waiting })
}

// appRows fetches the details of the few applications that a page shows.
func (s *site) appRows(r *http.Request, summaries []*model.AppSummary) (rows []appRow) {
	for _, summary := range summaries {
		app, err := s.view.App(caller.Name(r), summary.ID)
		if err != nil {
			continue // It has just been forgotten.
		}
		row := appRow{App: app}
		if summary.Waiting && !app.Hidden {
			row.Reason = cmp.Or(app.WaitsFor, app.Diagnostics)
		}
		rows = append(rows, row)
	}
	return rows
}

// waiting holds the first few of the applications that wait for anything.
type waiting struct {
	Rows  []appRow
	Total int
	URL   string
}

// waitingIn puts first those that have yet to start, and among equals the oldest.
func (s *site) waitingIn(r *http.Request, queue string) waiting {
	all := onlyWaiting(s.summaries(r, model.Filter{Queues: listOf(queue), States: []model.AppState{model.AppAccepted, model.AppRunning}}))
	slices.SortFunc(all, func(a, b *model.AppSummary) int { return cmp.Or(cmp.Compare(a.State, b.State), byStart(a, b)) })
	return waiting{s.appRows(r, all[:min(len(all), briefRows)]), len(all), address("/cluster/apps", url.Values{"waiting": {"true"}, "queue": listOf(queue)})}
}
