package mapping

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func lookup(name string) QueueState {
	return map[string]QueueState{
		"root":           {Exists: true, Static: true, Parent: true},
		"root.ops":       {Exists: true, Static: true},
		"root.teams":     {Exists: true, Static: true, Parent: true},
		"root.teams.ann": {Exists: true, Static: true},
		"root.live":      {Exists: true},
	}[name]
}

func rules(rs ...Rule) RuleSet { return RuleSet{Rules: rs} }

func TestFirstRuleToNameAQueueWins(t *testing.T) {
	fallback := Rule{Kind: Default, Create: true, Queue: "spare"}
	byGroup := rules(Rule{Kind: User, Create: true, Parent: &Rule{Kind: PrimaryGroup, Create: true}}, fallback)
	inTeams := rules(Rule{Kind: User, Parent: &Rule{Kind: Default, Queue: "teams"}}, fallback)
	secondary := rules(Rule{Kind: SecondaryGroup, Create: true}, fallback)
	for name, c := range map[string]struct {
		policy RuleSet
		req    Request
		want   string
	}{
		"a named queue is created":         {Implicit(true, true), Request{User: "ann", Queue: "x.y"}, "root.x.y"},
		"default means not specified":      {Implicit(true, true), Request{User: "ann", Queue: "default"}, "root.ann"},
		"root.default is specified":        {Implicit(true, true), Request{User: "ann", Queue: "root.default"}, "root.default"},
		"dots in a user are spelt out":     {Implicit(true, true), Request{User: " a.b "}, "root.a_dot_b"},
		"one shared queue":                 {Implicit(false, true), Request{User: "ann"}, "root.default"},
		"a dynamic queue is not declared":  {Implicit(true, false), Request{User: "ann", Queue: "live"}, "root.default"},
		"a declared user queue":            {Implicit(true, false), Request{User: "ops", Queue: "live"}, "root.ops"},
		"a missing parent will be created": {byGroup, Request{User: "ann", Groups: []string{"dev", "ops"}}, "root.dev.ann"},
		"a leaf cannot be the parent":      {byGroup, Request{User: "ann", Groups: []string{"ops"}}, "root.spare"},
		"a declared child":                 {inTeams, Request{User: "ann"}, "root.teams.ann"},
		"an undeclared child":              {inTeams, Request{User: "bob"}, "root.spare"},
		"first group with a queue":         {secondary, Request{User: "ann", Groups: []string{"dev", "live", "ops"}}, "root.ops"},
		"the primary group counts too":     {secondary, Request{User: "ann", Groups: []string{"ops", "teams"}}, "root.ops"},
		"no group has a queue":             {secondary, Request{User: "ann", Groups: []string{"dev"}}, "root.spare"},
		"the user root has a queue":        {Implicit(true, true), Request{User: "root"}, "root.root"},
		"root's queue is not declared":     {Implicit(true, false), Request{User: "root"}, "root.default"},
		"a user's name is never a path":    {Implicit(true, true), Request{User: "root.ops"}, "root.root_dot_ops"},
		"the group root has a queue":       {rules(Rule{Kind: PrimaryGroup, Create: true}), Request{User: "ann", Groups: []string{"root"}}, "root.root"},
		"the group root is passed over":    {secondary, Request{User: "ann", Groups: []string{"root", "ops"}}, "root.ops"},
		"the group root as a parent":       {byGroup, Request{User: "root", Groups: []string{"root"}}, "root.root"},
	} {
		got, err := c.policy.Place(c.req, lookup)
		assert.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestRejectionsSayWhy(t *testing.T) {
	for want, c := range map[string]struct {
		policy RuleSet
		req    Request
	}{
		"starts or ends with a dot":                {Implicit(true, true), Request{User: "ann", Queue: "a."}},
		"a part of it is empty":                    {Implicit(true, true), Request{User: "ann", Queue: "a..b"}},
		`rule "default root" sends user ann there`: {rules(Rule{Kind: Default, Create: true, Queue: "root"}), Request{User: "ann"}},
		"no groups for user ann":                   {rules(Rule{Kind: PrimaryGroup, Create: true}), Request{User: "ann"}},
		`queue "x"; the rules are: specified (declared queues only), reject`: {
			rules(Rule{Kind: Specified}, Rule{Kind: Reject}), Request{User: "ann", Queue: "x"},
		},
	} {
		_, err := c.policy.Place(c.req, lookup)
		assert.ErrorContains(t, err, want)
	}
}

func TestANestedRuleIsTerminalOnlyIfBothAre(t *testing.T) {
	assert.True(t, Rule{Kind: User, Create: true, Parent: &Rule{Kind: PrimaryGroup, Create: true}}.Terminal())
	assert.False(t, Rule{Kind: User, Create: true, Parent: &Rule{Kind: PrimaryGroup}}.Terminal())
	assert.False(t, Rule{Kind: Specified, Create: true}.Terminal())
	assert.True(t, Rule{Kind: Reject}.Terminal())
}
