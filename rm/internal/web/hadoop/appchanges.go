package hadoop

import (
	"net/http"
	"strconv"

	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// changesAPI reads and changes single aspects of an application, such as its queue.
type changesAPI struct {
	view    *view.Reader
	writer  appWriter
	clients *cluster.ClientService
}

// The roots of the documents that are both read and written.
const (
	stateRoot    = "appstate"
	queueRoot    = "appqueue"
	priorityRoot = "applicationpriority"
	timeoutRoot  = "timeout"
)

// lifetime is the only type of timeout.
const lifetime = "LIFETIME"

// aspect answers with one part of the application that the path names.
func (a *changesAPI) aspect(r *http.Request, json jersey.Notation, root string, write func(*jersey.Writer, *model.App)) (reply, error) {
	app, err := findApp(a.view, r)
	if err != nil {
		return reply{}, err
	}
	return document(json, root, func(w *jersey.Writer) { write(w, &app) })
}

// change applies the request's body to the application that the path names,
// and answers as show does afterwards.
func change[Body any](a *changesAPI, r *http.Request, root string, show func(*http.Request) (reply, error), apply func(user string, app *model.App, body *Body) error) (reply, error) {
	app, err := findApp(a.view, r)
	if err != nil {
		return reply{}, err
	}
	body, err := jersey.Read[Body](r, root)
	if err != nil {
		return reply{}, err
	}
	if err := apply(caller.Name(r), &app, body); err != nil {
		return reply{}, err
	}
	return show(r)
}

func (a *changesAPI) state(r *http.Request) (reply, error) {
	return a.aspect(r, jersey.Mapped, stateRoot, func(w *jersey.Writer, app *model.App) { w.Text("state", string(app.State)) })
}

func (a *changesAPI) setState(r *http.Request) (reply, error) {
	type body struct {
		State       model.AppState `xml:"state"`
		Diagnostics string         `xml:"diagnostics"`
	}
	return change(a, r, stateRoot, a.state, func(user string, app *model.App, target *body) error {
		switch target.State {
		case app.State:
			auditlog.Of(r).Action = "" // Nothing was asked for.
			return a.clients.AwaitStored(app.ID)
		case model.AppKilled:
			auditlog.Of(r).Detail = target.Diagnostics
			return a.clients.Kill(user, app.ID, target.Diagnostics)
		}
		return refusal.BadRequest.Errorf("Only 'KILLED' is allowed as a target state.")
	})
}

func (a *changesAPI) queue(r *http.Request) (reply, error) {
	return a.aspect(r, jersey.Bare, queueRoot, func(w *jersey.Writer, app *model.App) { w.Text("queue", app.Queue) })
}

func (a *changesAPI) setQueue(r *http.Request) (reply, error) {
	type body struct {
		Queue string `xml:"queue"`
	}
	return change(a, r, queueRoot, a.queue, func(user string, app *model.App, target *body) error {
		auditlog.Of(r).Detail = target.Queue
		switch target.Queue {
		case "":
			return missing("queue")
		case app.Queue:
			return a.clients.AwaitStored(app.ID)
		}
		return a.clients.Move(user, app.ID, target.Queue)
	})
}

func (a *changesAPI) priority(r *http.Request) (reply, error) {
	return a.aspect(r, jersey.Bare, priorityRoot, func(w *jersey.Writer, app *model.App) { w.Int("priority", int64(app.Priority)) })
}

func (a *changesAPI) setPriority(r *http.Request) (reply, error) {
	type body struct {
		Priority *int32 `xml:"priority"`
	}
	return change(a, r, priorityRoot, a.priority, func(user string, app *model.App, target *body) error {
		if target.Priority == nil {
			return missing("priority")
		}
		auditlog.Of(r).Detail = strconv.Itoa(int(*target.Priority))
		_, err := a.clients.SetPriority(user, app.ID, *target.Priority)
		return err
	})
}

func (a *changesAPI) timeouts(r *http.Request) (reply, error) {
	return a.aspect(r, jersey.Wrapped, "timeouts", a.writer.writeTimeouts)
}

func (a *changesAPI) timeout(r *http.Request) (reply, error) {
	if err := checkTimeoutType(r.PathValue("type")); err != nil {
		return reply{}, err
	}
	return a.lifetime(r)
}

func (a *changesAPI) lifetime(r *http.Request) (reply, error) {
	return a.aspect(r, jersey.Wrapped, timeoutRoot, a.writer.writeTimeout)
}

func (a *changesAPI) setTimeout(r *http.Request) (reply, error) {
	type body struct {
		Type   string `xml:"type"`
		Expiry string `xml:"expiryTime"`
	}
	return change(a, r, timeoutRoot, a.lifetime, func(user string, app *model.App, target *body) error {
		if target.Type == "" || target.Expiry == "" {
			return missing("type or no expiryTime")
		}
		if err := checkTimeoutType(target.Type); err != nil {
			return err
		}
		auditlog.Of(r).Detail = target.Expiry
		at, err := model.ParseExpiry(target.Expiry)
		if err != nil {
			return err
		}
		_, err = a.clients.SetExpiry(user, app.ID, at)
		return err
	})
}

func checkTimeoutType(text string) error {
	types := []string{lifetime}
	if _, ok := oneOf(text, types); !ok {
		return invalid("timeout type", text, types)
	}
	return nil
}
