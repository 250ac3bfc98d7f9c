package capacity

import (
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// userRules are the user limits of a leaf [UsersManager], worked out for each type by itself.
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
func (u userRules) Limit(b *policy.UserBasis) (limit resource.Vector) {
	c := u.leaf.config
	for i := range c.Types {
		step := c.step(i)
		current := max(b.Min[i], step)
		if b.Used[i] >= current {
			current = b.Used[i] + step
		}
		share := float64(current) * float64(u.leaf.UserLimitPercent) / 100
		if b.ActiveWeight > 0 {
			share = max(share, float64(b.ActiveUsed[i]+step)/b.ActiveWeight)
		}
		limit[i] = min(max(c.roundUp(i, share), step), u.ceiling(b, i))
	}
	return limit
}

// Ceiling is user-limit-factor times the guarantee.
func (u userRules) Ceiling(b *policy.UserBasis) (ceiling resource.Vector) {
	for i := range u.leaf.config.Types {
		ceiling[i] = u.ceiling(b, i)
	}
	return ceiling
}

func (u userRules) ceiling(b *policy.UserBasis, i int) int64 {
	c, factor := u.leaf.config, u.leaf.UserLimitFactor
	step := c.step(i)
	if factor == -1 || b.Min[i] == 0 {
		return max(b.Max[i], step)
	}
	whole := int64(min(float64(max(b.Min[i], step))*float64(factor), resource.Unbounded))
	return max(c.roundUp(i, float64(whole)), step)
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
