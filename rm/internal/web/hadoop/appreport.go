package hadoop

import (
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

// appWriter writes Hadoop's AppInfo and its parts.
type appWriter struct{ *values }

// writeApp writes Hadoop's AppInfo.
func (a *appWriter) writeApp(w *jersey.Writer, user string, app *model.App, unwanted map[field]bool) {
	w.Text("id", app.ID.String())
	w.Text("user", app.User)
	w.Text("name", app.Name)
	w.Text("queue", app.Queue)
	w.Text("state", string(app.State))
	w.Text("finalStatus", string(app.FinalStatus))
	w.Float("progress", app.Progress*100)
	a.writeTracking(w, app)
	w.Text("diagnostics", app.Diagnostics)
	w.Int("clusterId", model.Millis(a.info.Started))
	w.TextIfSet("rmClusterId", a.info.ClusterID)
	w.Text("applicationType", app.Type)
	w.Text("applicationTags", strings.Join(app.Tags, ","))
	w.Int("priority", int64(app.Priority))
	w.Int("startedTime", model.Millis(app.Started))
	if app.Unmanaged {
		w.Int("launchTime", -1)
	} else {
		w.Int("launchTime", model.Millis(app.Launched))
	}
	w.Int("finishedTime", model.Millis(app.Finished))
	w.Int("elapsedTime", a.elapsed(app.Started, app.Finished))
	a.writeAM(w, &app.Attempt)
	a.writeUsage(w, app)
	a.writePreempted(w, &app.Totals)
	if !unwanted[fieldAsks] && app.Usage.PendingContainers > 0 {
		jersey.List(w, string(fieldAsks), a.view.Asks(user, app.ID), func(ask *fairsched.Ask) { a.writeAsk(w, ask) })
	}
	w.TextIfSet("logAggregationStatus", string(app.LogAggregation))
	w.Bool("unmanagedApplication", app.Unmanaged)
	if !unwanted[fieldLabel] && app.LabelGiven {
		w.Text(string(fieldLabel), app.Label)
	}
	if !unwanted[fieldAMLabel] && !app.Unmanaged {
		w.Text(string(fieldAMLabel), app.AMLabel)
	}
	if !unwanted[fieldTimeouts] {
		w.Element(string(fieldTimeouts), func() { a.writeTimeouts(w, app) })
	}
}

func (a *appWriter) writeTracking(w *jersey.Writer, app *model.App) {
	url := app.Attempt.TrackingURL
	switch {
	case url == "" || app.State != model.AppRunning && !app.State.Ended():
		w.Text("trackingUI", "UNASSIGNED")
		return
	case app.Finished.IsZero():
		w.Text("trackingUI", "ApplicationMaster")
	default:
		w.Text("trackingUI", "History")
	}
	w.Text("trackingUrl", a.view.Info().Absolute(url))
}

func (a *appWriter) writeAM(w *jersey.Writer, attempt *model.Attempt) {
	w.TextIfSet("amContainerLogs", a.view.Info().Absolute(attempt.LogURL))
	w.TextIfSet("amHostHttpAddress", attempt.NodeHTTP)
	if attempt.Host != notApplicable && attempt.RPCPort != -1 && !aborted(attempt) {
		w.Text("amRPCAddress", net.JoinHostPort(attempt.Host, strconv.Itoa(int(attempt.RPCPort))))
	}
	w.Text("masterNodeId", attempt.Node)
}

// aborted reports whether the AM is gone without having unregistered, so
// that the addresses it gave lead nowhere.
func aborted(attempt *model.Attempt) bool {
	return attempt.State == model.AttemptFailed || attempt.State == model.AttemptKilled
}

// notApplicable is Hadoop's text for a host or address that is not known.
const notApplicable = "N/A"

func (a *appWriter) writeUsage(w *jersey.Writer, app *model.App) {
	usage := app.Usage
	if app.State.Ended() {
		usage = fairsched.Usage{Allocated: resource.All(-1), Reserved: resource.All(-1), Containers: -1}
	}
	w.Int("allocatedMB", usage.Allocated[resource.Memory])
	w.Int("allocatedVCores", usage.Allocated[resource.VCores])
	w.Int("reservedMB", usage.Reserved[resource.Memory])
	w.Int("reservedVCores", usage.Reserved[resource.VCores])
	w.Count("runningContainers", usage.Containers)
	w.Int("memorySeconds", app.Seconds[resource.Memory])
	w.Int("vcoreSeconds", app.Seconds[resource.VCores])
	w.Float("queueUsagePercentage", app.QueuePercent)
	w.Float("clusterUsagePercentage", app.ClusterPercent)
	a.writeSeconds(w, "resourceSecondsMap", app.Seconds, !app.State.Ended() || !app.Seconds.IsZero())
}

func (a *appWriter) writePreempted(w *jersey.Writer, totals *model.Totals) {
	w.Int("preemptedResourceMB", totals.Preempted[resource.Memory])
	w.Int("preemptedResourceVCores", totals.Preempted[resource.VCores])
	w.Count("numNonAMContainerPreempted", totals.PreemptedTasks)
	w.Count("numAMContainerPreempted", totals.PreemptedAMs)
	w.Int("preemptedMemorySeconds", totals.PreemptedSeconds[resource.Memory])
	w.Int("preemptedVcoreSeconds", totals.PreemptedSeconds[resource.VCores])
	a.writeSeconds(w, "preemptedResourceSecondsMap", totals.PreemptedSeconds, !totals.Preempted.IsZero())
}

// writeSeconds repeats the key "entry" in JSON, as Jersey does with a Java map.
// Clients depend on finding an object there, and not an array.
func (a *appWriter) writeSeconds(w *jersey.Writer, name string, seconds resource.Vector, counted bool) {
	w.Element(name, func() {
		for i := 0; counted && i < len(a.info.Types); i++ {
			if i <= resource.VCores || seconds[i] != 0 {
				w.Element("entry", func() { a.writeEntry(w, i, seconds) })
			}
		}
	})
}

func (a *appWriter) writeAsk(w *jersey.Writer, ask *fairsched.Ask) {
	w.Int("priority", int64(ask.Key.Priority))
	w.Int("allocationRequestId", ask.Key.RequestID)
	w.Text("resourceName", ask.Location)
	a.resources(w, "capability", ask.Size)
	w.Count("numContainers", ask.Count)
	w.Bool("relaxLocality", !ask.Strict)
	w.Text("nodeLabelExpression", ask.Label)
	w.Element("executionTypeRequest", func() {
		w.Text("executionType", "GUARANTEED")
		w.Bool("enforceExecutionType", false)
	})
}

func (a *appWriter) writeTimeouts(w *jersey.Writer, app *model.App) {
	jersey.List(w, timeoutRoot, []string{lifetime}, func(*string) { a.writeTimeout(w, app) })
}

func (a *appWriter) writeTimeout(w *jersey.Writer, app *model.App) {
	var remaining int64
	if app.Expires.IsZero() {
		remaining = -1
	} else if !app.State.Ended() {
		remaining = max(int64(app.Expires.Sub(a.view.Now())/time.Second), 0)
	}
	w.Text("type", lifetime)
	w.Text("expiryTime", model.FormatExpiry(app.Expires.Local()))
	w.Int("remainingTimeInSeconds", remaining)
}
