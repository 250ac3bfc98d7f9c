package capacity

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
)

// Subject is what a Mapping looks at.
type Subject uint8

// The subjects of a mapping.
const (
	Everyone Subject = iota
	User
	Group
	Application
)

// Action is what a Mapping does.
type Action uint8

// The actions. Skip and PlaceDefault serve only as a fallback.
const (
	Skip Action = iota
	Place
	PlaceDefault
	Reject
	SetDefault
)

// Mapping is one rule of either format.
type Mapping struct {
	// Text names the rule in messages.
	Text    string
	Subject Subject
	Matches string
	Action  Action
	// Target is a queue's name, whose parts may be variables.
	Target string
	// Create lets the Target be a queue that does not exist yet.
	Create bool
	// Fallback applies if the Target cannot be used.
	Fallback Action
}

// Variables returns the words that may stand for a part of a Target.
func Variables() []string {
	return []string{"%user", "%primary_group", "%secondary_group", "%application", "%specified", "%default"}
}

// Place applies the mappings, and otherwise finds the queue that was asked for.
func (c *Config) Place(request mapping.Request, queues policy.Tree) (string, error) {
	if request.Queue == "" {
		request.Queue = "default"
	}
	p := placement{finder: finder{c, queues}, request: request, defaultQueue: "root.default"}
	if request.Queue == "default" || c.OverrideQueue {
		for i := range c.Mappings {
			if name, err := p.follow(&c.Mappings[i]); name != "" || err != nil {
				return name, err
			}
		}
	}
	return p.leaf(request.Queue, Flexible)
}

// placement is one application on its way through the mappings.
type placement struct {
	finder
	request      mapping.Request
	defaultQueue string
}

// follow returns neither a name nor an error if the next rule is to be tried.
func (p *placement) follow(m *Mapping) (string, error) {
	if !m.matches(&p.request) {
		return "", nil
	}
	switch m.Action {
	case Reject:
		return "", fmt.Errorf("the mapping %s rejects this application of user %s", m.Text, p.request.User)
	case SetDefault:
		p.defaultQueue = p.expand(m.Target)
		return "", nil
	}
	var creators []AutoCreation
	if m.Create {
		creators = []AutoCreation{Legacy, Flexible}
	}
	name, err := p.leaf(p.expand(m.Target), creators...)
	switch {
	case err == nil || m.Fallback == Skip:
		return name, nil
	case m.Fallback == Reject:
		return "", fmt.Errorf("the mapping %s rejects this application of user %s: %w", m.Text, p.request.User, err)
	}
	name, second := p.leaf(p.defaultQueue, Legacy, Flexible)
	if second != nil {
		return "", fmt.Errorf("the mapping %s gives user %s no queue: %w; and of the default queue: %w", m.Text, p.request.User, err, second)
	}
	return name, nil
}

func (m *Mapping) matches(request *mapping.Request) bool {
	switch m.Subject {
	case User:
		return m.Matches == request.User || m.Matches == queuePart(request.User)
	case Group:
		return slices.Contains(request.Groups, m.Matches)
	case Application:
		return m.Matches == request.Name
	}
	return true
}

// expand fills in the variables. One without a value leaves an empty part, which no queue has.
func (p *placement) expand(target string) string {
	parts := strings.Split(target, ".")
	for i, part := range parts {
		parts[i] = p.valueOf(part)
	}
	return strings.Join(parts, ".")
}

func (p *placement) valueOf(part string) string {
	groups := p.request.Groups
	switch part {
	case "%user":
		return queuePart(p.request.User)
	case "%application":
		return p.request.Name
	case "%default":
		return p.defaultQueue
	case "%specified":
		if p.request.Queue != "default" {
			return p.request.Queue
		}
	case "%primary_group":
		if len(groups) > 0 {
			return queuePart(groups[0])
		}
	case "%secondary_group":
		for _, group := range groups[min(len(groups), 1):] {
			if len(p.queues.WithShortName(queuePart(group))) > 0 {
				return queuePart(group)
			}
		}
	default:
		return part
	}
	return ""
}

func queuePart(name string) string { return strings.ReplaceAll(name, ".", "_dot_") }

// CheckMappings returns, for each of the Mappings, why it can never place an application, or nil.
func (c *Config) CheckMappings() []error {
	f := finder{c, newDeclaredTree(c)}
	errs := make([]error, len(c.Mappings))
	for i, m := range c.Mappings {
		if m.Action != Place {
			continue
		}
		parts := strings.Split(m.Target, ".")
		switch fixed := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(Variables(), part) }); {
		case fixed < 0:
			_, errs[i] = f.leaf(m.Target, Legacy, Flexible)
		case fixed > 0:
			errs[i] = f.checkParent(strings.Join(parts[:fixed], "."))
		}
	}
	return errs
}
