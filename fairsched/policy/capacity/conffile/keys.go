package conffile

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

type (
	queue = capacity.Queue
	// reader checks a value, and returns what gives it to a queue, or nil if it changes nothing.
	reader func(v *value) func(*queue)
)

// scope is the kind of queue on which a key has an effect, if only by inheritance.
type scope uint8

const (
	anyQueue scope = iota
	leaves
	parents
	legacyParents
	flexibleParents
)

// key is one of a queue's keys. The zero key is none.
type key struct {
	name  string
	scope scope
	read  reader
}

// queueKeys are the keys whose names are fixed. The table is never changed.
var queueKeys = []key{
	{"queues", anyQueue, noEffect},
	{legacySwitch, anyQueue, noEffect},
	{flexibleSwitch, anyQueue, noEffect},
	{"capacity", anyQueue, guaranteeOn("")},
	{"maximum-capacity", anyQueue, maximumOn("")},
	{"allow-zero-capacity-sum", parents, field(isTrue, func(q *queue) *bool { return &q.AllowZeroCapacitySum })},
	{"state", anyQueue, field(isStopped, func(q *queue) *bool { return &q.Stopped })},
	{"priority", anyQueue, field(priority, func(q *queue) *int32 { return &q.Priority })},
	{"ordering-policy", anyQueue, ordering},
	{"ordering-policy.fair.enable-size-based-weight", leaves, field(isTrue, func(q *queue) *bool { return &q.SizeBasedWeight })},
	{"minimum-user-limit-percent", leaves, field(number, func(q *queue) *float32 { return &q.UserLimitPercent })},
	{"user-limit-factor", leaves, field(number, func(q *queue) *float32 { return &q.UserLimitFactor })},
	{"maximum-am-resource-percent", leaves, field(amFraction, func(q *queue) *float32 { return &q.AMFraction })},
	{"maximum-applications", leaves, field(count, func(q *queue) *int { return &q.MaxApplications })},
	{"max-parallel-apps", anyQueue, field(count, func(q *queue) *int { return &q.MaxParallelApps })},
	{"maximum-application-lifetime", anyQueue, lifetime(func(q *queue) *int64 { return &q.MaxLifetime })},
	{"default-application-lifetime", anyQueue, lifetime(func(q *queue) *int64 { return &q.DefaultLifetime })},
	{"default-application-priority", leaves, field(priority, func(q *queue) *int32 { return &q.DefaultPriority })},
	{"maximum-allocation", anyQueue, maxAllocation},
	{"maximum-allocation-mb", anyQueue, maxAllocationOf(resource.Memory)},
	{"maximum-allocation-vcores", anyQueue, maxAllocationOf(resource.VCores)},
	{"acl_submit_applications", anyQueue, field(asWritten, func(q *queue) *string { return &q.SubmitACL })},
	{"acl_administer_queue", anyQueue, field(asWritten, func(q *queue) *string { return &q.AdministerACL })},
	{"acl_application_max_priority", leaves, priorityACLs},
	{labelsKey, anyQueue, accessibleLabels},
	{"default-node-label-expression", anyQueue, field((*value).text, func(q *queue) *string { return &q.DefaultLabel })},
	{"disable_preemption", anyQueue, flag(func(q *queue) *bool { return &q.DisablePreemption })},
	{"intra-queue-preemption.disable_preemption", anyQueue, flag(func(q *queue) *bool { return &q.DisableIntraQueuePreemption })},
	{"auto-create-child-queue.max-queues", legacyParents, field(count, func(q *queue) *int { return &q.MaxQueues })},
	{"auto-create-child-queue.fail-on-exceeding-parent-capacity", legacyParents, flag(func(q *queue) *bool { return &q.FailOnExceeding })},
	{"auto-create-child-queue.management-policy", legacyParents, noEffect},
	{"auto-queue-creation-v2.max-queues", flexibleParents, field(count, func(q *queue) *int { return &q.MaxQueues })},
	{"auto-queue-creation-v2.maximum-queue-depth", flexibleParents, field(count, func(q *queue) *int { return &q.MaxDepth })},
	{"auto-queue-creation-v2.queue-auto-removal.enable", anyQueue, flag(func(q *queue) *bool { return &q.AutoRemoval })},
	{"multi-node-sorting.policy", anyQueue, noEffect},
	{"ordering-policy.exclusive-enforced-partitions", anyQueue, noEffect},
	{"acl_administer_reservations", anyQueue, noEffect},
	{"acl_list_reservations", anyQueue, noEffect},
	{"acl_submit_reservations", anyQueue, noEffect},
	{"reservable", anyQueue, reservable},
}

