package cluster

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Kill ends an application. One that has already ended is left as it is.
func (c *Cluster) Kill(user string, id yarnid.App, diagnostics string) error {
	who := c.access.User(user)
	why := fmt.Sprintf("Application %s was killed by user %s", id, user)
	if diagnostics = strings.TrimSpace(diagnostics); diagnostics != "" {
		why += " with diagnostic message: " + diagnostics
	}
	return c.durably(ofApp(id), func() error {
		a, err := c.find(who, access.Modify, id)
		if err == nil && !a.state.Ended() {
			c.note(hclog.Info, "killing application", "app", id, "by", user)
			c.abort(a, model.AppKilled, why)
		}
		return err
	})
}

// errEnded is change's refusal of an application that has ended.
var errEnded = errors.New("the application has ended")

// change applies a user's command to an application that has not ended.
func (c *Cluster) change(who access.User, id yarnid.App, command func(*app) error) error {
	return c.durably(ofApp(id), func() error {
		a, err := c.find(who, access.Modify, id)
		if err != nil {
			return err
		}
		if a.state.Ended() {
			return model.Refuse(errEnded, "%s is %s and can no longer be changed", id, a.state)
		}
		c.saveApp(a)
		return command(a)
	})
}

// Move takes an application, with all that it holds, to another leaf queue.
func (c *Cluster) Move(user string, id yarnid.App, queue string) error {
	who := c.access.User(user)
	return c.change(who, id, func(a *app) error {
		if err := c.access.CheckMove(who, queue, c.sched); err != nil {
			return err
		}
		target, err := c.sched.Move(id, queue)
		if err != nil {
			// A missing queue must not read as a missing application.
			return errors.New(err.Error())
		}
		c.note(hclog.Info, "moved application", "app", id, "from", a.queue, "to", target, "by", user)
		c.enterQueue(a, target)
		return nil
	})
}

// SetPriority returns the priority in force, which the site may have capped. As
// in Hadoop, a call that comes after the application's end does nothing.
func (c *Cluster) SetPriority(user string, id yarnid.App, priority int32) (int32, error) {
	err := c.change(c.access.User(user), id, func(a *app) error {
		priority = c.policy.MaxPriority.Limit(priority)
		if err := c.sched.SetPriority(id, priority); err != nil {
			return err
		}
		a.priority = priority
		return nil
	})
	if errors.Is(err, errEnded) {
		ended, err := c.view.App(user, id)
		return ended.Priority, err
	}
	return priority, err
}

// WithdrawGang gives up members of a gang's group; all of them if count is
// negative. It returns how many were withdrawn.
func (c *Cluster) WithdrawGang(user string, id yarnid.App, group string, count int) (withdrawn int, err error) {
	err = c.change(c.access.User(user), id, func(a *app) error {
		c.saveGang(a)
		withdrawn, err = c.sched.WithdrawGangMembers(id, group, count)
		return err
	})
	return withdrawn, err
}
