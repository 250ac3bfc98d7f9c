// Package mapping chooses the queue for a new application by the rules of a
// queuePlacementPolicy. It only names the queue: creating it, refusing a parent
// and checking ACLs are left to the scheduler.
package mapping

import (
	"fmt"
	"strings"
)

// Request is what is known of an application when it is submitted.
type Request struct {
	User string
	// Groups are the user's groups, the primary one first.
	Groups []string
	// Queue is the queue that was asked for. Empty means "default".
	Queue string
	// Name is the application's.
	Name string
}

// QueueState describes a queue as it is now.
type QueueState struct {
	Exists bool
	// Static is true for root and the queues that the allocation file declares.
	Static bool
	Parent bool
	// Children counts the queues directly below it.
	Children int
}

// RuleSet is a list of rules, of which the first to name a queue wins. The zero
// RuleSet has no rule and rejects everything.
type RuleSet struct {
	Rules []Rule
}

// Implicit returns the policy of an allocation file that states none, from the
// settings user-as-default-queue and allow-undeclared-pools.
func Implicit(userAsDefault, allowUndeclared bool) RuleSet {
	rules := []Rule{{Kind: Specified, Create: allowUndeclared}}
	if userAsDefault {
		rules = append(rules, Rule{Kind: User, Create: allowUndeclared})
	}
	if !userAsDefault || !allowUndeclared {
		rules = append(rules, Rule{Kind: Default, Create: true})
	}
	return RuleSet{Rules: rules}
}

// Place returns the full name of the queue for a request, or an error that says
// why the application is rejected.
func (p RuleSet) Place(req Request, lookup func(fullName string) QueueState) (fullName string, err error) {
	if req.Queue == "" {
		req.Queue = defaultQueue
	}
	tried := make([]string, len(p.Rules))
	for i, rule := range p.Rules {
		if fullName, err = rule.apply(req, lookup, false); err != nil {
			return "", err
		}
		if fullName == rootQueue && rule.Kind != Specified {
			return "", fmt.Errorf("root is not a leaf queue, and the placement rule %q sends user %s there; ask for a queue by its full name, such as root.default", rule, req.User)
		}
		if fullName != "" {
			return fullName, checkPath(fullName)
		}
		tried[i] = rule.String()
	}
	return "", fmt.Errorf("no placement rule gives a queue to user %s asking for queue %q; the rules are: %s",
		req.User, req.Queue, strings.Join(tried, ", "))
}
