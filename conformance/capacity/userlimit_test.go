//go:build conformance

package capacity

import (
	"math"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// amount is memory and vcores.
type amount [2]float64

var minAllocation = amount{gb, 1}

func amountOf(v resource.Vector) amount { return amount{float64(v[0]), float64(v[1])} }

func (a amount) plus(b amount) amount   { return amount{a[0] + b[0], a[1] + b[1]} }
func (a amount) times(f float64) amount { return amount{a[0] * f, a[1] * f} }

func (a amount) inSteps(round func(float64) float64) amount {
	return amount{round(a[0]/gb) * gb, round(a[1])}
}

// atUserLimit reports whether a job's user holds exactly the user limit on Fairisle. There Hadoop
// grants one more container, and Fairisle none. The limit is worked out from the figures in
// Hadoop's tree by the formula of its UsersManager, so that Fairisle is not its own judge.
func (tw *twins) atUserLimit(j *job, tree queue) bool {
	size := func(a amount) float64 {
		whole := amountOf(tw.partitions()[j.label])
		if tw.dominant {
			return max(a[0]/whole[0], a[1]/whole[1])
		}
		return a[0] / whole[0]
	}
	larger := func(a, b amount) amount {
		if size(a) >= size(b) {
			return a
		}
		return b
	}
	queues := tree.all()
	leaf := queues[slices.IndexFunc(queues, func(q queue) bool { return q.QueuePath == j.queue })]
	guarantee, maximum := leaf.bounds(j.label)
	used, active := tw.usersOf(j.queue, j.label)

	var all, activeUsed amount
	var weight, activeWeight float64
	for _, user := range leaf.Users.User {
		all = all.plus(used[user.Username])
		if active[user.Username] {
			activeUsed, activeWeight = activeUsed.plus(used[user.Username]), activeWeight+user.UserWeight
		}
		if user.Username == j.user {
			weight = user.UserWeight
		}
	}
	current := larger(guarantee, minAllocation)
	ceiling := current.times(leaf.UserLimitFactor)
	if ceiling = (amount{math.Floor(ceiling[0]), math.Floor(ceiling[1])}); leaf.UserLimitFactor == -1 || guarantee[0] == 0 {
		ceiling = maximum.inSteps(math.Floor)
	}
	if size(all) >= size(current) {
		current = all.plus(minAllocation)
	}
	limit := larger(activeUsed.plus(minAllocation).times(1/activeWeight), current.times(leaf.UserLimit/100))
	if size(limit) > size(ceiling) {
		limit = ceiling
	}
	return size(used[j.user]) == size(limit.inSteps(math.Ceil).times(weight).inSteps(math.Floor))
}

func (q queue) bounds(label string) (guarantee, maximum amount) {
	for _, p := range q.Capacities.QueueCapacitiesByPartition {
		if least, most := p.EffectiveMinResource, p.EffectiveMaxResource; p.PartitionName == label {
			return amountOf(resource.Of(least.Memory, least.VCores)), amountOf(resource.Of(most.Memory, most.VCores))
		}
	}
	return amount{}, amount{}
}

// usersOf returns what each user of a leaf holds on Fairisle, and who wants more.
func (tw *twins) usersOf(leaf, label string) (used map[string]amount, active map[string]bool) {
	used, active = map[string]amount{}, map[string]bool{}
	for _, j := range tw.jobs {
		if j.queue != leaf || j.label != label {
			continue
		}
		used[j.user] = used[j.user].plus(amountOf(j.am))
		for _, c := range j.tasks(ours) {
			used[j.user] = used[j.user].plus(amountOf(c.Size))
		}
		active[j.user] = active[j.user] || j.apps[ours].State().Pending > 0
	}
	return used, active
}
