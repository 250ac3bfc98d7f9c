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
func (l containerLifecycle) awaitStart(a *app) {
	if !a.unused.IsSet() {
		l.expireUnusedAt(a, l.c.now.Add(l.c.opts.ContainerExpiry))
	}
}

func (l containerLifecycle) expireUnusedAt(a *app, at time.Time) {
	l.c.timers.Set(&a.unused, at, func() { l.expireUnused(a) })
}

func (l containerLifecycle) expireUnused(a *app) {
	unused := slices.DeleteFunc(a.containers.list(), func(ct *container) bool { return ct.state != model.ContainerAcquired })
	slices.SortFunc(unused, func(x, y *container) int { return cmp.Or(x.Created.Compare(y.Created), x.id.Compare(y.id)) })
	for _, ct := range unused {
		// The end of an AM takes its attempt's other containers with it.
		if ct.app == nil {
			continue
		}
		if due := l.c.timers.Expiry(ct.Created, l.c.opts.ContainerExpiry); due.After(l.c.now) {
			l.expireUnusedAt(a, l.c.now.Add(max(due.Sub(l.c.now), expiryPause)))
			return
		}
		l.release(ct, "Container expired since it was unused")
	}
}
