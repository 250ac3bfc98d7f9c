// Package resource is the arithmetic of cluster resources: fixed vectors of
// memory, vcores and the types that a site configures, such as GPUs.
package resource

import "math"

// Positions in a Vector. Configured types follow these two.
const (
	Memory = 0 // in MB
	VCores = 1
)

const (
	// MaxTypes is the number of resource types a cluster can have, memory and
	// vcores included.
	MaxTypes = 8

	// MaxAmount bounds what one node or one ask may state for one type, so that
	// sums over millions of them cannot overflow.
	MaxAmount = 1 << 40

	// Unbounded stands for "no limit" in a maximum. It is far above any real
	// sum, and far enough below the largest int64 to be added to one.
	Unbounded = math.MaxInt64 / 2
)

// Vector is an amount of each resource type. Unused positions are zero.
type Vector [MaxTypes]int64

// Of returns a vector of memory and vcores.
func Of(memoryMB, vcores int64) Vector {
	return Vector{Memory: memoryMB, VCores: vcores}
}

// All returns a vector with the same amount in every position.
func All(amount int64) (v Vector) {
	for i := range v {
		v[i] = amount
	}
	return v
}

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector {
	for i := range v {
		v[i] += w[i]
	}
	return v
}

// Minus returns v - w, which may be negative.
func (v Vector) Minus(w Vector) Vector {
	for i := range v {
		v[i] -= w[i]
	}
	return v
}

// Beyond returns how far v exceeds w in each type, and zero where it does not.
func (v Vector) Beyond(w Vector) Vector {
	for i := range v {
		v[i] = max(v[i]-w[i], 0)
	}
	return v
}

// Times returns n times v for non-negative operands, held to MaxAmount.
func (v Vector) Times(n int) Vector {
	for i, amount := range v {
		if amount != 0 {
			v[i] = int64(min(float64(amount)*float64(n), MaxAmount))
		}
	}
	return v
}

// Min returns the lesser amount of each type.
func (v Vector) Min(w Vector) Vector {
	for i := range v {
		v[i] = min(v[i], w[i])
	}
	return v
}

// Max returns the greater amount of each type.
func (v Vector) Max(w Vector) Vector {
	for i := range v {
		v[i] = max(v[i], w[i])
	}
	return v
}

// FitsIn reports whether v is at most w in every type.
func (v Vector) FitsIn(w Vector) bool {
	for i := range v {
		if v[i] > w[i] {
			return false
		}
	}
	return true
}

// IsZero reports whether every amount is zero.
func (v Vector) IsZero() bool { return v == Vector{} }

// HasNegative reports whether any amount is below zero.
func (v Vector) HasNegative() bool { return !Vector{}.FitsIn(v) }

// Custom returns the amounts of the types that a site has configured.
func (v *Vector) Custom() []int64 { return v[VCores+1:] }

// HasCustom reports whether it has anything but memory and vcores.
func (v Vector) HasCustom() bool { return v != Of(v[Memory], v[VCores]) }

// Dominant returns the type of which v has the largest part of the total.
func (v *Vector) Dominant(total *Vector) int {
	dominant, highest := Memory, 0.0
	for i, whole := range total {
		if whole > 0 && float64(v[i])/float64(whole) > highest {
			dominant, highest = i, float64(v[i])/float64(whole)
		}
	}
	return dominant
}
