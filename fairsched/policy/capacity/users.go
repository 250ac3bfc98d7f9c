package capacity

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// userRules are the user limits of a leaf [UsersManager]. Like the scheduler, they compare
// amounts by memory or by their dominant share, not type by type.
type userRules struct{ leaf *Queue }

// Weight is user-settings.USER.weight.
func (u userRules) Weight(user string) float64 {
	if weight, ok := u.leaf.UserWeights[user]; ok {
		return decimal(weight)
	}
	return 1
}

// Limit is an equal part of what the active users hold, or minimum-user-limit-percent of the
// queue if that is more.
func (u userRules) Limit(b *policy.UserBasis) resource.Vector {
	c := u.leaf.config
	// The limit must stay a step above usage, even in a type that has no minimum allocation.
	step := c.MinAllocation.Max(b.Used.Max(b.ActiveUsed).Min(resource.All(1)))
	current := b.Min.Max(c.MinAllocation)
	if c.size(&b.Used, &b.Capacity) >= c.size(&current, &b.Capacity) {
		current = b.Used.Plus(step)
	}
	var limit resource.Vector
	for i := range c.Types {
		share := float64(current[i]) * float64(u.leaf.UserLimitPercent) / 100
		if b.ActiveWeight > 0 {
			share = max(share, float64(b.ActiveUsed[i]+step[i])/b.ActiveWeight)
		}
		limit[i] = max(c.roundUp(i, share), c.MinAllocation[i])
	}
	if ceiling := u.Ceiling(b); c.size(&ceiling, &b.Capacity) <= c.size(&limit, &b.Capacity) {
		return ceiling
	}
	return limit
}

// Ceiling is user-limit-factor times the guarantee.
func (u userRules) Ceiling(b *policy.UserBasis) resource.Vector {
	c, factor := u.leaf.config, u.leaf.UserLimitFactor
	if factor == -1 || b.Min[resource.Memory] == 0 {
		return b.Max.Max(c.MinAllocation)
	}
	ceiling := b.Min.Max(c.MinAllocation)
	for i := range c.Types {
		ceiling[i] = c.roundUp(i, math.Floor(float64(ceiling[i])*float64(max(factor, 0))))
	}
	return ceiling.Max(c.MinAllocation)
}

// AMLimit is the user's part of the leaf's fraction of its guarantee.
func (u userRules) AMLimit(b *policy.UserBasis, weight float64) resource.Vector {
	q := u.leaf
	fraction := q.AMFractionOn(b.Label)
	if q.UserLimitFactor != -1 {
		part := max(q.UserLimitPercent/100, 1/float32(max(b.Active, 1)))
		fraction *= min(part*float32(weight), 1) * q.UserLimitFactor
	}
	return q.config.amPart(float64(fraction), q.config.orElse(b.Min, b.Max))
}
