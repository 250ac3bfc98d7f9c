package allocfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

const (
	nestedUserQueue = "nestedUserQueue"
	// maxRules bounds the work of checking a policy against the queues, and of
	// placing an application.
	maxRules = 1000
)

var ruleNames = []string{
	string(mapping.Specified), string(mapping.User), nestedUserQueue, string(mapping.PrimaryGroup),
	string(mapping.SecondaryGroup), string(mapping.Default), string(mapping.Reject),
}

func (p *parser) readPlacement(policy *xmldoc.Element) {
	if policy == nil {
		return
	}
	elements := p.rulesIn(policy)
	switch {
	case policy.Text == "" && len(policy.Children) == 0:
		p.fail(policy.Line, "<%s> is empty; give it rules or remove it", policy.Name)
	case len(elements) > maxRules:
		p.fail(policy.Line, "<%s> has more than the limit of %d rules", policy.Name, maxRules)
	case len(elements) == 0:
		p.warn(policy.Line, "<%s> holds no rule, so the rules in force stay", policy.Name)
		if p.Previous != nil {
			p.config.Placement = p.Previous.Placement
		}
	default:
		p.config.Placement = mapping.RuleSet{Rules: p.readRules(elements)}
	}
}

func (p *parser) rulesIn(parent *xmldoc.Element) []*xmldoc.Element {
	p.checkStrayText(parent)
	var rules []*xmldoc.Element
	for _, e := range parent.Children {
		if strings.EqualFold(e.Name, "rule") {
			rules = append(rules, e)
		} else {
			p.unknown(e, parent.Name, []string{"rule"})
		}
	}
	return rules
}

func (p *parser) readRules(elements []*xmldoc.Element) []mapping.Rule {
	var rules []mapping.Rule
	for i, e := range elements {
		rule, ok := p.readRule(e)
		if !ok || !p.readParentRule(e, &rule) {
			continue
		}
		switch last := i == len(elements)-1; {
		case rule.Terminal() && !last:
			p.fail(elements[i+1].Line, `this rule can never be reached: the rule %s on line %d decides every application; `+
				`remove the rules after it%s`, e.Attrs["name"], e.Line, orCreateFalse(rule))
		case !rule.Terminal() && last:
			p.fail(e.Line, `an application could get past the last rule, %s; end the policy with <rule name="default"/> or <rule name="reject"/>`,
				e.Attrs["name"])
		}
		if rule.Kind == mapping.Default {
			p.checkDefaultQueue(rule, e.Line)
		}
		rules = append(rules, rule)
	}
	return rules
}

func orCreateFalse(rule mapping.Rule) string {
	if rule.Kind == mapping.Reject {
		return ""
	}
	return `, or give it create="false"`
}

func (p *parser) readRule(e *xmldoc.Element) (rule mapping.Rule, ok bool) {
	name, create := e.Attrs["name"], strings.ToLower(e.Attrs["create"])
	switch {
	case name == "":
		p.fail(e.Line, `<%s> has no name; write <%[1]s name="...">`, e.Name)
		return rule, false
	case !slices.Contains(ruleNames, name):
		p.fail(e.Line, "there is no placement rule %s%s", xmldoc.Quote(name),
			cmp.Or(didYouMean(name, ruleNames), "; the rules are "+strings.Join(ruleNames, ", ")))
		return rule, false
	case create != "" && create != "true" && create != "false":
		p.warn(e.Line, "create=%s counts as false, like anything but true", xmldoc.Quote(e.Attrs["create"]))
	}
	rule = mapping.Rule{Kind: mapping.Kind(name), Create: create == "" || create == "true"}
	if name == nestedUserQueue {
		rule.Kind = mapping.User
	}
	if rule.Kind != mapping.Default {
		p.checkAttributes(e, "name", "create")
		return rule, true
	}
	p.checkAttributes(e, "name", "create", "queue")
	if queue := e.Attrs["queue"]; mapping.WellFormed(queue) {
		rule.Queue = queue
	} else {
		p.warn(e.Line, "the queue name %s starts or ends with a dot or a space, so the rule uses root.default", xmldoc.Quote(queue))
	}
	return rule, true
}

// readParentRule reads the rule nested in e, which names the parent queue.
func (p *parser) readParentRule(e *xmldoc.Element, rule *mapping.Rule) (ok bool) {
	nested, name := p.rulesIn(e), e.Attrs["name"]
	if len(nested) == 0 {
		if name == nestedUserQueue {
			p.fail(e.Line, "the rule %s needs a rule inside it, which names the parent queue", name)
		}
		return name != nestedUserQueue
	}
	inner := nested[len(nested)-1]
	for _, earlier := range nested[:len(nested)-1] {
		p.warn(earlier.Line, "this rule is ignored: of several nested rules only the last counts")
	}
	for _, deeper := range p.rulesIn(inner) {
		p.warn(deeper.Line, "this rule is ignored: rules nest only one level deep")
	}
	parent, ok := p.readRule(inner)
	switch {
	case !ok:
	case rule.Kind == mapping.Specified || rule.Kind == mapping.Default || rule.Kind == mapping.Reject:
		p.fail(inner.Line, "the rule %s cannot hold another rule", name)
	case parent.Kind == rule.Kind || parent.Kind == mapping.Reject || inner.Attrs["name"] == nestedUserQueue:
		p.fail(inner.Line, "the rule %s cannot be nested in the rule %s", inner.Attrs["name"], name)
	default:
		rule.Parent = &parent
		if q := p.nearestQueue(defaultQueueOf(parent)); parent.Kind == mapping.Default && !q.IsParent {
			p.warn(inner.Line, `the rule %s never places anything, because %s is a leaf queue; did you mean to give it type="parent"?`, name, q.Name)
		}
		return true
	}
	return false
}

func defaultQueueOf(rule mapping.Rule) string {
	return mapping.FullName(cmp.Or(rule.Queue, "default"))
}

// checkDefaultQueue warns of a default rule that can place nothing.
func (p *parser) checkDefaultQueue(rule mapping.Rule, line int) {
	name := defaultQueueOf(rule)
	switch q := p.nearestQueue(name); {
	case q.Name == name && q.IsParent:
		p.warn(line, "the default rule names %s, a parent queue, so it rejects every application that reaches it", name)
	case q.Name == name:
	case !rule.Create:
		p.warn(line, "the default rule never places anything: %s is not declared, and create is false%s", name, didYouMeanChild(q, name))
	case !q.IsParent:
		p.warn(line, "the default rule names %s, below the leaf queue %s, so it rejects every application that reaches it", name, q.Name)
	case rule.Queue != "" && didYouMeanChild(q, name) != "":
		p.warn(line, "the default rule names %s, which is not declared%s", name, didYouMeanChild(q, name))
	}
}

func didYouMeanChild(parent *fair.Queue, fullName string) string {
	const mostToCompare = 500
	if len(parent.Children) > mostToCompare {
		return ""
	}
	prefix := parent.Name + "."
	var names []string
	for _, child := range parent.Children {
		names = append(names, strings.TrimPrefix(child.Name, prefix))
	}
	return didYouMean(strings.TrimPrefix(fullName, prefix), names)
}

// nearestQueue returns the queue of that full name, or its nearest ancestor.
func (p *parser) nearestQueue(fullName string) *fair.Queue {
	d := p.root
	for part := range strings.SplitSeq(strings.TrimPrefix(fullName, rootName+"."), ".") {
		child := d.byName[part]
		if fullName == rootName || child == nil || child.queue == nil {
			break
		}
		d = child
	}
	return d.queue
}
