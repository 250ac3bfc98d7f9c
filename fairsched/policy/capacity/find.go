package capacity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

// MaxDepth bounds the parts of a queue's name, as the scheduler does.
const MaxDepth = 32

// finder turns the names that clients and mappings use into queues.
type finder struct {
	config *Config
	queues policy.Tree
}

// leaf returns the full name of a leaf that exists, or that one of the kinds of auto-creation can make.
func (f finder) leaf(name string, creators ...AutoCreation) (string, error) {
	fullName, err := f.fullName(name)
	if err != nil {
		return "", err
	}
	switch state := f.queues.Describe(fullName); {
	case state.Parent:
		return "", fmt.Errorf("%s is not a leaf queue", fullName)
	case !state.Exists:
		if err := f.checkCreation(fullName, false, creators); err != nil {
			return "", fmt.Errorf("queue %s does not exist: %w", fullName, err)
		}
	}
	return fullName, nil
}

// checkParent returns why no queue can ever be below the named one, or nil.
func (f finder) checkParent(name string) error {
	fullName, err := f.fullName(name)
	if err != nil {
		return err
	}
	switch state := f.queues.Describe(fullName); {
	case !state.Exists:
		if err := f.checkCreation(fullName, true, []AutoCreation{Flexible}); err != nil {
			return fmt.Errorf("queue %s does not exist: %w", fullName, err)
		}
	case !state.Parent:
		return fmt.Errorf("%s is a leaf queue", fullName)
	}
	return nil
}

// fullName takes a first part other than root for a short name.
func (f finder) fullName(name string) (string, error) {
	if strings.Count(name, ".") >= MaxDepth {
		return "", fmt.Errorf("a queue's name may have at most %d parts", MaxDepth)
	}
	parts := strings.Split(name, ".")
	if slices.ContainsFunc(parts, func(part string) bool { return part == "" || part != strings.TrimSpace(part) }) {
		return "", fmt.Errorf("illegal queue name %q: a part of it is empty, or starts or ends with a space", name)
	}
	if parts[0] == "root" {
		return name, nil
	}
	switch matches := f.queues.WithShortName(parts[0]); len(matches) {
	case 0:
		return "", fmt.Errorf("there is no queue named %s", parts[0])
	case 1:
		return matches[0] + name[len(parts[0]):], nil
	default:
		matches = slices.Sorted(slices.Values(matches))
		return "", fmt.Errorf("the queue name %s is ambiguous; use a full name, such as %s or %s", parts[0], matches[0], matches[1])
	}
}

// checkCreation follows the name down from root, and checks each queue that would have to be made.
func (f finder) checkCreation(fullName string, isParent bool, creators []AutoCreation) error {
	parent, parts := f.config.Root, strings.Split(fullName, ".")[1:]
	for i, part := range parts {
		name := parent.Name + "." + part
		state := f.queues.Describe(name)
		child := f.config.Queue(name)
		if child == nil {
			child = f.config.Undeclared(parent, name, state.Parent || !state.Exists && (isParent || i < len(parts)-1))
		}
		if state.Exists && !state.Parent && child.IsParent {
			return fmt.Errorf("%s becomes a parent only once its applications have ended", name)
		}
		if !state.Exists {
			if err := f.checkStep(parent, child, creators); err != nil {
				return err
			}
		}
		parent = child
	}
	return nil
}

func (f finder) checkStep(parent, child *Queue, creators []AutoCreation) error {
	switch err := parent.checkChild(child); {
	case err != nil:
		return err
	case len(creators) == 0:
		return fmt.Errorf("the mapping may not create it below %s", parent.Name)
	case !slices.Contains(creators, parent.AutoCreation):
		return fmt.Errorf("%s has auto-create-child-queue.enabled, which creates queues only for a mapping", parent.Name)
	}
	return parent.checkRoom(child, f.queues.Describe(parent.Name).Children)
}

// declaredTree is the policy.Tree of a scheduler that has just started.
type declaredTree struct {
	config      *Config
	byShortName map[string][]string
}

func newDeclaredTree(c *Config) declaredTree {
	t := declaredTree{c, map[string][]string{}}
	for q := range c.Root.All() {
		t.byShortName[q.ShortName()] = append(t.byShortName[q.ShortName()], q.Name)
	}
	return t
}

// DeclaredTree returns the queues as they are before any is created.
func (c *Config) DeclaredTree() policy.Tree { return newDeclaredTree(c) }

func (t declaredTree) WithShortName(name string) []string { return t.byShortName[name] }

func (t declaredTree) Describe(fullName string) mapping.QueueState {
	q := t.config.Queue(fullName)
	if q == nil {
		return mapping.QueueState{}
	}
	return mapping.QueueState{Exists: true, Static: true, Parent: q.IsParent, Children: len(q.Children)}
}
