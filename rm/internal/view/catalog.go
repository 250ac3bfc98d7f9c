package view

import (
	"slices"
	"sync"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/accounting"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// App is the published record of an application. It must not be changed.
type App struct {
	// Report is complete unless Live has the rest.
	Report model.App
	// Live is set for as long as something of the application is meant to run.
	Live *Live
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

// Live holds what changes while an application runs. All of its records share it.
type Live struct {
	Figures    Cell[Figures]
	Containers Containers
	Blacklist  Cell[[]string]
	// Asks and Waiting change with every step of the scheduler, and cost too much to follow.
	// They are published with each new record, and are otherwise sampled once a second.
	Asks    Cell[[]fairsched.Ask]
	Waiting Cell[Waiting]
}

// Figures change with an application's containers and its AM's calls.
type Figures struct {
	Progress float32
	Meter    accounting.Meter
	Usage    fairsched.Usage
}

// Waiting says what an application that has not ended waits for.
type Waiting struct {
	// Diagnostics speaks of its AM and its gang, and Reason of the first thing that waits.
	Diagnostics, Reason string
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
