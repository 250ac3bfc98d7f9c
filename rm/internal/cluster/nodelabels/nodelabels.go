// Package nodelabels knows which node labels exist, and which nodes administrators
// gave them to. Every change is made whole or not at all.
package nodelabels

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// ErrDisabled refuses whatever needs labels at a site that has not turned them on.
var ErrDisabled = errors.New("node labels are disabled: set yarn.node-labels.enabled to true")

var validName = regexp.MustCompile(`^[0-9a-zA-Z][0-9a-zA-Z_-]{0,254}$`)

// Table is not safe for concurrent use.
type Table struct {
	enabled bool
	known   map[string]model.LabelSpec
	// assigned is keyed by node id, or by host:0 for all nodes of a host. An
	// empty label exempts a node from its host's.
	assigned map[string]string
}

// New returns a table with the stored labels, or an empty one unless labels are enabled.
func New(enabled bool, stored store.Labels) *Table {
	t := &Table{enabled: enabled, known: map[string]model.LabelSpec{}, assigned: map[string]string{}}
	if enabled {
		for _, name := range stored.Known {
			t.known[name] = model.LabelSpec{Name: name, Exclusive: !slices.Contains(stored.NonExclusive, name)}
		}
		maps.Copy(t.assigned, stored.Assigned)
	}
	return t
}

// Record returns what New needs to make the table again.
func (t *Table) Record() *store.Labels {
	return &store.Labels{Known: t.Names(), NonExclusive: t.NonExclusive(), Assigned: t.Assignments()}
}

// WholeHost is the name under which all nodes of a host are given a label.
func WholeHost(host string) string { return host + ":0" }

// Has reports whether the label exists.
func (t *Table) Has(label string) bool {
	_, known := t.known[label]
	return known
}

// Names lists the labels in order.
func (t *Table) Names() []string { return slices.Sorted(maps.Keys(t.known)) }

// NonExclusive lists, in order, the labels whose idle room is lent.
func (t *Table) NonExclusive() (names []string) {
	for _, name := range t.Names() {
		if !t.known[name].Exclusive {
			names = append(names, name)
		}
	}
	return names
}

// Assignments returns a copy of what was assigned, by node id or whole host.
func (t *Table) Assignments() map[string]string { return maps.Clone(t.assigned) }

// Of returns the label that was assigned to a node, or else to its host.
func (t *Table) Of(id, host string) string {
	if label, ok := t.assigned[id]; ok {
		return label
	}
	return t.assigned[WholeHost(host)]
}

// Check judges the label expression of an application or a resource request.
func (t *Table) Check(label string) error {
	switch {
	case label == "" || t.Has(label):
		return nil
	case !t.enabled:
		return model.Refuse(model.ErrInvalidAsk, "Invalid resource request for the label %q: %v", label, ErrDisabled)
	}
	return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the cluster has no node label %q; it has [%s]", label, strings.Join(t.Names(), ", "))
}

// Single returns the one known label in the list, or "" if it is empty.
func (t *Table) Single(labels []string) (string, error) {
	switch {
	case len(labels) == 0:
		return "", nil
	case len(labels) > 1:
		return "", fmt.Errorf("a node can have one label, not [%s]", strings.Join(labels, ", "))
	case !t.Has(labels[0]):
		return "", fmt.Errorf("the cluster has no node label %q; it has [%s]", labels[0], strings.Join(t.Names(), ", "))
	}
	return labels[0], nil
}

// Add makes labels known. One that is known already must be given as it is [CommonNodeLabelsManager].
func (t *Table) Add(labels []model.LabelSpec) error {
	known := maps.Clone(t.known)
	for _, label := range labels {
		if !validName.MatchString(label.Name) {
			return fmt.Errorf("%q is not a label: use up to 255 letters, digits, - and _, beginning with a letter or digit", label.Name)
		}
		if before, exists := known[label.Name]; exists && before != label {
			return fmt.Errorf("the exclusivity of a label cannot be modified, and %q has exclusive=%t; remove the label and add it again", label.Name, before.Exclusive)
		}
		known[label.Name] = label
	}
	t.known = known
	return nil
}

// Remove also takes the labels off their nodes.
func (t *Table) Remove(labels []string) error {
	for _, label := range labels {
		if _, err := t.Single([]string{label}); err != nil {
			return err
		}
	}
	for _, label := range labels {
		delete(t.known, label)
	}
	maps.DeleteFunc(t.assigned, func(_, label string) bool { return label != "" && !t.Has(label) })
	return nil
}

// Assign replaces the labels of nodes or whole hosts, each of which exists must accept.
func (t *Table) Assign(labelsOf map[string][]string, exists func(id string) bool) error {
	changes := map[string]string{}
	for id, labels := range labelsOf {
		label, err := t.Single(labels)
		if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		if !exists(id) {
			return fmt.Errorf("there is no node %s", strings.TrimSuffix(id, ":0"))
		}
		changes[id] = label
	}
	// A label for a whole host replaces those of its nodes.
	maps.DeleteFunc(t.assigned, func(id, _ string) bool {
		_, replaced := changes[WholeHost(id[:strings.LastIndexByte(id, ':')])]
		return replaced
	})
	maps.Copy(t.assigned, changes)
	return nil
}
