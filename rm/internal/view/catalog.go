package view

import (
	"slices"
	"sync"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// App is the published record of an application. It must not be changed.
type App struct {
	// Report is complete unless Live is set. Then [Figures] has the rest.
	Report model.App
	// Live is true for as long as something of the application is meant to run.
	Live bool
	ACL  access.App
	// Attempts are oldest first, and lack their blacklists.
	Attempts []model.Attempt
	// EndedAMs are the AM containers of the attempts that have ended.
	EndedAMs []model.Ending
	// ClientKey is nil unless security is on and the current attempt's AM may be running.
	ClientKey []byte
	// Outcome is the journal's ticket for the application's end, and zero before that.
	Outcome uint64
}

// Catalog holds the latest record of each application that is remembered. It is safe
// for concurrent use, and the zero value is empty.
type Catalog struct {
	// mu is held for one look-up, or to copy the pointers.
	mu sync.RWMutex
	// apps are in order of id.
	apps []*App
}

func (c *Catalog) search(id yarnid.App) (int, bool) {
	return slices.BinarySearchFunc(c.apps, id, func(a *App, id yarnid.App) int { return a.Report.ID.Compare(id) })
}

// Publish adds a record, or replaces the one with its id.
func (c *Catalog) Publish(a *App) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i, found := c.search(a.Report.ID); found {
		c.apps[i] = a
	} else {
		c.apps = slices.Insert(c.apps, i, a)
	}
}

// Remove drops an application's record, if it has one.
func (c *Catalog) Remove(id yarnid.App) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i, found := c.search(id); found {
		c.apps = slices.Delete(c.apps, i, i+1)
	}
}

// Get returns nil for an application that is not known.
func (c *Catalog) Get(id yarnid.App) *App {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if i, found := c.search(id); found {
		return c.apps[i]
	}
	return nil
}

func (c *Catalog) all() []*App {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Clone(c.apps)
}