// keyNamed also knows the keys with a label or a user in their name.
func keyNamed(name string) key {
	if i := slices.IndexFunc(queueKeys, func(k key) bool { return k.name == name }); i >= 0 {
		return queueKeys[i]
	}
	if user, ok := between(name, "user-settings.", ".weight"); ok {
		return key{name, anyQueue, userWeight(user)}
	}
	switch label, rest := cutLabel(name); rest {
	case "capacity":
		return key{name, anyQueue, guaranteeOn(label)}
	case "maximum-capacity":
		return key{name, anyQueue, maximumOn(label)}
	case "maximum-am-resource-percent":
		return key{name, anyQueue, field(amFraction, func(q *queue) *float32 { return &q.Configure(label).AMFraction })}
	}
	return key{}
}

// cutLabel splits a key such as accessible-node-labels.gpu.capacity. It returns nothing for others.
func cutLabel(name string) (label, rest string) {
	name, ok := strings.CutPrefix(name, labelsKey+".")
	if label, rest, _ = strings.Cut(name, "."); !ok || label == "" {
		return "", ""
	}
	return label, rest
}

// labelled is the reverse of cutLabel.
func labelled(label, key string) string {
	if label == "" {
		return key
	}
	return labelsKey + "." + label + "." + key
}

func field[T bool | int | int32 | float32 | string](parse func(*value) T, of func(*queue) *T) reader {
	return func(v *value) func(*queue) {
		parsed := parse(v)
		return func(q *queue) { *of(q) = parsed }
	}
}

func noEffect(*value) func(*queue) { return nil }
func isTrue(v *value) bool         { return v.bool(false) }
func count(v *value) int           { return v.int(0) }
func priority(v *value) int32      { return int32(v.int(0)) }
func number(v *value) float32      { return v.float(1) }
func asWritten(v *value) string    { return v.Value }

// flag leaves what the queue inherits if the value is neither true nor false.
func flag(of func(*queue) *bool) reader {
	return func(v *value) func(*queue) {
		if text := strings.ToLower(v.text()); text != "true" && text != "false" {
			v.warn("%.100q is neither true nor false, so the key is ignored", v.Value)
			return nil
		}
		return field(isTrue, of)(v)
	}
}

func isStopped(v *value) bool {
	state := strings.ToUpper(v.text())
	if state != "RUNNING" && state != "STOPPED" {
		v.fail("%.100q is neither RUNNING nor STOPPED", v.Value)
	}
	return state == "STOPPED"
}

func amFraction(v *value) float32 {
	fraction := v.float(0.1)
	if fraction > 1 {
		v.warn("this is a fraction despite its name, so %v sets no limit; write %v for %[1]v percent", fraction, fraction/100)
	}
	return max(fraction, 0)
}

// lifetime inherits where the value is negative.
func lifetime(of func(*queue) *int64) reader {
	return func(v *value) func(*queue) {
		seconds := v.whole(-1, 64)
		if seconds < 0 {
			return nil
		}
		return func(q *queue) { *of(q) = seconds }
	}
}

func userWeight(user string) reader {
	return func(v *value) func(*queue) {
		weight := v.float(1)
		return func(q *queue) {
			if q.UserWeights == nil {
				q.UserWeights = map[string]float32{}
			}
			q.UserWeights[user] = weight
		}
	}
}

func accessibleLabels(v *value) func(*queue) {
	labels := slices.Compact(slices.Sorted(slices.Values(v.list())))
	if slices.Contains(labels, "*") {
		labels = []string{"*"}
	}
	if v.Name == prefix+"root."+labelsKey {
		if !slices.Equal(labels, []string{"*"}) {
			v.warn("it does nothing, because root has every label")
		}
		return nil
	}
	return func(q *queue) { q.Labels = labels }
}

// orderingNamed returns "" for a name that Hadoop does not have.
func orderingNamed(name string) (o capacity.Ordering, exact bool) {
	if strings.HasPrefix(name, "org.apache.hadoop.yarn.server.resourcemanager.scheduler.") {
		name = lastPart(name)
	}
	switch name {
	case "utilization", "priority-utilization", "fifo", "fair":
		return capacity.Ordering(name), true
	case "FifoOrderingPolicy":
		return capacity.FIFO, true
	case "FairOrderingPolicy":
		return capacity.Fair, true
	case "fifo-with-partitions", "fifo-for-pending-apps", "FifoOrderingPolicyWithExclusivePartitions", "FifoOrderingPolicyForPendingApps":
		return capacity.FIFO, false
	}
	return "", false
}

func suitsParent(o capacity.Ordering) bool {
	return o == capacity.Utilization || o == capacity.PriorityUtilization
}

// ordering passes over a queue of the wrong kind, since a template serves both kinds.
// checkOrdering refuses that for a declared queue.
func ordering(v *value) func(*queue) {
	o, exact := orderingNamed(v.text())
	if o == "" {
		v.fail("%.200q is no ordering policy; a leaf has fifo or fair, and a parent utilization or priority-utilization", v.text())
	} else if !exact {
		v.warn("%s is treated as fifo", v.text())
	}
	return func(q *queue) {
		if q.IsParent == suitsParent(o) {
			q.Ordering = o
		}
	}
}

func reservable(v *value) func(*queue) {
	if v.bool(false) {
		v.warn("there is no reservation system, so this is an ordinary queue")
	}
	return nil
}
