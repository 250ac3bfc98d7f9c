package rmclient

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// Overview is the cluster at one moment.
type Overview struct {
	// Time is in epoch milliseconds.
	Time    int64           `json:"time"`
	Cluster Totals          `json:"cluster"`
	Queues  []restapi.Queue `json:"queues"`
	// Apps have not ended. The few that have waited longest to start come first, then
	// the running ones by their memory, then the rest: any first part is worth seeing.
	Apps []ActiveApp `json:"apps"`
}

// Totals are figures of Hadoop's /metrics route, under its names.
type Totals struct {
	ActiveNodes           int   `json:"activeNodes"`
	UnhealthyNodes        int   `json:"unhealthyNodes"`
	DecommissioningNodes  int   `json:"decommissioningNodes"`
	LostNodes             int   `json:"lostNodes"`
	AppsRunning           int   `json:"appsRunning"`
	AppsPending           int   `json:"appsPending"`
	ContainersAllocated   int   `json:"containersAllocated"`
	ContainersPending     int   `json:"containersPending"`
	AllocatedMB           int64 `json:"allocatedMB"`
	ReservedMB            int64 `json:"reservedMB"`
	PendingMB             int64 `json:"pendingMB"`
	TotalMB               int64 `json:"totalMB"`
	AllocatedVirtualCores int64 `json:"allocatedVirtualCores"`
	TotalVirtualCores     int64 `json:"totalVirtualCores"`
}

// ActiveApp is an application with the code of its first reason to wait, if it has one.
type ActiveApp struct {
	App
	WaitsFor string `json:"waitsFor"`
}

const (
	longestWaiting = 5
	// parallelCalls bounds the load of looking up reasons.
	parallelCalls = 4
)

// Overview looks up the reasons of only the first so many applications.
func (c *Client) Overview(ctx context.Context, filter Filter, reasons int) (Overview, error) {
	o := Overview{Time: time.Now().UnixMilli(), Apps: []ActiveApp{}}
	metrics, err := get[struct{ ClusterMetrics Totals }](ctx, c, "/ws/v1/cluster/metrics")
	if o.Cluster = metrics.ClusterMetrics; err != nil {
		return o, err
	}
	if o.Queues, err = c.Queues(ctx); err != nil {
		return o, err
	}
	filter.Active = true
	apps, err := c.Apps(ctx, filter)
	for _, app := range mostTelling(apps) {
		o.Apps = append(o.Apps, ActiveApp{App: app})
	}
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for i := range o.Apps[:min(len(o.Apps), reasons)] {
		calls.Go(func() error {
			// It may have just ended, or be another's; there is no reason to show then.
			id, _ := yarnid.ParseApp(o.Apps[i].ID)
			if why, err := c.Why(ctx, id); err == nil && len(why.Reasons) > 0 {
				o.Apps[i].WaitsFor = why.Reasons[0].Code
			}
			return nil
		})
	}
	return o, cmp.Or(calls.Wait(), err)
}

// mostTelling reorders applications that are oldest first.
func mostTelling(apps []App) []App {
	var waiting, running []App
	for _, app := range apps {
		if app.State == "RUNNING" {
			running = append(running, app)
		} else {
			waiting = append(waiting, app)
		}
	}
	slices.SortStableFunc(running, func(a, b App) int { return cmp.Compare(b.Used[restapi.Memory], a.Used[restapi.Memory]) })
	first := min(len(waiting), longestWaiting)
	return slices.Concat(waiting[:first], running, waiting[first:])
}
