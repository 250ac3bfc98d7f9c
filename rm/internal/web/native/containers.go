package native

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

const defaultPreemptions = 100

func (a api) containers(r *http.Request) (*restapi.Containers, error) {
	id, err := yarnid.ParseApp(r.PathValue("app"))
	if err != nil {
		return nil, err
	}
	all, err := a.everyContainer(caller.Name(r), id)
	return &restapi.Containers{Containers: convert(all, a.container)}, err
}

// everyContainer gives a live container as an Ending that has no time.
func (a api) everyContainer(user string, id yarnid.App) ([]model.Ending, error) {
	if err := a.view.MayView(user, id); err != nil {
		return nil, err
	}
	app, err := a.view.App(user, id)
	if err != nil {
		return nil, err
	}
	live, err := a.view.Containers(user, app.Attempt.ID)
	if err != nil {
		return nil, err
	}
	// Read second and listed first, so that one that ends meanwhile is there once, as ended.
	all, err := a.view.Endings(user, id)
	for _, ct := range live {
		all = append(all, model.Ending{Container: ct})
	}
	slices.SortStableFunc(all, func(a, b model.Ending) int { return a.ID.Compare(b.ID) })
	return slices.CompactFunc(all, func(a, b model.Ending) bool { return a.ID == b.ID }), err
}

func (a api) container(e model.Ending) restapi.Container {
	return restapi.Container{
		ID: e.ID.String(), Node: e.Node, HTTPAddress: e.NodeHTTP, Size: a.amounts(e.Size), AM: e.AM,
		Started: model.Millis(e.Created), Finished: model.Millis(e.Ended), ExitStatus: e.Exit, Diagnostics: e.Diagnostics,
	}
}

func (a api) preemptions(r *http.Request) (_ *restapi.Preemptions, err error) {
	query, limit := r.URL.Query(), defaultPreemptions
	if text := query.Get(restapi.LimitParam); query.Has(restapi.LimitParam) {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return nil, refusal.BadRequest.Errorf("%s is %q; give a whole number from 1", restapi.LimitParam, text)
		}
	}
	var app *yarnid.App
	if query.Has(restapi.AppParam) {
		id, err := yarnid.ParseApp(query.Get(restapi.AppParam))
		if err != nil {
			return nil, err
		}
		app = &id
	}
	return &restapi.Preemptions{Preemptions: convert(a.view.Preemptions(caller.Name(r), app, limit), a.preemption)}, nil
}

func (a api) preemption(p model.Preemption) restapi.Preemption {
	return restapi.Preemption{
		Container: a.container(p.Ending()), Cause: cause(&p.Cause),
		Application: p.ID.Attempt.App.String(), Name: p.AppName, User: p.User, Queue: p.Queue,
	}
}
