package layout

import (
	"sync"
	"time"
)

// Trash holds paths that are to be deleted later. The zero value is empty, and
// safe for concurrent use.
type Trash struct {
	mu  sync.Mutex
	due map[string]time.Time
}

// Add puts paths in the trash until a time.
func (t *Trash) Add(until time.Time, paths ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.due == nil {
		t.due = map[string]time.Time{}
	}
	for _, path := range paths {
		t.due[path] = until
	}
}

// Due takes out the paths whose time has come.
func (t *Trash) Due(now time.Time) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var paths []string
	for path, until := range t.due {
		if !now.Before(until) {
			paths = append(paths, path)
			delete(t.due, path)
		}
	}
	return paths
}
