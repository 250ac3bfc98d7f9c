package conffile

import (
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// checkRefresh refuses the changes that Hadoop does not make to running queues
// [CapacitySchedulerConfigValidator].
func (p *parser) checkRefresh() {
	if p.Previous == nil {
		return
	}
	p.config.Removed = map[string]bool{}
	for name := range p.Previous.Removed {
		if p.config.Queue(name) == nil {
			p.config.Removed[name] = true
		}
	}
	for before := range p.Previous.Root.All() {
		q := p.config.Queue(before.Name)
		stopped := before.Stopped || strings.EqualFold(p.peek(prefix+before.Name+".state").text(), "STOPPED")
		switch {
		case q == nil && !stopped:
			p.at(before.Name).fail("%s cannot be removed, because it is not stopped; set its state to STOPPED", before.Name)
		case q == nil:
			p.config.Removed[before.Name] = true
		case !before.IsParent && q.IsParent && !stopped && !q.Stopped:
			p.at(q.Name, "queues", flexibleSwitch, legacySwitch).fail("the leaf %s cannot become a parent, because it is not stopped; set its state to STOPPED", q.Name)
		case before.IsParent && q.IsParent && q.AutoCreation == capacity.Legacy && before.AutoCreation != capacity.Legacy,
			before.AutoCreation == capacity.Legacy && q.AutoCreation != capacity.Legacy:
			p.at(q.Name, legacySwitch).fail("%s of the parent %s cannot be changed by a refresh", legacySwitch, q.Name)
		case !before.IsParent && !q.IsParent && !before.MaxAllocation().FitsIn(q.MaxAllocation()):
			p.at(q.Name, "maximum-allocation", "maximum-allocation-mb", "maximum-allocation-vcores").fail(
				"a refresh cannot lower the maximum allocation of %s from %s to %s", q.Name, p.Types.Format(before.MaxAllocation()), p.Types.Format(q.MaxAllocation()))
		}
	}
}
