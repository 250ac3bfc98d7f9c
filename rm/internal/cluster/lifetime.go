package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// SetExpiry sets the time at which the application is killed, unless it has
// ended already.
func (c *Cluster) SetExpiry(user string, id yarnid.App, at time.Time) error {
	err := c.change(c.access.User(user), id, func(a *app) error {
		if at.Before(c.now) {
			return fmt.Errorf("the expiry time %s is before the current time, %s", model.FormatExpiry(at), model.FormatExpiry(c.now))
		}
		c.limitLifetime(a, at)
		return nil
	})
	if errors.Is(err, errEnded) {
		return nil
	}
	return err
}

func (c *Cluster) limitLifetime(a *app, at time.Time) {
	a.expires = at
	c.deadlines.set(&a.lifetime, at, func() {
		c.abort(a, model.AppKilled, "Application is killed by ResourceManager as it has exceeded the lifetime period.")
	})
}
