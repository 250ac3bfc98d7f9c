// Package allocdiff says which settings differ between two allocation files, under
// the names that the file gives them. Defaults and inheritance count.
package allocdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
)

const none = "none"

// settings holds values in words, by name.
type settings map[string]string

func (before settings) against(after settings) []restapi.Difference {
	differences := []restapi.Difference{}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] != after[name] {
			differences = append(differences, restapi.Difference{Setting: name, Before: before[name], After: after[name]})
		}
	}
	return differences
}

// Queues compares the settings of one queue.
func Queues(types resource.Types, before, after *fair.Queue) []restapi.Difference {
	return ofQueue(types, before).against(ofQueue(types, after))
}

// Files compares what does not belong to any declared queue.
func Files(types resource.Types, before, after *fair.Config) []restapi.Difference {
	users := slices.AppendSeq(slices.Collect(maps.Keys(before.UserMaxApps)), maps.Keys(after.UserMaxApps))
	return ofFile(types, before, users).against(ofFile(types, after, users))
}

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

func apps(limit int) string {
	if limit == policy.UnlimitedApps {
		return none
	}
	return fmt.Sprint(limit)
}

func timeout(d time.Duration) string {
	if d == policy.Never {
		return none
	}
	return d.String()
}

func access(list acl.List) string { return fmt.Sprintf("%q", list.String()) }
