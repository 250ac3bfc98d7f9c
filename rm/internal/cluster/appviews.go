package cluster

import (
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// App returns an application, without its details if the user may not view it.
func (c *Cluster) App(user string, id yarnid.App) (model.App, error) {
	who := c.caller(user)
	var outcome ticket
	defer func() { c.awaitIfPossible(outcome) }()
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.apps[id]
	if a == nil {
		return model.App{}, model.NoApp(id)
	}
	outcome = c.outcomeTicket(a)
	return c.appView(who, a, c.opts.Now(), memoryShares{}), nil
}

// outcomeTicket is what a reader waits for, so that nobody is told of an end
// which a restart would undo. While the store fails, reports matter more.
func (c *Cluster) outcomeTicket(a *app) ticket {
	if a.state.Ended() && c.journal.failure == nil {
		return a.ticket
	}
	return 0
}

// memoryShares remembers queues' fair shares for the length of one listing, since
// the scheduler's view of a queue costs more than that of an application.
type memoryShares map[string]int64

func (c *Cluster) memoryShare(queue string, known memoryShares) int64 {
	if _, found := known[queue]; !found {
		if q, ok := c.sched.Queue(queue); ok {
			known[queue] = q.Share[resource.Memory]
		}
	}
	return known[queue]
}

func (c *Cluster) appView(who caller, a *app, now time.Time, shares memoryShares) model.App {
	v := model.App{
		ID: a.id, User: a.user, Name: a.name, Queue: a.queue, Type: a.kind, Tags: a.tags,
		Priority: a.priority, Unmanaged: a.unmanaged, Label: a.label, AMLabel: a.amLabel, LabelGiven: a.labelGiven,
		State: a.state, FinalStatus: a.finalStatus,
		Started: a.started, Launched: a.launched, Finished: a.finished, Expires: a.expires,
	}
	if !c.may(who, view, a) {
		v.Hidden = true
		v.Attempt = model.Attempt{ID: yarnid.Attempt{App: a.id, Number: -1}, Host: "N/A", RPCPort: -1}
		return v
	}
	v.Progress, v.Diagnostics, v.Attempt = a.progress, c.diagnostics(a), c.attemptView(a, a.current())
	v.Totals, v.LogAggregation = a.meter.read(now), c.logStatus(a)
	if a.state.Ended() {
		return v
	}
	scheduled, _ := c.sched.App(a.id)
	v.Usage = scheduled.Usage
	if used := v.Usage.Allocated[resource.Memory]; used > 0 {
		v.ClusterPercent = percent(used, c.sched.Cluster().Capacity[resource.Memory])
		v.QueuePercent = percent(used, c.memoryShare(a.queue, shares))
	}
	return v
}

func percent(part, whole int64) float32 {
	if whole <= 0 {
		return 0
	}
	return float32(100 * float64(part) / float64(whole))
}

// diagnostics says how an application ended, or else what its AM waits for.
func (c *Cluster) diagnostics(a *app) string {
	if a.state.Ended() {
		return a.diagnostics
	}
	var lines []string
	state := a.current().State
	if state == model.AttemptScheduled || a.gang {
		for _, reason := range c.why(a) {
			switch {
			case reason.AM:
				lines = append(lines, "Application is waiting for its AM container: "+reason.Message)
			case reason.Code == fairsched.ReasonGangMismatch:
				lines = append(lines, reason.Message)
			}
		}
	}
	if state == model.AttemptAllocated || state == model.AttemptLaunched && !a.unmanaged {
		lines = append(lines, "AM container is launched, waiting for AM container to Register with RM")
	}
	return strings.Join(lines, "\n")
}

func (c *Cluster) attemptView(a *app, at *attempt) model.Attempt {
	v := at.Attempt
	switch {
	case at.State == model.AttemptFailed || at.State == model.AttemptKilled:
		v.TrackingURL = c.opts.WebURL + "/cluster/app/" + a.id.String()
	case a.unmanaged:
		v.TrackingURL = at.OriginalURL
	default:
		v.TrackingURL = c.opts.ProxyURL + "/proxy/" + a.id.String() + "/"
	}
	return v
}

// Why says what keeps an application and its asks waiting.
func (c *Cluster) Why(user string, id yarnid.App) ([]fairsched.Reason, error) {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	a, err := c.find(who, view, id)
	if err != nil {
		return nil, err
	}
	return c.why(a), nil
}

// Asks returns what an application is waiting for, and nothing to a user who
// may not view it.
func (c *Cluster) Asks(user string, id yarnid.App) []fairsched.Ask {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.find(who, view, id); err != nil {
		return nil
	}
	return c.sched.Asks(id)
}

// Attempts lists an application's attempts, oldest first.
func (c *Cluster) Attempts(user string, id yarnid.App) ([]model.Attempt, error) {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	a, err := c.find(who, view, id)
	if err != nil {
		return nil, err
	}
	attempts := make([]model.Attempt, len(a.attempts))
	for i, at := range a.attempts {
		attempts[i] = c.attemptView(a, at)
		if !at.State.Ended() {
			attempts[i].Blacklist = c.sched.Blacklist(id)
		}
	}
	return attempts, nil
}

// Attempt returns one attempt.
func (c *Cluster) Attempt(user string, id yarnid.Attempt) (model.Attempt, error) {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	a, at, err := c.findAttempt(who, view, id)
	if err != nil {
		return model.Attempt{}, err
	}
	return c.attemptView(a, at), nil
}

// Containers lists, by id, the live containers of an attempt, which include
// those that it kept from earlier ones.
func (c *Cluster) Containers(user string, id yarnid.Attempt) ([]model.Container, error) {
	who := c.caller(user)
	var all []*container
	var err error
	c.locked(func() {
		var a *app
		var at *attempt
		if a, at, err = c.findAttempt(who, view, id); err == nil && !at.State.Ended() {
			all = a.containers.list()
		}
	})

	containers := make([]model.Container, 0, len(all))
	inBatches(c, all, func(ct *container) bool {
		if ct.app != nil {
			containers = append(containers, ct.view())
		}
		return true
	})
	slices.SortFunc(containers, func(a, b model.Container) int { return a.ID.Compare(b.ID) })
	return containers, err
}

// Container returns a live container.
func (c *Cluster) Container(user string, id yarnid.Container) (model.Container, error) {
	who := c.caller(user)
	c.mu.Lock()
	defer c.mu.Unlock()
	ct, err := c.findContainer(who, view, id)
	if err != nil {
		return model.Container{}, err
	}
	return ct.view(), nil
}
