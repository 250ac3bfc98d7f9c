package fairsched

import (
	"github.com/fairisle/fairisle/fairsched/resource"
)

// RefreshLimits works out every queue's minimum and maximum for the partition's
// present size.
func (qt *queueTree) RefreshLimits(p *partition) {
	p.limitsStale, p.sharesStale = false, true
	unbounded := resource.All(resource.Unbounded)
	for q := range qt.root.subtree() {
		a := q.accounts[p.number]
		a.min, a.max = q.Rules.Limits(p.label, p.capacity)
		if !q.IsParent && !q.MayUse(p.label) {
			a.min, a.max = resource.Vector{}, resource.Vector{}
		}
		a.capped = a.max != unbounded
		qt.changes.noteQueue(q)
		if a.PendingContainers > 0 {
			a.touch()
		}
	}
	p.root.steadyShare = p.capacity
	qt.divide(p.root, true)
	if p.scaleIsFarOff() {
		qt.placer.Rescale(p)
	}
	qt.gangs.ReleaseBarredPlaceholders(p)
}

func (p *partition) noteNewCapacity() { p.limitsStale = true }
