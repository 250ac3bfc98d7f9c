package conffile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// priorityACLs reads entries such as [user=a,b group=g max_priority=5 default_priority=2].
func priorityACLs(v *value) func(*queue) {
	var entries []capacity.PriorityACL
	for _, rest := range strings.Split(v.Value, "[")[1:] {
		if text, _, closed := strings.Cut(rest, "]"); closed {
			if entry, ok := priorityACL(v, text); ok {
				entries = append(entries, entry)
			}
		}
	}
	if len(entries) == 0 && v.text() != "*" {
		v.warn("it has no entry such as [user=alice max_priority=5], so everyone may use any priority")
	}
	slices.SortStableFunc(entries, func(a, b capacity.PriorityACL) int { return cmp.Compare(a.Max, b.Max) })
	text := v.Value
	return func(q *queue) { q.PriorityACLs, q.PriorityACLText = entries, text }
}

func priorityACL(v *value, text string) (entry capacity.PriorityACL, ok bool) {
	var users, groups string
	for _, word := range strings.Fields(text) {
		name, given, _ := strings.Cut(word, "=")
		switch name = strings.ToLower(name); name {
		case "user":
			users = given
		case "group":
			groups = given
		case "max_priority":
			entry.Max, ok = v.priorityIn(given), true
		case "default_priority":
			entry.Default = v.priorityIn(given)
		default:
			v.fail("%.100q is none of user, group, max_priority and default_priority", name)
		}
	}
	if !ok {
		v.warn("the entry [%.100s] has no max_priority, and is ignored", text)
	}
	entry.Who = acl.Parse(users + " " + groups)
	return entry, ok
}

func (v *value) priorityIn(text string) int32 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		v.fail("the priority %.100q is not a whole number", text)
	}
	return int32(n)
}

func (p *parser) readWorkflows() {
	v, priorities := p.get(prefix+"workflow-priority-mappings"), map[capacity.Workflow]int32{}
	for _, item := range v.list() {
		fields := fieldsOf(item)
		if len(fields) != 3 {
			v.fail("%.200q is not of the form ID:QUEUE:PRIORITY", item)
			continue
		}
		if !strings.HasPrefix(fields[1], "root.") {
			v.warn("%.200q matches nothing, because it does not give the full name of a queue below root", item)
		}
		priorities[capacity.Workflow{ID: strings.ToLower(fields[0]), Queue: fields[1]}] = v.priorityIn(fields[2])
	}
	// Despite its name, the override key is what turns the mappings on [WorkflowPriorityMappingsManager].
	if p.get(prefix + "workflow-priority-mappings-override.enable").bool(false) {
		p.config.Workflows = capacity.Workflows{TagPrefix: cmp.Or(p.get("yarn.workflow-id.tag-prefix").text(), "workflowid:"), Priorities: priorities}
	} else if len(priorities) > 0 {
		v.warn("it does nothing unless workflow-priority-mappings-override.enable is true")
	}
}
