package mapping

import "fmt"

// Kind is the name of a rule in the allocation file.
type Kind string

// The kinds of rule. A nestedUserQueue is a User rule with a Parent.
const (
	Specified      Kind = "specified"
	User           Kind = "user"
	PrimaryGroup   Kind = "primaryGroup"
	SecondaryGroup Kind = "secondaryGroupExistingQueue"
	Default        Kind = "default"
	Reject         Kind = "reject"
)

// Rule is one step of a RuleSet.
type Rule struct {
	Kind Kind
	// Create lets the rule name a queue that the file does not declare.
	Create bool
	// Queue is where a Default rule sends applications. Empty means root.default.
	Queue string
	// Parent, if set, names the queue below which a User or group rule places.
	Parent *Rule
}

// Terminal reports whether Hadoop takes the rule to decide every request. A
// policy must end with such a rule, and may have none before its end.
func (r Rule) Terminal() bool {
	switch r.Kind {
	case Reject:
		return true
	case Specified, SecondaryGroup:
		return false
	}
	return r.Create && (r.Parent == nil || r.Parent.Terminal())
}

// String describes the rule for people.
func (r Rule) String() string {
	text := string(r.Kind)
	if r.Queue != "" {
		text += " " + FullName(r.Queue)
	}
	if !r.Create && r.Kind != Reject && r.Kind != SecondaryGroup {
		text += " (declared queues only)"
	}
	if r.Parent != nil {
		text += " below " + r.Parent.String()
	}
	return text
}

// apply returns the queue that the rule names, or "" to pass the request on.
// With asParent, the rule is the Parent of another.
func (r Rule) apply(req Request, lookup func(string) QueueState, asParent bool) (string, error) {
	names, err := r.candidates(req)
	if err != nil {
		return "", err
	}
	qualify := FullName
	if !asParent && r.Kind != Specified && r.Kind != Default {
		// Hadoop takes a user or group named root for the root queue. That serves as a
		// parent, so it is kept there, but no application can run in it.
		qualify = func(name string) string { return rootQueue + "." + name }
	}
	if r.Parent != nil {
		parent, err := r.Parent.apply(req, lookup, true)
		if err != nil || parent == "" {
			return "", err
		}
		if state := lookup(parent); state.Exists && !state.Parent {
			return "", nil
		}
		qualify = func(name string) string { return parent + "." + name }
	}
	for _, name := range names {
		if name = qualify(name); r.Create && r.Kind != SecondaryGroup || lookup(name).Static {
			return name, nil
		}
	}
	return "", nil
}

// candidates returns the names that the rule would try, in order.
func (r Rule) candidates(req Request) ([]string, error) {
	switch r.Kind {
	case Specified:
		if !WellFormed(req.Queue) {
			return nil, fmt.Errorf("illegal queue name %q: it starts or ends with a dot or a space", req.Queue)
		}
		if req.Queue != defaultQueue {
			return []string{req.Queue}, nil
		}
	case User:
		return queueNames(req.User), nil
	case PrimaryGroup:
		if len(req.Groups) == 0 {
			return nil, fmt.Errorf("the primaryGroup placement rule found no groups for user %s", req.User)
		}
		return queueNames(req.Groups[0]), nil
	case SecondaryGroup:
		// Despite its name, Hadoop's rule tries the primary group too.
		return queueNames(req.Groups...), nil
	case Default:
		if r.Queue == "" {
			return []string{defaultQueue}, nil
		}
		return []string{r.Queue}, nil
	}
	return nil, nil
}
