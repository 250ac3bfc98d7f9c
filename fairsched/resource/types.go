package resource

import (
	"slices"
	"strconv"
	"strings"
)

// Hadoop's names for the two types that every cluster has.
const (
	MemoryName = "memory-mb"
	VCoresName = "vcores"
)

// Type describes one position of a Vector.
type Type struct {
	Name string
	// Unit is the unit that amounts are counted in, such as "Mi". It is empty
	// for a plain count.
	Unit string
}

// Types names the positions of a cluster's vectors: memory, vcores, then the
// configured types. It has at most MaxTypes entries.
type Types []Type

// Standard returns the types of a cluster that configures none of its own.
func Standard() Types {
	return Types{{Name: MemoryName, Unit: "Mi"}, {Name: VCoresName}}
}

// Index returns the position of the named type, or -1.
func (ts Types) Index(name string) int {
	return slices.IndexFunc(ts, func(t Type) bool { return t.Name == name })
}

// Format writes v for people, as in "2 GB, 1 vcore, 1 yarn.io/gpu". Configured
// types are left out where they are zero.
func (ts Types) Format(v Vector) string {
	parts := make([]string, 0, len(ts))
	for i := range ts {
		if i <= VCores || v[i] != 0 {
			parts = append(parts, ts.FormatAmount(i, v[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// FormatAmount writes an amount of the type at position i. It never rounds.
func (ts Types) FormatAmount(i int, amount int64) string {
	number := strconv.FormatInt(amount, 10)
	switch {
	case i == Memory && amount%256 == 0 && (amount == 0 || amount >= 1024):
		return strconv.FormatFloat(float64(amount)/1024, 'f', -1, 64) + " GB"
	case i == Memory:
		return number + " MB"
	case i == VCores && amount == 1:
		return "1 vcore"
	}
	return number + ts[i].Unit + " " + ts[i].Name
}

// FormatPart writes part of a whole, as in "6 of 8 GB".
func (ts Types) FormatPart(i int, part, whole int64) string {
	partText, wholeText := ts.FormatAmount(i, part), ts.FormatAmount(i, whole)
	number, partUnit, _ := strings.Cut(partText, " ")
	if _, wholeUnit, _ := strings.Cut(wholeText, " "); i != Memory || partUnit == wholeUnit {
		partText = number
	}
	return partText + " of " + wholeText
}
