package view

import (
	"slices"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// App returns an application, without its details if the user may not view it.
func (r *Reader) App(user string, id yarnid.App) (model.App, error) {
	who, a := r.viewer(user), r.from.Catalog.Get(id)
	if a == nil {
		return model.App{}, model.NoApp(id)
	}
	reports := reporter{who: who, shares: MemoryShares{}}
	return reports.of([]*App{a})[0], nil
}

// reporter makes reports from records, a batch at a time and in the same room.
type reporter struct {
	who     *viewer
	shares  MemoryShares
	figures []Figures
	reports []model.App
}

// of returns reports that are valid until the next call.
func (r *reporter) of(batch []*App) []model.App {
	r.figures, r.reports = r.figures[:0], r.reports[:0]
	anyLive := false
	for _, a := range batch {
		var f Figures
		if !r.who.mayView(a) {
			r.reports = append(r.reports, withoutDetails(&a.Report))
		} else if r.reports = append(r.reports, a.Report); a.Live {
			f.App, anyLive = a, true
		}
		r.figures = append(r.figures, f)
	}
	if anyLive {
		r.who.from.Writer.Figures(r.figures, r.shares)
	}
	var outcome uint64
	for i, a := range batch {
		if f := &r.figures[i]; f.App != nil {
			a, r.reports[i] = f.App, f.report()
		}
		outcome = max(outcome, a.Outcome)
	}
	r.who.from.Writer.AwaitOutcome(outcome)
	return r.reports
}

func (f *Figures) report() model.App {
	v := f.App.Report
	if f.App.Live {
		v.Progress, v.Diagnostics, v.Totals = f.Progress, f.Diagnostics, f.Totals
		v.Usage, v.QueuePercent, v.ClusterPercent = f.Usage, f.QueuePercent, f.ClusterPercent
	}
	return v
}

// withoutDetails names what anyone may see, so that a new field is hidden by default.
func withoutDetails(a *model.App) model.App {
	return model.App{
		ID: a.ID, User: a.User, Name: a.Name, Queue: a.Queue, Type: a.Type, Tags: a.Tags,
		Priority: a.Priority, Unmanaged: a.Unmanaged, Label: a.Label, AMLabel: a.AMLabel, LabelGiven: a.LabelGiven,
		State: a.State, FinalStatus: a.FinalStatus,
		Started: a.Started, Launched: a.Launched, Finished: a.Finished, Expires: a.Expires,
		Hidden: true, Attempt: model.Attempt{ID: yarnid.Attempt{App: a.ID, Number: -1}, Host: "N/A", RPCPort: -1},
	}
}

// Owner returns an application's user, or "" if it is not known.
func (r *Reader) Owner(id yarnid.App) string {
	if a := r.from.Catalog.Get(id); a != nil {
		return a.Report.User
	}
	return ""
}

// Attempts lists an application's attempts, oldest first.
func (r *Reader) Attempts(user string, id yarnid.App) ([]model.Attempt, error) {
	a, err := r.viewer(user).find(id)
	if err != nil {
		return nil, err
	}
	attempts := slices.Clone(a.Attempts)
	if current := &attempts[len(attempts)-1]; !current.State.Ended() {
		current.Blacklist = r.from.Writer.Blacklist(id)
	}
	return attempts, nil
}

// Attempt returns one attempt.
func (r *Reader) Attempt(user string, id yarnid.Attempt) (model.Attempt, error) {
	a, err := r.viewer(user).find(id.App)
	if err != nil {
		return model.Attempt{}, err
	}
	if i := slices.IndexFunc(a.Attempts, func(at model.Attempt) bool { return at.ID == id }); i >= 0 {
		return a.Attempts[i], nil
	}
	return model.Attempt{}, model.NoAttempt(id)
}

// ClientKey returns the key that signs the tokens of an AM's clients. It is nil
// if security is off, and unless the AM has been launched and may be running.
func (r *Reader) ClientKey(id yarnid.Attempt) []byte {
	if a := r.from.Catalog.Get(id.App); a != nil && a.Report.Attempt.ID == id {
		return a.ClientKey
	}
	return nil
}
