package hadoop

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// attemptsAPI serves an application's attempts and their containers.
type attemptsAPI struct {
	*values
	clients *cluster.ClientService
}

func (a *attemptsAPI) attempts(r *http.Request) (reply, error) {
	app, err := findApp(a.view, r)
	if err != nil {
		return reply{}, err
	}
	attempts, err := a.view.Attempts(caller.Name(r), app.ID)
	if err != nil {
		return reply{}, err
	}
	return document(jersey.Wrapped, "appAttempts", func(w *jersey.Writer) {
		jersey.List(w, "appAttempt", attempts, func(at *model.Attempt) { a.writeListedAttempt(w, at) })
	})
}

// writeListedAttempt writes the form that an attempt has in a list. Alone it has
// another, which Hadoop shares with its history server.
func (a *attemptsAPI) writeListedAttempt(w *jersey.Writer, at *model.Attempt) {
	container, ports := "", ""
	if at.Node != "" {
		container, ports = at.Container.String(), "null"
	}
	w.Int("id", int64(at.ID.Number))
	w.Int("startTime", model.Millis(at.Started))
	w.Int("finishedTime", model.Millis(at.Finished))
	w.Text("containerId", container)
	w.Text("nodeHttpAddress", at.NodeHTTP)
	w.Text("nodeId", at.Node)
	w.Text("logsLink", a.view.Info().Absolute(at.LogURL))
	w.Text("blacklistedNodes", strings.Join(at.Blacklist, ", "))
	if at.Node != "" {
		w.Text("nodesBlacklistedBySystem", strings.Join(at.Avoided, ", "))
	}
	w.Text("appAttemptId", at.ID.String())
	w.Text("exportPorts", ports)
	w.Text("appAttemptState", string(at.State))
}

func (a *attemptsAPI) attempt(r *http.Request) (reply, error) {
	id, err := attemptOf(r)
	if err != nil {
		return reply{}, err
	}
	at, err := a.view.Attempt(caller.Name(r), id)
	if err != nil {
		return reply{}, err
	}
	if aborted(&at) {
		at.Host, at.RPCPort, at.OriginalURL = notApplicable, -1, at.TrackingURL
	}
	return document(jersey.Mapped, "appAttempt", func(w *jersey.Writer) {
		w.Text("appAttemptId", at.ID.String())
		w.Text("host", at.Host)
		w.Int("rpcPort", int64(at.RPCPort))
		w.Text("trackingUrl", cmp.Or(at.TrackingURL, notApplicable))
		w.Text("originalTrackingUrl", cmp.Or(at.OriginalURL, notApplicable))
		w.Text("diagnosticsInfo", at.Diagnostics)
		w.Text("appAttemptState", string(at.State))
		if at.Node != "" {
			w.Text("amContainerId", at.Container.String())
		}
		w.Int("startedTime", model.Millis(at.Started))
		w.Int("finishedTime", model.Millis(at.Finished))
	})
}

func attemptOf(r *http.Request) (yarnid.Attempt, error) {
	app, err := yarnid.ParseApp(r.PathValue("appid"))
	if err != nil {
		return yarnid.Attempt{}, err
	}
	id, err := yarnid.ParseAttempt(r.PathValue("appattemptid"))
	if err == nil && id.App != app {
		err = refusal.NotFound.Errorf("appId and appAttemptId don't match")
	}
	return id, err
}

func (a *attemptsAPI) containers(r *http.Request) (reply, error) {
	id, err := attemptOf(r)
	if err != nil {
		return reply{}, err
	}
	containers, err := a.view.Containers(caller.Name(r), id)
	if err != nil {
		return reply{}, err
	}
	return document(jersey.Mapped, "containers", func(w *jersey.Writer) {
		jersey.List(w, "container", containers, func(c *model.Container) { a.writeContainer(w, c) })
	})
}

func (a *attemptsAPI) container(r *http.Request) (reply, error) {
	attempt, err := attemptOf(r)
	if err != nil {
		return reply{}, err
	}
	id, err := yarnid.ParseContainer(r.PathValue("containerid"))
	if err != nil {
		return reply{}, err
	}
	if id.Attempt != attempt {
		return reply{}, refusal.NotFound.Errorf("appAttemptId and containerId don't match")
	}
	c, err := a.view.Container(caller.Name(r), id)
	if err != nil {
		return reply{}, err
	}
	return document(jersey.Mapped, "container", func(w *jersey.Writer) { a.writeContainer(w, &c) })
}

// writeContainer writes a live container, the only kind that is kept. To Hadoop
// all such are RUNNING, and have no end or exit status.
func (a *attemptsAPI) writeContainer(w *jersey.Writer, c *model.Container) {
	w.Text("containerId", c.ID.String())
	w.Int("allocatedMB", c.Size[resource.Memory])
	w.Int("allocatedVCores", c.Size[resource.VCores])
	w.Text("assignedNodeId", c.Node)
	w.Int("priority", int64(c.Key.Priority))
	w.Int("startedTime", model.Millis(c.Created))
	w.Int("finishedTime", 0)
	w.Int("elapsedTime", a.elapsed(c.Created, time.Time{}))
	w.Text("logUrl", a.view.Info().Absolute(c.LogURL()))
	w.Int("containerExitStatus", 0)
	w.Text("containerState", "RUNNING")
	w.Text("nodeHttpAddress", a.view.Info().Absolute(c.NodeHTTP))
	w.Text("nodeId", c.Node)
	w.Element("allocatedResources", func() {
		jersey.List(w, "entry", a.info.Types, func(t *resource.Type) { a.writeEntry(w, a.info.Types.Index(t.Name), c.Size) })
	})
	w.Text("exposedPorts", "")
}

func (a *attemptsAPI) signal(r *http.Request) (reply, error) {
	id, err := yarnid.ParseContainer(r.PathValue("containerid"))
	if err != nil {
		return reply{}, err
	}
	command, err := enum[yarnpb.SignalContainerCommand]("command", r.PathValue("command"), "")
	if err != nil {
		return reply{}, err
	}
	return done(a.clients.Signal(caller.Name(r), cluster.Signal{Container: id, Command: int32(command)}))
}
