package progress

import (
	"math"
	"slices"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Under the capacity policy the judge does not repeat the formula of the user limit. It knows a
// floor below which a user must be served, and a ceiling at which one must not be.

// user is what one user has in one leaf.
type user struct {
	// held includes claims of every kind, and ams those for AMs.
	held, ams resource.Vector
	// hasTask is also set by a claim.
	hasTask bool
}

func (u *user) add(size resource.Vector, am bool) {
	u.held, u.hasTask = u.held.Plus(size), u.hasTask || !am
	addIf(am, &u.ams, size)
}

func (u *user) claim(size resource.Vector, am bool) {
	u.add(size, am)
	u.hasTask = true
}

func (p *picture) userOf(j *job) *user {
	users := p.queues[j.queue].users
	if users[j.user] == nil {
		users[j.user] = &user{}
	}
	return users[j.user]
}

// load is an amount as a part of the cluster, in the resource that the queue goes by.
func (s *site) load(q *queue, amount resource.Vector) float64 {
	by, total := resource.Memory, s.capacity()
	if q.settings.AllResources {
		by = amount.Dominant(&total)
	}
	return float64(amount[by]) / float64(total[by])
}

func (p *picture) belowMinimum(q *queue, amount resource.Vector) bool {
	by, total := resource.Memory, p.capacity()
	if p.bounds != nil && q.settings.AllResources {
		for i := range amount {
			amount[i] = min(amount[i], q.min[i]*amount[i])
		}
		if by = amount.Dominant(&total); amount.IsZero() {
			return !q.min.IsZero()
		}
	}
	return amount[by] < q.min[by]
}

// withinUserLimits reports whether neither limit on the job's user can be what it waits for.
func (p *picture) withinUserLimits(j *job) bool {
	leaf, u := p.queues[j.queue], p.userOf(j)
	q, limited := capacity.Of(leaf.settings)
	if !limited || p.label != "" && j.hasAM {
		return true
	}
	weight, part, factor := leaf.settings.Users.Weight(j.user), float64(q.UserLimitPercent)/100, float64(q.UserLimitFactor)
	floor := p.load(leaf, leaf.min) * part
	alone := !slices.ContainsFunc(p.live, func(other *job) bool { return other.queue == j.queue && other.user != j.user && other.waits() })
	if alone && factor > 0 {
		floor = p.load(leaf, leaf.min) * factor
	} else if alone {
		floor = p.load(leaf, leaf.max.Min(p.capacity()))
	}
	if u.hasTask && p.load(leaf, u.held) >= floor*weight*0.999 {
		return false
	}
	if factor < 0 {
		part, weight, factor = 1, 1, 1
	}
	return j.hasAM || u.ams.IsZero() || fitsInPart(u.ams.Plus(j.am), leaf.settings.MaxAMShare*part*weight*factor*0.999, p.amBasis(leaf.min))
}

// amBasis leaves vcores out where they do not count.
func (p *picture) amBasis(amount resource.Vector) resource.Vector {
	if p.settings.MemoryOnly {
		amount[resource.VCores] = resource.MaxAmount
	}
	return amount
}

// withinAMPercent goes by the guarantee or, on unlabelled nodes, by what the leaf has and could get,
// if that is at least as much of every type.
func (p *picture) withinAMPercent(leaf *queue, am resource.Vector) bool {
	var room resource.Vector
	for _, free := range p.free {
		room = room.Plus(free)
	}
	for q := leaf; q != nil; q = q.parent {
		room = room.Min(q.max.Beyond(q.used))
	}
	basis := leaf.min
	if reach := leaf.used.Plus(room).Min(leaf.max); p.label == "" && (p.settings.MemoryOnly || basis.FitsIn(reach)) {
		reach[resource.Memory] -= reach[resource.Memory] % gigabyte
		basis = basis.Max(reach)
	}
	return leaf.ams.IsZero() || fitsInPart(leaf.ams.Plus(am), leaf.settings.MaxAMShare*0.999, p.amBasis(basis))
}

// demandUserCeiling holds a new task against user-limit-factor. A gang is let in whole, and a
// deadlock is ended whatever the limit.
func (w *world) demandUserCeiling(c *container) {
	j := c.job
	q, limited := capacity.Of(j.path[0])
	if !limited || !w.settings.MemoryOnly || q.UserLimitFactor < 0 || w.label != "" || c.AM || w.result.DeadlockKills > 0 {
		return
	}
	var tasks int64
	for _, other := range w.containers {
		if other.job.queue == j.queue && other.job.user == j.user && !other.AM && !other.stopping {
			tasks += other.Size[resource.Memory]
		}
	}
	gangs := slices.ContainsFunc(w.jobs, func(other jobSpec) bool { return other.gang && other.queue == j.queue && other.user == j.user })
	guarantee := max(w.bounds[j.queue].Min[resource.Memory], gigabyte)
	ceiling := math.Ceil(float64(guarantee)*float64(q.UserLimitFactor)/gigabyte) * gigabyte * j.path[0].Users.Weight(j.user)
	// Claims are served in any order, so the one that crossed the limit may have come first.
	var largest int64
	for _, other := range w.containers {
		if other.job.queue == j.queue && other.job.user == j.user {
			largest = max(largest, other.Size[resource.Memory])
		}
	}
	if !gangs && tasks > 0 && float64(tasks-max(largest-c.Size[resource.Memory], 0)) >= ceiling {
		w.fail(Accounting, "user %s has %d MB of tasks in %s, at a limit of %g MB, and gets another", j.user, tasks, j.queue, ceiling)
	}
}
