package allocdiff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func ofQueue(types resource.Types, q *fair.Queue) settings {
	s := settings{
		"type":                         "leaf",
		"weight":                       fmt.Sprint(q.Weight),
		"schedulingPolicy":             q.Policy.String(),
		"minResources":                 limit(types, &q.Min),
		"maxResources":                 limit(types, &q.Max),
		"maxChildResources":            limit(types, q.MaxChild),
		"maxContainerAllocation":       limit(types, &q.MaxContainer),
		"maxRunningApps":               apps(q.MaxApps),
		"maxAMShare":                   fmt.Sprint(q.MaxAMShare),
		"minSharePreemptionTimeout":    timeout(q.MinShareTimeout),
		"fairSharePreemptionTimeout":   timeout(q.FairShareTimeout),
		"fairSharePreemptionThreshold": fmt.Sprint(q.FairShareThreshold),
		"allowPreemptionFrom":          fmt.Sprint(q.Preemptable),
		"aclSubmitApps":                access(q.Submit),
		"aclAdministerApps":            access(q.Administer),
		"accessibleNodeLabels":         cmp.Or(strings.Join(q.Labels, ","), none),
	}
	if q.IsParent {
		s["type"] = "parent"
	}
	return s
}

func ofFile(types resource.Types, c *fair.Config, users []string) settings {
	var rules []string
	for _, rule := range c.Placement.Rules {
		rules = append(rules, rule.String())
	}
	s := settings{
		"queueMaxResourcesDefault":     limit(types, &c.DefaultMax),
		"queueMaxAppsDefault":          apps(c.DefaultMaxApps),
		"queueMaxAMShareDefault":       fmt.Sprint(c.DefaultMaxAMShare),
		"defaultQueueSchedulingPolicy": c.DefaultPolicy.String(),
		"userMaxAppsDefault":           apps(c.DefaultUserMaxApps),
		"queuePlacementPolicy":         strings.Join(rules, "; "),
	}
	for _, user := range users {
		s["maxRunningApps of user "+user] = apps(c.MaxAppsOf(user))
	}
	return s
}

func limit(types resource.Types, l *fair.Limit) string {
	if l == nil {
		return none
	}
	var parts []string
	for i, kind := range types {
		switch {
		case l.Relative:
			parts = append(parts, fmt.Sprintf("%g%% of %s", l.Percent[i], kind.Name))
		case l.Amount[i] != resource.Unbounded:
			parts = append(parts, types.FormatAmount(i, l.Amount[i]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), none)
}

func access(list acl.List) string { return fmt.Sprintf("%q", list.String()) }
