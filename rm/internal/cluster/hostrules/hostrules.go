// Package hostrules decides from the include and exclude files which nodes may join.
package hostrules

import (
	"strings"
	"time"
)

// Rules are the include and exclude files. An entry is a host name, an IP
// address, or the host:port of one node, in lower case. The zero value admits every node.
type Rules struct {
	// Include, unless it is empty, names the only nodes that may join.
	Include, Exclude map[string]Entry
}

// Admits reports whether a node with these names may join.
func (r *Rules) Admits(names ...string) bool {
	_, included := lookUp(r.Include, names...)
	_, excluded := lookUp(r.Exclude, names...)
	return !excluded && (included || len(r.Include) == 0)
}

// Entry is what a file says of a host.
type Entry struct {
	// Timeout, if HasTimeout, bounds a graceful decommission. Negative is never.
	Timeout    time.Duration
	HasTimeout bool
}

// lookUp finds a node under any of its names.
func lookUp(hosts map[string]Entry, names ...string) (Entry, bool) {
	for _, name := range names {
		if entry, ok := hosts[strings.ToLower(name)]; ok {
			return entry, true
		}
	}
	return Entry{}, false
}

// Excludes returns what the exclude file says of a node with these names.
func (r *Rules) Excludes(names ...string) (Entry, bool) { return lookUp(r.Exclude, names...) }
