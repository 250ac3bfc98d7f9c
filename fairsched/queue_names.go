package fairsched

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

func fullName(name string) string {
	if name == "root" || strings.HasPrefix(name, "root.") {
		return name
	}
	return "root." + name
}

func shortName(fullName string) string { return fullName[strings.LastIndexByte(fullName, '.')+1:] }

// Resolve returns the full name for what a client calls a queue, which need not exist.
func (qt *queueTree) Resolve(name string) string {
	if names := qt.byShortName[name]; qt.root.ShortNames && len(names) == 1 {
		return names[0]
	}
	return fullName(name)
}

// Find returns the queue that a client names, or nil.
func (qt *queueTree) Find(name string) *queue { return qt.byName[qt.Resolve(name)] }

// Nearest returns the named queue, or its nearest ancestor that exists.
func (qt *queueTree) Nearest(name string) *queue {
	name = fullName(name)
	for qt.byName[name] == nil {
		name = name[:strings.LastIndexByte(name, '.')]
	}
	return qt.byName[name]
}

// Describe implements policy.Tree.
func (qt *queueTree) Describe(name string) mapping.QueueState {
	q := qt.byName[name]
	if q == nil {
		return mapping.QueueState{}
	}
	return mapping.QueueState{Exists: true, Static: q.declared, Parent: q.IsParent, Children: len(q.children)}
}

// WithShortName implements policy.Tree.
func (qt *queueTree) WithShortName(name string) []string { return qt.byShortName[name] }

func (qt *queueTree) forgetShortName(fullName string) {
	short := shortName(fullName)
	if qt.byShortName[short] = without(slices.Clone(qt.byShortName[short]), fullName); len(qt.byShortName[short]) == 0 {
		delete(qt.byShortName, short)
	}
}
