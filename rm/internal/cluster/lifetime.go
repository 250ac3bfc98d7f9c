package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
)

const expiryLayout = "2006-01-02T15:04:05.000-0700"

// FormatExpiry writes the end of a lifetime as Hadoop does.
func FormatExpiry(at time.Time) string {
	if at.IsZero() {
		return "UNLIMITED"
	}
	return at.Format(expiryLayout)
}

// ParseExpiry reads Hadoop's form of ISO 8601, and also RFC 3339's.
func ParseExpiry(text string) (time.Time, error) {
	for _, layout := range []string{expiryLayout, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("the expiry time %q is not in the ISO 8601 format yyyy-MM-dd'T'HH:mm:ss.SSSZ", text)
}

// SetExpiry sets the time at which the application is killed, unless it has
// ended already.
func (c *Cluster) SetExpiry(user string, id yarnid.App, at time.Time) error {
	err := c.change(c.caller(user), id, func(a *app) error {
		if at.Before(c.now) {
			return fmt.Errorf("the expiry time %s is before the current time, %s", FormatExpiry(at), FormatExpiry(c.now))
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
		c.abort(a, AppKilled, "Application is killed by ResourceManager as it has exceeded the lifetime period.")
	})
}
