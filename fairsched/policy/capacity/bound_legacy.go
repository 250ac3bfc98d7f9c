package capacity

import "github.com/fairisle/fairisle/fairsched/resource"

// SumTolerance is how far the fractions of siblings may be from the whole [AbstractParentQueue].
const SumTolerance = 0.0005

// boundFractions serves percents and weights in legacy mode. Hadoop multiplies 32-bit fractions
// down the tree, and applies only the product to the partition.
func (f *family) boundFractions() {
	var taken float32
	for _, child := range f.children {
		child.capacity = child.on.Guarantee.Fraction()
		if child.queue.Creation == DynamicLegacy && taken+child.capacity > 1+SumTolerance {
			child.capacity = 0
		}
		taken += child.capacity
	}
	for _, child := range f.children {
		if child.queue.IsAbsolute() {
			continue
		}
		// A weight meets percents only where a dynamic queue takes a label from its parent.
		part := max(child.capacity, child.normalizedWeight*max(1-taken, 0))
		maximum := child.queue.maximum(f.label)
		child.maxCapacity = maximum.Fraction()
		child.absolute, child.absoluteMax = part*f.parent.absolute, child.maxCapacity*f.parent.absoluteMax
		child.min, child.max = partOf(f.whole, child.absolute), partOf(f.whole, child.absoluteMax)
	}
}

// boundAbsolutes serves absolute amounts in legacy mode.
func (f *family) boundAbsolutes() {
	var wanted resource.Vector
	for _, child := range f.children {
		if child.queue.Creation != DynamicLegacy {
			wanted = wanted.Plus(child.on.Guarantee.Resources())
		}
	}
	left := f.parent.min
	scale := f.config.exceeds(wanted, left, f.whole)
	for _, child := range f.children {
		if !child.queue.IsAbsolute() {
			continue
		}
		child.min = child.on.Guarantee.Resources()
		switch {
		case child.queue.Creation == DynamicLegacy:
			if !f.config.fits(child.min, left) {
				child.min = resource.Vector{}
			}
		case scale:
			// Hadoop scales every type so that it sums to the parent's, even upwards.
			for i, amount := range child.min {
				child.min[i] = int64(float32(amount) * (float32(f.parent.min[i]) / float32(max(wanted[i], 1))))
			}
		}
		left = left.Minus(child.min)
		maximum := child.queue.maximum(f.label)
		child.max = f.parent.max
		for i, amount := range maximum.Resources() {
			if amount > 0 {
				child.max[i] = min(amount, child.max[i])
			}
		}
		// Hadoop takes the smaller of the two maximums whole, so vcores that limit nothing stay as written.
		if own := maximum.Resources(); f.config.Site.MemoryOnly && own[resource.Memory] == child.max[resource.Memory] {
			child.max[resource.VCores] = max(child.max[resource.VCores], own[resource.VCores])
		}
		f.deriveFractions(child)
	}
}

// exceeds compares as the calculator does. Where the partition has none of a type that is wanted,
// shares say nothing about it, so memory is compared as well.
func (c *Config) exceeds(v, limit, whole resource.Vector) bool {
	return v[resource.Memory] > limit[resource.Memory] || c.size(&v, &whole) > c.size(&limit, &whole)
}

// fits reports whether v is within the limit in each type that the calculator looks at.
func (c *Config) fits(v, limit resource.Vector) bool {
	for i := range c.sharedTypes() {
		if v[i] > limit[i] {
			return false
		}
	}
	return true
}
