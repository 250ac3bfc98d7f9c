package fair

// SchedulingPolicy is how a queue orders its children and divides its share among them.
type SchedulingPolicy uint8

const (
	// Fair divides memory by weight.
	Fair SchedulingPolicy = iota
	// DRF divides every resource, and orders by the dominant one.
	DRF
	// FIFO serves applications in order of arrival.
	FIFO
)

// String spells the policy as Hadoop's REST API does.
func (p SchedulingPolicy) String() string {
	return [...]string{"fair", "DRF", "FIFO"}[p]
}

// Admits reports whether a parent with this policy may have a child with the
// other. A fair parent hands down no share of anything but memory, which leaves
// a DRF child nothing to divide.
func (p SchedulingPolicy) Admits(child SchedulingPolicy) bool {
	return p == DRF || p == Fair && child != DRF
}
