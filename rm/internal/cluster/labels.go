package cluster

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

// labelTable says which labels exist, and which nodes administrators gave them to.
type labelTable struct {
	known map[string]bool
	// assigned is keyed by node id, or by host:0 for all nodes of a host. An
	// empty label exempts a node from its host's.
	assigned map[string]string
}

func wholeHost(host string) string { return host + ":0" }

func (t *labelTable) of(n *node) string {
	if n.reportedLabel != "" {
		return n.reportedLabel
	}
	if label, ok := t.assigned[n.ID]; ok {
		return label
	}
	return t.assigned[wholeHost(n.Host)]
}

var (
	labelName    = regexp.MustCompile(`^[0-9a-zA-Z][0-9a-zA-Z_-]{0,254}$`)
	errLabelsOff = errors.New("node labels are disabled: set yarn.node-labels.enabled to true")
)

// checkLabel judges the label expression of an application or an ask.
func (c *Cluster) checkLabel(label string) error {
	switch {
	case label == "" || c.labels.known[label]:
		return nil
	case !c.opts.Labels:
		return model.Refuse(model.ErrInvalidAsk, "Invalid resource request for the label %q: %v", label, errLabelsOff)
	}
	return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the cluster has no node label %q; it has [%s]", label, c.labels.names())
}

func (t *labelTable) names() string { return strings.Join(slices.Sorted(maps.Keys(t.known)), ", ") }

// changeLabels runs an administrator's command, which changes all or nothing,
// and then gives each node the label that follows from it.
func (c *Cluster) changeLabels(user string, command func() error) error {
	if err := c.access.CheckAdmin(user); err != nil {
		return err
	}
	if !c.opts.Labels {
		return errLabelsOff
	}
	return c.durably(ofKind(store.KindLabels), func() error {
		if err := command(); err != nil {
			return err
		}
		c.mark().labels = true
		// Sorted, so that the scheduler sees the same events on every run.
		for _, id := range slices.Sorted(maps.Keys(c.nodes)) {
			c.relabel(c.nodes[id])
		}
		return nil
	})
}

func (c *Cluster) relabel(n *node) {
	if !c.labels.known[n.reportedLabel] {
		n.reportedLabel = ""
	}
	if label := c.labels.of(n); label != n.Label {
		n.Label = label
		if n.State.Scheduled() {
			c.sched.SetNodeLabel(n.ID, label)
		}
	}
}

// AddLabels makes labels known. Each is an exclusive partition.
func (c *Cluster) AddLabels(user string, labels []string) error {
	return c.changeLabels(user, func() error {
		for _, label := range labels {
			if !labelName.MatchString(label) {
				return fmt.Errorf("%q is not a label: use up to 255 letters, digits, - and _, beginning with a letter or digit", label)
			}
		}
		for _, label := range labels {
			c.labels.known[label] = true
		}
		return nil
	})
}

// RemoveLabels also takes the labels off their nodes.
func (c *Cluster) RemoveLabels(user string, labels []string) error {
	return c.changeLabels(user, func() error {
		for _, label := range labels {
			if _, err := c.labels.single([]string{label}); err != nil {
				return err
			}
		}
		for _, label := range labels {
			delete(c.labels.known, label)
		}
		maps.DeleteFunc(c.labels.assigned, func(_, label string) bool { return label != "" && !c.labels.known[label] })
		return nil
	})
}

// single returns the one known label in the list, or "" if it is empty.
func (t *labelTable) single(labels []string) (string, error) {
	switch {
	case len(labels) == 0:
		return "", nil
	case len(labels) > 1:
		return "", fmt.Errorf("a node can have one label, not [%s]", strings.Join(labels, ", "))
	case !t.known[labels[0]]:
		return "", fmt.Errorf("the cluster has no node label %q; it has [%s]", labels[0], t.names())
	}
	return labels[0], nil
}

// AssignLabels replaces the labels of nodes, named by id or by host:0. The nodes
// need not have registered, unless mustExist is set.
func (c *Cluster) AssignLabels(user string, labelsOf map[string][]string, mustExist bool) error {
	return c.changeLabels(user, func() error {
		if c.opts.NodesReportLabels {
			return errors.New("each node reports its own label, because yarn.node-labels.configuration-type is distributed")
		}
		exists := map[string]bool{}
		for _, n := range c.nodes {
			exists[n.ID], exists[wholeHost(n.Host)] = true, true
		}
		changes := map[string]string{}
		for id, labels := range labelsOf {
			label, err := c.labels.single(labels)
			if err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			if mustExist && !exists[id] {
				return fmt.Errorf("there is no node %s", strings.TrimSuffix(id, ":0"))
			}
			changes[id] = label
		}
		// A label for a whole host replaces those of its nodes.
		maps.DeleteFunc(c.labels.assigned, func(id, _ string) bool {
			_, replaced := changes[wholeHost(id[:strings.LastIndexByte(id, ':')])]
			return replaced
		})
		maps.Copy(c.labels.assigned, changes)
		return nil
	})
}

func (c *Cluster) takeReportedLabels(n *node, labels []string) (refusal string) {
	label, err := c.labels.single(labels)
	if err != nil {
		return fmt.Sprintf("Node labels of %s were not accepted: %v", n.ID, err)
	}
	n.reportedLabel = label
	c.relabel(n)
	return ""
}
