package conffile

import (
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	prefix = capacity.Prefix
	// MonitorPrefix starts the keys of preemption.
	MonitorPrefix = "yarn.resourcemanager.monitor.capacity.preemption."

	preemptionPolicy = "ProportionalCapacityPreemptionPolicy"
	deletionPolicy   = "AutoCreatedQueueDeletionPolicy"
	refreshPolicy    = "QueueConfigurationAutoRefreshPolicy"
	// Idle leaves always pass their guarantee on, whether this policy is listed or not.
	managementPolicy = "QueueManagementDynamicEditPolicy"
)

// NoEffectKeys returns the keys that are accepted and change nothing. They tune Hadoop's
// placement threads, reservations and rounds of preemption, which exact reservations replace.
func NoEffectKeys() []string {
	var keys []string
	for _, key := range []string{
		"application.fail-fast", "lazy-preemption-enabled", "reservations-continue-look-all-nodes",
		"schedule-asynchronously.enable", "schedule-asynchronously.maximum-threads",
		"schedule-asynchronously.scheduling-interval-ms", "schedule-asynchronously.maximum-pending-backlogs",
		"per-node-heartbeat.multiple-assignments-enabled", "per-node-heartbeat.maximum-container-assignments",
		"per-node-heartbeat.maximum-offswitch-assignments",
		"multi-node-placement-enabled", "multi-node-sorting.policy", "multi-node-sorting.policy.names",
		"ordering-policy.priority-utilization.underutilized-preemption.enabled",
		"ordering-policy.priority-utilization.underutilized-preemption.reserved-container-delay-ms",
		"ordering-policy.priority-utilization.underutilized-preemption.allow-move-reservation",
	} {
		keys = append(keys, prefix+key)
	}
	for _, key := range []string{
		"natural_termination_factor", "select_based_on_reserved_containers",
		"additional_res_balance_based_on_reserved_containers", "conservative-drf", "intra-queue-preemption.conservative-drf",
	} {
		keys = append(keys, MonitorPrefix+key)
	}
	return keys
}

// readSite reads the keys that name no queue.
func (p *parser) readSite() {
	c := p.config
	c.ACLs = p.get("yarn.acl.enable").bool(false)
	c.NodeLabels = p.get("yarn.node-labels.enabled").bool(false)
	c.MaxPriority = int32(p.get("yarn.cluster.max-application-priority").int(0))
	c.LegacyMode = p.get(prefix + "legacy-queue-mode.enabled").bool(true)
	c.MaxApplications = p.get(prefix + "maximum-applications").int(10000)
	c.QueueMaxApplications = p.get(prefix + "global-queue-max-application").int(-1)
	c.UserLimitPercent = p.get(prefix + "minimum-user-limit-percent").float(100)
	c.UserLimitFactor = p.get(prefix + "user-limit-factor").float(1)
	c.AMFraction = amFraction(p.get(prefix + "maximum-am-resource-percent"))
	c.MaxParallelApps = p.get(prefix + "max-parallel-apps").int(policy.UnlimitedApps)
	c.DefaultUserMaxParallelApps = p.get(prefix + "user.max-parallel-apps").int(policy.UnlimitedApps)
	c.MaxDepth = p.get(prefix + "auto-queue-creation-v2.maximum-queue-depth").int(2)
	c.Site.NodeLocalityDelay = p.get(prefix + "node-locality-delay").int(40)
	c.Site.RackLocalityAdditionalDelay = p.get(prefix + "rack-locality-additional-delay").int(-1)
	c.Site.RackLocalityFullReset = p.get(prefix + "rack-locality-full-reset").bool(true)
	c.Site.UserMetrics = p.get(prefix + "user-metrics.enable").bool(false)
	for _, name := range p.names {
		if user, ok := between(name, prefix+"user.", ".max-parallel-apps"); ok {
			c.UserMaxParallelApps[user] = p.get(name).int(policy.UnlimitedApps)
		}
	}
	for _, name := range NoEffectKeys() {
		p.read[name] = true
	}
	p.readCalculator()
	p.readMonitor()
}

