package allocdiff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// ofCapacityQueue leaves the prefix and the queue's name out of each key.
func ofCapacityQueue(types resource.Types, q *capacity.Queue) settings {
	s := settings{
		"type":                          "leaf",
		"state":                         "RUNNING",
		"accessible-node-labels":        cmp.Or(strings.Join(q.Labels, ","), none),
		"default-node-label-expression": cmp.Or(q.DefaultLabel, none),
		"maximum-allocation":            amounts(types, q.MaxAllocation()),
		"priority":                      fmt.Sprint(q.Priority),
		"ordering-policy":               string(q.Ordering),
		"max-parallel-apps":             apps(q.MaxParallelApps),
		"maximum-application-lifetime":  lifetime(q.MaxLifetime),
		"default-application-lifetime":  lifetime(q.DefaultLifetime),
		"acl_submit_applications":       fmt.Sprintf("%q", q.SubmitACL),
		"acl_administer_queue":          fmt.Sprintf("%q", q.AdministerACL),
		"disable_preemption":            fmt.Sprint(q.DisablePreemption),

		"intra-queue-preemption.disable_preemption": fmt.Sprint(q.DisableIntraQueuePreemption),
	}
	if q.Stopped {
		s["state"] = "STOPPED"
	}
	for label, on := range q.Capacities {
		start := ""
		if label != "" {
			start = "accessible-node-labels." + label + "."
		}
		s[start+"capacity"], s[start+"maximum-capacity"] = part(types, &on.Guarantee), part(types, &on.Maximum)
		if on.AMFraction >= 0 {
			s[start+"maximum-am-resource-percent"] = fmt.Sprint(on.AMFraction)
		}
	}
	if q.IsParent {
		s.addParent(q)
	} else {
		s.addLeaf(q)
	}
	return s
}

func (s settings) addLeaf(q *capacity.Queue) {
	s["minimum-user-limit-percent"], s["user-limit-factor"] = fmt.Sprint(q.UserLimitPercent), fmt.Sprint(q.UserLimitFactor)
	s["maximum-am-resource-percent"] = fmt.Sprint(q.AMFraction)
	s["default-application-priority"] = fmt.Sprint(q.DefaultPriority)
	s["acl_application_max_priority"] = fmt.Sprintf("%q", q.PriorityACLText)
	s["ordering-policy.fair.enable-size-based-weight"] = fmt.Sprint(q.SizeBasedWeight)
	if q.MaxApplications >= 0 {
		s["maximum-applications"] = apps(q.MaxApplications)
	}
	for user, weight := range q.UserWeights {
		s["user-settings."+user+".weight"] = fmt.Sprint(weight)
	}
}

func (s settings) addParent(q *capacity.Queue) {
	const legacy, flexible = "auto-create-child-queue.", "auto-queue-creation-v2."
	s["type"] = "parent"
	switch q.AutoCreation {
	case capacity.Legacy:
		s[legacy+"enabled"], s[legacy+"max-queues"] = "true", fmt.Sprint(q.MaxQueues)
		s[legacy+"fail-on-exceeding-parent-capacity"] = fmt.Sprint(q.FailOnExceeding)
	case capacity.Flexible:
		s[flexible+"enabled"], s[flexible+"max-queues"] = "true", fmt.Sprint(q.MaxQueues)
		s[flexible+"maximum-queue-depth"] = fmt.Sprint(q.MaxDepth)
	case capacity.Off:
	}
}

// ofCapacityFile leaves out the defaults of queues' keys, which show on the queues that take them.
func ofCapacityFile(c *capacity.Config) settings {
	const preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	const onRestart = " (after a restart)"
	var rules []string
	for i := range c.Mappings {
		rules = append(rules, c.Mappings[i].Text)
	}
	s := settings{
		"legacy-queue-mode.enabled":      fmt.Sprint(c.LegacyMode),
		"maximum-applications":           apps(c.MaxApplications),
		"global-queue-max-application":   fmt.Sprint(c.QueueMaxApplications),
		"user.max-parallel-apps":         apps(c.DefaultUserMaxParallelApps),
		"queue-mappings":                 cmp.Or(strings.Join(rules, "; "), none),
		"queue-mappings-override.enable": fmt.Sprint(c.OverrideQueue),

		"auto-queue-creation-v2.queue-expiration-time": timeout(c.QueueExpiry),

		preemption + "max_ignored_over_capacity":                           fmt.Sprint(c.Preemption.DeadZone),
		preemption + "intra-queue-preemption.enabled":                      fmt.Sprint(c.Preemption.InLeaf != nil),
		preemption + "preemption-to-balance-queue-after-satisfied.enabled": fmt.Sprint(c.Preemption.BalanceAfter != policy.Never),

		"node-locality-delay" + onRestart:            fmt.Sprint(c.Site.NodeLocalityDelay),
		"rack-locality-additional-delay" + onRestart: fmt.Sprint(c.Site.RackLocalityAdditionalDelay),
		"rack-locality-full-reset" + onRestart:       fmt.Sprint(c.Site.RackLocalityFullReset),

		"yarn.resourcemanager.scheduler.monitor.enable" + onRestart: fmt.Sprint(c.Preemption.Monitored),
		preemption + "monitoring_interval" + onRestart:              c.Site.Interval.String(),
		preemption + "max_wait_before_kill" + onRestart:             c.Site.Grace.String(),
		preemption + "total_preemption_per_round" + onRestart:       fmt.Sprint(c.Site.PerRound),
	}
	for user, limit := range c.UserMaxParallelApps {
		s["user."+user+".max-parallel-apps"] = apps(limit)
	}
	for workflow, priority := range c.Workflows.Priorities {
		s["workflow-priority-mappings of "+workflow.ID+" in "+workflow.Queue] = fmt.Sprint(priority)
	}
	for parent, t := range c.Templates {
		s.addTemplate(parent+".leaf-queue-template.", t.Legacy)
		s.addTemplate(parent+".auto-queue-creation-v2.template.", t.Common)
		s.addTemplate(parent+".auto-queue-creation-v2.leaf-template.", t.Leaf)
		s.addTemplate(parent+".auto-queue-creation-v2.parent-template.", t.Parent)
	}
	return s
}

func (s settings) addTemplate(start string, template []capacity.Setting) {
	for _, setting := range template {
		s[start+setting.Key] = setting.Value
	}
}

// part writes a guarantee or a maximum much as the file does.
func part(types resource.Types, c *capacity.Capacity) string {
	suffixes := map[capacity.Form]string{capacity.Percent: "%", capacity.Weight: "w"}
	if suffix, uniform := suffixes[c.Form]; uniform {
		return fmt.Sprint(float32(c.Value())) + suffix
	}
	var parts []string
	for i, kind := range types {
		parts = append(parts, fmt.Sprintf("%s=%.10g%s", kind.Name, c.Amounts[i].Value, suffixes[c.Amounts[i].Form]))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func amounts(types resource.Types, v resource.Vector) string {
	var parts []string
	for i := range types {
		if v[i] < resource.MaxAmount {
			parts = append(parts, types.FormatAmount(i, v[i]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), none)
}

func lifetime(seconds int64) string {
	if seconds <= 0 {
		return none
	}
	return fmt.Sprintf("%d s", seconds)
}
