package cluster

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

type app struct {
	// These never change.
	id                 yarnid.App
	user, name, kind   string
	tags               []string
	label, amLabel     string
	labelGiven         bool
	unmanaged, gang    bool
	keepContainers     bool
	viewers, modifiers acl.List
	maxAttempts        int
	// failureWindow, if positive, is how long a failure counts.
	failureWindow time.Duration
	started       time.Time

	state              AppState
	finalStatus        FinalStatus
	queue              string
	priority           int32
	progress           float32
	diagnostics        string
	launched, finished time.Time
	expires            time.Time
	lifetime           deadline

	// attempts ends with the current one.
	attempts []*attempt
	// failures holds the times of those that count towards maxAttempts.
	failures []time.Time
	avoid    []string

	tally *tally
	// counted is the column of the tally that the application is in.
	counted column
	meter   meter
	logs    logProgress

	// live is nil once nothing of the application is meant to run.
	*live
}

// live is the part of an application that history has no use for.
type live struct {
	submission *yarnpb.ApplicationSubmissionContext
	// containers are those that the application takes to be alive.
	containers map[yarnid.Container]*container
	// nodes have run one of its containers, and keep its files until it ends.
	nodes map[*node]struct{}
	// unsent completions go into the master's next reply. The call after that
	// shows that the sent ones have arrived.
	unsent, sent []completion
	resized      []*container
}

func (a *app) current() *attempt { return a.attempts[len(a.attempts)-1] }

// abort ends an application from outside, with no further attempt.
func (c *Cluster) abort(a *app, state AppState, why string) {
	attemptState, status := AttemptFailed, StatusFailed
	if state == AppKilled {
		attemptState, status = AttemptKilled, StatusKilled
	}
	c.closeAttempt(a.current(), attemptState, why)
	c.conclude(a, state, status, why)
	c.retire(a)
}

// conclude fixes an application's outcome and takes it out of the scheduler.
// Its started containers stay charged to the queue until they exit.
func (c *Cluster) conclude(a *app, state AppState, status FinalStatus, diagnostics string) {
	a.finalStatus, a.finished = status, c.now
	if !a.launched.IsZero() {
		a.progress = 1
	}
	a.diagnostics = c.clip(diagnostics)
	c.deadlines.clear(&a.lifetime)
	c.sched.RemoveApp(a.id)
	c.setAppState(a, state)
}

// retire stops whatever is left of a concluded application, tells its nodes to
// clean up, and moves it to the history.
func (c *Cluster) retire(a *app) {
	for _, ct := range a.containers {
		c.drop(ct)
	}
	c.acknowledge(a.sent)
	c.acknowledge(a.unsent)
	for n := range a.nodes {
		delete(n.apps, a)
		n.orders.EndedApps = append(n.orders.EndedApps, a.id)
	}
	a.live, a.failures = nil, nil
	c.awaitLogs(a)

	c.history = append(c.history, a)
	for len(c.history) > c.opts.History {
		c.forget(c.history[0])
		c.history[0] = nil
		c.history = c.history[1:]
	}
}

func (c *Cluster) forget(a *app) {
	c.deadlines.clear(&a.logs.timeout)
	c.releaseTally(a.tally)
	delete(c.apps, a.id)
}

// clip keeps the end of a text that is too long: that is where the cause of a
// failure usually is.
func (c *Cluster) clip(text string) string {
	start := len(text) - c.opts.DiagnosticsLimit
	if start <= 0 {
		return text
	}
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return fmt.Sprintf("Diagnostic messages truncated, showing last %d bytes out of %d:\n...%s", len(text)-start, len(text), text[start:])
}

// Kill ends an application. One that has already ended is left as it is.
func (c *Cluster) Kill(user string, id yarnid.App, diagnostics string) error {
	who := c.caller(user)
	c.lock()
	defer c.unlock()
	a, err := c.find(who, modify, id)
	if err != nil || a.state.Ended() {
		return err
	}
	why := fmt.Sprintf("Application %s was killed by user %s", id, user)
	if diagnostics = strings.TrimSpace(diagnostics); diagnostics != "" {
		why += " with diagnostic message: " + diagnostics
	}
	c.note(hclog.Info, "killing application", "app", id, "by", user)
	c.abort(a, AppKilled, why)
	return nil
}

// change applies a user's command to an application that has not ended.
func (c *Cluster) change(who caller, id yarnid.App, command func(*app) error) error {
	c.lock()
	defer c.unlock()
	a, err := c.find(who, modify, id)
	if err != nil {
		return err
	}
	if a.state.Ended() {
		return fmt.Errorf("application %s is %s and can no longer be changed", id, a.state)
	}
	return command(a)
}

// Move takes an application, with all that it holds, to another leaf queue.
func (c *Cluster) Move(user string, id yarnid.App, queue string) error {
	who := c.caller(user)
	return c.change(who, id, func(a *app) error {
		if c.opts.ACLs && !c.isAdmin(who) {
			if submit, administer := c.sched.QueueAccess(queue, user, who.groups); !submit && !administer {
				return refuse(ErrDenied, "User %s cannot submit applications to target queue %s", user, queue)
			}
		}
		target, err := c.sched.Move(id, queue)
		if err != nil {
			// A missing queue must not read as a missing application.
			return fmt.Errorf("cannot move %s: %s", id, err.Error())
		}
		c.note(hclog.Info, "moved application", "app", id, "from", a.queue, "to", target, "by", user)
		c.enterQueue(a, target)
		return nil
	})
}

// SetPriority returns the priority in force, which the site may have capped.
func (c *Cluster) SetPriority(user string, id yarnid.App, priority int32) (int32, error) {
	err := c.change(c.caller(user), id, func(a *app) error {
		priority = min(priority, c.policy.MaxPriority)
		if err := c.sched.SetPriority(id, priority); err != nil {
			return err
		}
		a.priority = priority
		return nil
	})
	return priority, err
}

// WithdrawGang gives up members of a gang's group; all of them if count is
// negative. It returns how many were withdrawn.
func (c *Cluster) WithdrawGang(user string, id yarnid.App, group string, count int) (withdrawn int, err error) {
	err = c.change(c.caller(user), id, func(*app) error {
		withdrawn, err = c.sched.WithdrawGangMembers(id, group, count)
		return err
	})
	return withdrawn, err
}