func (p *parser) readCalculator() {
	const classes = "org.apache.hadoop.yarn.util.resource."
	v := p.get(prefix + "resource-calculator")
	memoryOnly := v.text() != classes+"DominantResourceCalculator"
	if v.set && memoryOnly && v.text() != classes+"DefaultResourceCalculator" {
		v.fail("%.200q is neither %sDefaultResourceCalculator nor %[2]sDominantResourceCalculator", v.text(), classes)
	}
	if p.Previous != nil && p.Previous.Site.MemoryOnly != memoryOnly {
		v.warn("the calculator changes only with a restart")
		memoryOnly = p.Previous.Site.MemoryOnly
	}
	if memoryOnly && len(p.Types) > resource.VCores+1 {
		v.fail("the cluster has the resource type %s, which needs %sDominantResourceCalculator", p.Types[resource.VCores+1].Name, classes)
	}
	p.config.Site.MemoryOnly = memoryOnly
	for i, unit := range []string{"mb", "vcores"} {
		if least, most := p.MinAllocation[i], p.MaxAllocation[i]; least <= 0 || least > most {
			p.peek("yarn.scheduler.minimum-allocation-"+unit).fail("it is %d, and must be positive and at most the maximum allocation of %d", least, most)
		}
	}
}

func (p *parser) readMonitor() {
	c, policies := p.config, p.monitorPolicies()
	key := func(name string) *value { return p.get(MonitorPrefix + name) }
	c.Site.Interval = max(key("monitoring_interval").duration(3*time.Second, time.Millisecond), time.Millisecond)
	c.Site.Grace = key("max_wait_before_kill").duration(15*time.Second, time.Millisecond)
	c.Site.PerRound = key("total_preemption_per_round").double(0.1)
	c.Site.Preemption = !key("observe_only").bool(false) && slices.Contains(policies, preemptionPolicy)
	c.Preemption.DeadZone = max(key("max_ignored_over_capacity").double(0.1), 0)

	const balance = "preemption-to-balance-queue-after-satisfied."
	wait := key(balance+"max-wait-before-kill").duration(5*time.Minute, time.Millisecond)
	if c.Preemption.BalanceAfter = policy.Never; key(balance + "enabled").bool(false) {
		c.Preemption.BalanceAfter = max(wait-c.Site.Grace, c.Site.Interval)
	}

	const intra = "intra-queue-preemption."
	order := key(intra + "preemption-order-policy")
	inLeaf := &policy.InLeaf{
		Timeout: c.Site.Interval, PriorityFirst: strings.EqualFold(order.text(), "priority_first"),
		Threshold: key(intra + "minimum-threshold").double(0.5), PerRound: key(intra + "max-allowable-limit").double(0.2),
	}
	if order.set && !inLeaf.PriorityFirst && !strings.EqualFold(order.text(), "userlimit_first") && slices.Contains(policies, preemptionPolicy) {
		order.fail("%.100q is neither userlimit_first nor priority_first", order.text())
	}
	if enabled := key(intra + "enabled"); enabled.bool(false) {
		if c.Preemption.InLeaf = inLeaf; !c.Preemption.Monitored {
			enabled.warn("nothing is preempted while yarn.resourcemanager.scheduler.monitor.enable is false")
		}
	}

	c.Site.AutoRefresh = slices.Contains(policies, refreshPolicy)
	c.Site.AutoRefreshInterval = p.get(prefix+"queue.auto.refresh.monitoring-interval").duration(5*time.Second, time.Millisecond)
	expiry := p.get(prefix+"auto-queue-creation-v2.queue-expiration-time").duration(5*time.Minute, time.Second)
	if c.QueueExpiry = policy.Never; slices.Contains(policies, deletionPolicy) {
		c.QueueExpiry = expiry
	}
}

// monitorPolicies returns the names, without their packages, of the policies that the monitor runs.
func (p *parser) monitorPolicies() []string {
	p.config.Preemption.Monitored = p.get("yarn.resourcemanager.scheduler.monitor.enable").bool(false)
	v := p.get("yarn.resourcemanager.scheduler.monitor.policies")
	switch {
	case !p.config.Preemption.Monitored:
		return nil
	case !v.set:
		return []string{preemptionPolicy}
	}
	known, policies := []string{preemptionPolicy, deletionPolicy, refreshPolicy, managementPolicy}, v.list()
	for i, class := range policies {
		if policies[i] = lastPart(class); !slices.Contains(known, policies[i]) {
			v.fail("%.200s is not one of Hadoop's monitor policies%s", class, didYouMean(policies[i], known))
		}
	}
	return policies
}

func lastPart(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// between returns what lies between a start and an end, if that is not empty.
func between(text, start, end string) (string, bool) {
	text, starts := strings.CutPrefix(text, start)
	text, ends := strings.CutSuffix(text, end)
	return text, starts && ends && text != ""
}
