package view

import (
	"slices"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/history"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Preemptions lists at most limit recent preemptions, newest first, of the
// application if one is given. It leaves out what the user may not view.
func (r *Reader) Preemptions(user string, app *yarnid.App, limit int) (found []model.Preemption) {
	who := r.viewer(user)
	for p := range r.from.History.Preemptions(app) {
		if len(found) >= limit {
			break
		}
		if who.mayViewContainer(&p.Container) {
			found = append(found, p)
		}
	}
	return found
}

// Endings lists, by id, the containers of an application that are gone and still
// remembered. Its AMs always are, though perhaps without their exit status.
func (r *Reader) Endings(user string, id yarnid.App) ([]model.Ending, error) {
	a, err := r.viewer(user).find(id)
	if err != nil {
		return nil, err
	}
	ended := append(r.from.History.Endings(id), a.EndedAMs...)
	slices.SortStableFunc(ended, func(a, b model.Ending) int { return a.ID.Compare(b.ID) })
	return slices.CompactFunc(ended, func(a, b model.Ending) bool { return a.ID == b.ID }), nil
}

// ContainerStatus reports on a container that lives, or is remembered.
func (r *Reader) ContainerStatus(user string, id yarnid.Container) (model.ContainerStatus, error) {
	who := r.viewer(user)
	if status, found := r.ExplainContainer(who.User, id); found {
		return status, nil
	}
	for p := range r.from.History.Preemptions(&id.Attempt.App) {
		if p.ID == id && who.mayViewContainer(&p.Container) {
			return model.ContainerStatus{Ending: p.Ending(), Cause: &p.Cause}, nil
		}
	}
	ended, err := r.Endings(user, id.Attempt.App)
	if err != nil {
		return model.ContainerStatus{}, err
	}
	if i := slices.IndexFunc(ended, func(e model.Ending) bool { return e.ID == id }); i >= 0 {
		return model.ContainerStatus{Ending: ended[i]}, nil
	}
	return model.ContainerStatus{}, model.Refuse(model.ErrNoContainer, "%s is not running and is not remembered: the ResourceManager keeps the last %d "+
		"containers that ended and the last %d that were preempted, since it started", id, history.MaxEndings, history.MaxPreemptions)
}
