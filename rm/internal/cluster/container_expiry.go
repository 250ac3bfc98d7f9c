package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// expiryPause is the least time between two searches of an application for
// containers that were never started.
const expiryPause = time.Second

// awaitStart gives an AM limited time to start a container that it has just
// been handed. Nearly all start, so there is one deadline for the application,
// which catches up when it fires.
func (c *Cluster) awaitStart(a *app) {
	if !a.unused.IsSet() {
		c.expireUnusedAt(a, c.now.Add(c.opts.ContainerExpiry))
	}
}

func (c *Cluster) expireUnusedAt(a *app, at time.Time) {
	c.timers.Set(&a.unused, at, func() { c.expireUnused(a) })
}

func (c *Cluster) expireUnused(a *app) {
	unused := slices.DeleteFunc(a.containers.list(), func(ct *container) bool { return ct.state != model.ContainerAcquired })
	slices.SortFunc(unused, func(x, y *container) int { return cmp.Or(x.Created.Compare(y.Created), x.id.Compare(y.id)) })
	for _, ct := range unused {
		// The end of an AM takes its attempt's other containers with it.
		if ct.app == nil {
			continue
		}
		if due := c.timers.Expiry(ct.Created, c.opts.ContainerExpiry); due.After(c.now) {
			c.expireUnusedAt(a, c.now.Add(max(due.Sub(c.now), expiryPause)))
			return
		}
		c.release(ct, "Container expired since it was unused")
	}
}
