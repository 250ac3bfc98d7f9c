// Package hadoop serves Hadoop's ResourceManager REST API, /ws/v1/cluster. The
// names, order and notation of every reply are Hadoop's; conformance/rest
// compares them with a running one.
package hadoop

import (
	"errors"
	"net/http"

	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

// Prefix is the path that every route begins with.
const Prefix = "/ws/v1/cluster"

// Settings are the site's choices about the API.
type Settings struct {
	// Submissions is false where applications may not be submitted over HTTP.
	Submissions bool
	// OnlyViewable leaves out of lists what the caller may not view.
	OnlyViewable bool
	// FoldTags turns submitted tags to lower case, as Hadoop's RPC clients do.
	FoldTags bool
	// LoginUser runs the ResourceManager.
	LoginUser string
	// ElectionStatus may be nil.
	ElectionStatus func() ElectionStatus
	// Tokens is nil with security off.
	Tokens *delegation.Manager
}

type api struct {
	Settings
	cluster *cluster.Cluster
	view    *view.Reader
	info    model.Info
}

// reply is a document, or only a status if root is empty.
type reply struct {
	status   int
	location string
	json     jersey.Notation
	root     string
	body     func(*jersey.Writer)
}

func document(json jersey.Notation, root string, body func(*jersey.Writer)) (reply, error) {
	return reply{status: http.StatusOK, json: json, root: root, body: body}, nil
}

// done is the reply to a change that has nothing to report.
func done(err error) (reply, error) { return reply{status: http.StatusOK}, err }

type route struct {
	method, path string
	answer       func(*api, *http.Request) (reply, error)
}

const (
	get  = http.MethodGet
	post = http.MethodPost
	put  = http.MethodPut
)

var routes = []route{
	{get, "", (*api).clusterInfo},
	{get, "/info", (*api).clusterInfo},
	{get, "/userinfo", (*api).userInfo},
	{get, "/metrics", (*api).metrics},
	{get, "/scheduler", (*api).scheduler},
	{get, "/scheduler-overview", (*api).schedulerOverview},
	{get, "/queues/{queue}/access", (*api).queueAccess},

	{get, "/nodes", (*api).nodes},
	{get, "/nodes/{nodeId}", (*api).node},
	{post, "/nodes/{nodeId}/resource", (*api).resizeNode},

	{get, "/apps", (*api).apps},
	{post, "/apps", (*api).submit},
	{post, "/apps/new-application", (*api).newApplication},
	{get, "/appstatistics", (*api).appStatistics},
	{get, "/apps/{appid}", (*api).app},
	{get, "/apps/{appid}/state", (*api).state},
	{put, "/apps/{appid}/state", (*api).setState},
	{get, "/apps/{appid}/queue", (*api).queue},
	{put, "/apps/{appid}/queue", (*api).setQueue},
	{get, "/apps/{appid}/priority", (*api).priority},
	{put, "/apps/{appid}/priority", (*api).setPriority},
	{get, "/apps/{appid}/timeouts", (*api).timeouts},
	{get, "/apps/{appid}/timeouts/{type}", (*api).timeout},
	{put, "/apps/{appid}/timeout", (*api).setTimeout},
	{get, "/apps/{appid}/appattempts", (*api).attempts},
	{get, "/apps/{appid}/appattempts/{appattemptid}", (*api).attempt},
	{get, "/apps/{appid}/appattempts/{appattemptid}/containers", (*api).containers},
	{get, "/apps/{appid}/appattempts/{appattemptid}/containers/{containerid}", (*api).container},
	{post, "/containers/{containerid}/signal/{command}", (*api).signal},

	{get, "/get-node-labels", (*api).labels},
	{get, "/get-rm-node-labels", (*api).partitions},
	{get, "/get-node-to-labels", (*api).nodesToLabels},
	{get, "/label-mappings", (*api).labelsToNodes},
	{get, "/nodes/{nodeId}/get-labels", (*api).labelsOfNode},
	{post, "/add-node-labels", (*api).addLabels},
	{post, "/remove-node-labels", (*api).removeLabels},
	{post, "/replace-node-to-labels", (*api).relabelNodes},
	{post, "/nodes/{nodeId}/replace-labels", (*api).relabelNode},

	{post, "/delegation-token", (*api).issueToken},
	{post, "/delegation-token/expiration", (*api).renewToken},
	{http.MethodDelete, "/delegation-token", (*api).cancelToken},
}

// Why the rest of Hadoop's routes are refused.
const (
	noActivities   = "it traces the CapacityScheduler; GET /ws/v1/fairisle/apps/{id}/why says why an application waits"
	noMutableConf  = "it edits the CapacityScheduler's queues; change the allocation file instead"
	noReservations = "it belongs to Hadoop's ReservationSystem; a gang reserves room for an application"
	noLogDump      = "it changes the level of a Java logger"
)

var refused = []struct{ method, path, why string }{
	{get, "/scheduler/activities", noActivities},
	{get, "/scheduler/bulk-activities", noActivities},
	{get, "/scheduler/app-activities/{appid}", noActivities},
	{post, "/scheduler/logs", noLogDump},
	{get, "/scheduler-conf", noMutableConf},
	{put, "/scheduler-conf", noMutableConf},
	{get, "/scheduler-conf/format", noMutableConf},
	{post, "/scheduler-conf/validate", noMutableConf},
	{get, "/scheduler-conf/version", noMutableConf},
	{post, "/reservation/new-reservation", noReservations},
	{post, "/reservation/submit", noReservations},
	{post, "/reservation/update", noReservations},
	{post, "/reservation/delete", noReservations},
	{get, "/reservation/list", noReservations},
}

// Mount adds every one of Hadoop's routes, served or refused.
func Mount(router *refusal.Router, c *cluster.Cluster, settings Settings) {
	a := &api{Settings: settings, cluster: c, view: c.View(), info: c.View().Info()}
	for _, rt := range routes {
		router.Handle(rt.method, Prefix+rt.path, func(w http.ResponseWriter, r *http.Request) error {
			answer, err := rt.answer(a, r)
			if err != nil {
				return asJava(err)
			}
			answer.send(w, r)
			return nil
		})
	}
	for _, rt := range refused {
		router.Handle(rt.method, Prefix+rt.path, func(http.ResponseWriter, *http.Request) error {
			return refusal.Unsupported.Errorf("Fairisle does not support %s %s%s: %s", rt.method, Prefix, rt.path, rt.why)
		})
	}
}

func (a reply) send(w http.ResponseWriter, r *http.Request) {
	if a.location != "" {
		w.Header().Set("Location", a.location)
	}
	if a.root != "" {
		jersey.Reply(w, r, a.status, a.json, a.root, a.body)
		return
	}
	w.Header().Set("Content-Type", jersey.Choose(r, jersey.Bare).ContentType())
	w.WriteHeader(a.status)
}

// asJava puts the cause's class before the message where Hadoop does, because
// scripts match on the whole of it.
func asJava(err error) error {
	e := refusal.Of(err)
	if e.Kind != refusal.BadRequest && e.Kind != refusal.NotFound && e.Kind != refusal.Forbidden {
		return e
	}
	const exceptions = "org.apache.hadoop.yarn.exceptions."
	cause := "java.lang.Exception"
	switch {
	case errors.Is(err, model.ErrNoApp):
		cause = exceptions + "ApplicationNotFoundException"
	case errors.Is(err, model.ErrNoAttempt):
		cause = exceptions + "ApplicationAttemptNotFoundException"
	case errors.Is(err, model.ErrNoContainer):
		cause = exceptions + "ContainerNotFoundException"
	}
	return e.Errorf("%s: %s", cause, e.Message)
}
