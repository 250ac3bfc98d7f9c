package display

import (
	"fmt"
	"math"
	"strings"
)

// The marks of a bar: used, unused, and used beyond the whole.
const (
	plainMarks   = "#.+"
	unicodeMarks = "█░▓"
	barCells     = 10
)

// Bar draws part against whole, and gives the percentage. Beyond 100% the bar
// stands for the part, and shows how much of it is excess. It is empty if both are 0.
func (s *Screen) Bar(part, whole int64) string {
	scale := float64(max(part, whole))
	if scale <= 0 {
		return ""
	}
	marks := []rune(plainMarks)
	if s.Unicode {
		marks = []rune(unicodeMarks)
	}
	within, rest := min(part, whole), marks[1]
	if part > whole {
		rest = marks[2]
	}
	// Neither side is rounded away.
	cells := int(math.Round(barCells * float64(within) / scale))
	if within > 0 {
		cells = max(cells, 1)
	}
	if part != whole {
		cells = min(max(cells, 0), barCells-1)
	}
	bar := strings.Repeat(string(marks[0]), cells) + strings.Repeat(string(rest), barCells-cells)
	if whole <= 0 {
		return bar
	}
	return fmt.Sprintf("%s %3.0f%%", bar, 100*float64(part)/float64(whole))
}

// BarTone makes a bar with an excess stand out.
func BarTone(bar string) Tone {
	if strings.ContainsRune(bar, []rune(plainMarks)[2]) || strings.ContainsRune(bar, []rune(unicodeMarks)[2]) {
		return Notice
	}
	return Plain
}

// Branches returns what to put before each row of a tree, given their depths with
// each parent before its children and the top at 0.
func (s *Screen) Branches(depths []int) []string {
	fork, corner, trunk := "|- ", "`- ", "|  "
	if s.Unicode {
		fork, corner, trunk = "├─ ", "└─ ", "│  "
	}
	prefixes := make([]string, len(depths))
	// more says, by depth, whether a later row continues that level's line.
	var more []bool
	for i := len(depths) - 1; i >= 0; i-- {
		depth := depths[i]
		more = append(more, make([]bool, depth+1)...)[:depth+1]
		for level := 1; level <= depth; level++ {
			switch {
			case level == depth && more[level]:
				prefixes[i] += fork
			case level == depth:
				prefixes[i] += corner
			case more[level]:
				prefixes[i] += trunk
			default:
				prefixes[i] += "   "
			}
		}
		more[depth] = true
	}
	return prefixes
}
