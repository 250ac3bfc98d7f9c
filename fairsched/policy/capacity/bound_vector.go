package capacity

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// boundVectors serves each resource type by itself, as Hadoop does with legacy mode off: absolute
// amounts first, then percents of what they leave, then weights [ResourceCalculationDriver].
func (f *family) boundVectors() {
	for i := range f.config.Types {
		if f.whole[i] == 0 {
			continue
		}
		left := f.parent.min[i]
		for _, form := range []Form{Absolute, Percent, Weight} {
			left = f.serve(i, form, left)
		}
	}
	for _, child := range f.children {
		f.deriveFractions(child)
	}
}

// serve bounds one type for the children that have it in one form. It returns what they leave.
func (f *family) serve(i int, form Form, offered int64) (left int64) {
	var sum float64
	for _, child := range f.children {
		if amount := child.on.Guarantee.Amounts[i]; amount.Form == form {
			sum += amount.Value
		}
	}
	left = offered
	for _, child := range f.children {
		amount := child.on.Guarantee.Amounts[i]
		if amount.Form != form {
			continue
		}
		child.max[i] = f.vectorMaximum(i, child.on.Maximum.Amounts[i])
		least := min(f.vectorGuarantee(i, amount, sum, offered), child.max[i])
		if i != resource.Memory && child.min[resource.Memory] == 0 || least > left && child.queue.Creation == DynamicLegacy {
			least = 0
		}
		child.min[i] = min(least, left)
		left -= child.min[i]
	}
	return left
}

// vectorGuarantee goes by way of the whole partition, in Hadoop's order of operations, because
// that decides whether half of 4096 is 2048 or 2047.
func (f *family) vectorGuarantee(i int, amount Amount, sum float64, offered int64) int64 {
	whole, parent := float64(f.whole[i]), float64(f.parent.min[i])
	if parent == 0 || sum == 0 {
		return 0
	}
	offeredPart := parent / whole * (float64(offered) / parent)
	switch {
	case amount.Form == Percent:
		return int64(whole * (offeredPart * amount.Value / 100))
	case amount.Form == Weight:
		return int64(math.Round(whole * (offeredPart * (amount.Value / sum))))
	case sum > parent && f.parent.queue.AutoCreation != Legacy:
		return int64(amount.Value * float64(float32(parent)/float32(sum)))
	}
	return int64(amount.Value)
}

// vectorMaximum takes a maximum of zero for none.
func (f *family) vectorMaximum(i int, amount Amount) int64 {
	most, parent := int64(amount.Value), f.parent.max[i]
	if amount.Form == Percent {
		whole := float64(f.whole[i])
		most = int64(whole * (float64(parent) / whole * amount.Value / 100))
	}
	if most == 0 || amount.Form == Percent && amount.Value >= 100 {
		return parent
	}
	return min(most, parent)
}
