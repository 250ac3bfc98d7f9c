// Package split divides an amount by weight, within minimums and maximums.
//
// A member's share at rate r is floor(weight × r), held between its minimum and
// its maximum. The shares are those at the lowest rate at which they add up to
// the total, or to the sum of the maximums if that is less. This is the
// definition in Hadoop's ComputeFairShares, with its two consequences:
// minimums are never scaled down, and equal members get equal shares even where
// that rounds up. So the shares can sum to more than the total.
package split

import (
	"cmp"
	"slices"
)

// Member is one party to a split. Min must not exceed Max.
type Member struct {
	Weight   float64
	Min, Max int64
	// Share is the result.
	Share int64
}

// slack absorbs floating-point error, so that a share that is a whole number on
// paper is not floored to one less.
const slack = 1 + 1e-13

// Divide sets the Share of each member. One with no weight gets its minimum.
func Divide(total int64, members []Member) {
	for i := range members {
		// Rates are amounts over weights, and must stay finite.
		if m := &members[i]; m.Weight > 0 {
			m.Weight = min(max(m.Weight, 1e-100), 1e100)
		}
	}
	rate := evenRate(total, members)
	// Flooring loses less than one per member. Raise the rate to the next
	// points at which some share steps up, until the loss is made good.
	for {
		missing := total
		var steps []float64
		for i := range members {
			m := &members[i]
			m.Share = m.at(rate)
			missing -= m.Share
			if m.Weight > 0 && m.Share < m.Max {
				steps = append(steps, float64(m.Share+1)/m.Weight)
			}
		}
		if missing <= 0 || len(steps) == 0 {
			return
		}
		rate = nextRate(rate, missing, steps, members)
	}
}

// nextRate returns the highest of the members' next steps that cannot overshoot
// the lowest sufficient rate.
func nextRate(rate float64, missing int64, steps []float64, members []Member) float64 {
	slices.Sort(steps)
	enough, _ := slices.BinarySearchFunc(steps, missing, func(step float64, missing int64) int {
		for i := range members {
			missing -= members[i].at(step) - members[i].Share
		}
		return cmp.Compare(0, missing)
	})
	// A heavy member may step several times between two steps of the others,
	// so stop short of the first sufficient step and look again from there.
	return max(steps[max(enough-1, 0)], rate*slack)
}

func (m *Member) at(rate float64) int64 {
	exact := m.Weight * rate * slack
	switch {
	case !(exact > float64(m.Min)):
		return m.Min
	case exact >= float64(m.Max):
		return m.Max
	}
	return int64(exact)
}

// evenRate returns the rate at which the unrounded shares reach the total. Their
// sum is piecewise linear, with a bend where a member leaves its minimum or
// reaches its maximum.
func evenRate(total int64, members []Member) float64 {
	sumAt := func(rate float64) (sum float64) {
		for _, m := range members {
			share := float64(m.Min)
			if m.Weight > 0 {
				share = min(max(m.Weight*rate, share), float64(m.Max))
			}
			sum += share
		}
		return sum
	}
	bends := []float64{0}
	for _, m := range members {
		if m.Weight > 0 {
			bends = append(bends, float64(m.Min)/m.Weight, float64(m.Max)/m.Weight)
		}
	}
	slices.Sort(bends)
	bends = slices.Compact(bends)
	i, _ := slices.BinarySearchFunc(bends, float64(total), func(rate, total float64) int {
		return cmp.Compare(sumAt(rate), total)
	})
	if i == 0 || i == len(bends) {
		return bends[max(i-1, 0)]
	}
	low, high := sumAt(bends[i-1]), sumAt(bends[i])
	return bends[i-1] + (bends[i]-bends[i-1])*((float64(total)-low)/(high-low))
}
