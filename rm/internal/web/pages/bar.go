package pages

import "fmt"

// bar is drawn as rectangles side by side on a track.
type bar struct {
	Segments []segment
	// Mark, if set, is where a line crosses the bar.
	Mark string
}

// segment is placed in percent of the track.
type segment struct{ Class, X, Width string }

type part struct {
	class  string
	amount float64
}

// stack lays parts end to end on a track of length whole, and cuts off the excess.
func stack(whole float64, parts ...part) (b bar) {
	x := 0.0
	for _, p := range parts {
		if width := min(p.amount, whole-x); width > 0 {
			b.Segments = append(b.Segments, segment{p.class, fmt.Sprintf("%.2f%%", 100*x/whole), fmt.Sprintf("%.2f%%", 100*width/whole)})
			x += width
		}
	}
	return b
}

// shareBar puts the fair share in the middle, so that down a column of queues of
// any sizes it is plain which are over and which under.
func shareBar(used, share, pending int64) bar {
	whole := float64(2 * share)
	if share == 0 {
		whole = float64(used + pending)
	}
	b := stack(whole, part{"used", float64(min(used, share))}, part{"over", float64(used - share)}, part{"pending", float64(pending)})
	if share > 0 {
		b.Mark = "50%"
	}
	return b
}

// space is one resource type of a node or of the cluster.
type space struct {
	Label, Running, Held, Free, Capacity, Percent string
	Bar                                           bar
}

// spaceOf leaves Held empty where nothing is held.
func (s *site) spaceOf(i int, running, free, capacity int64) space {
	held := max(capacity-running-free, 0)
	sp := space{
		Label: s.typeLabel(i), Running: s.amount(i, running), Free: s.amount(i, max(free, 0)), Capacity: s.amount(i, capacity),
		Percent: percent(float64(running), float64(capacity)),
		Bar:     stack(float64(capacity), part{"used", float64(running)}, part{"held", float64(held)}),
	}
	if held > 0 {
		sp.Held = s.amount(i, held)
	}
	return sp
}
