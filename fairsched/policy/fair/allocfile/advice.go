package allocfile

import (
	"math"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

// advise warns of settings that are each valid, but together do not do what
// they appear to.
func (p *parser) advise(root *declaration) {
	for _, tag := range []string{tagMaxApps, tagMax} {
		if e := p.defaults[defaultTagOf[tag]]; e != nil && root.settings[tag] == nil {
			p.doubtful(e, "this applies to root too, so it limits the whole cluster; to lift that, give root its own <"+tag+">")
		}
	}
	if e := p.defaults[tagDefaultMax]; e != nil {
		p.checkRoom(e, "a queue without its own maximum", p.config.DefaultMax, fair.Limit{})
	}
	p.adviseQueue(root, resource.All(resource.Unbounded))
	p.checkACLs(root, nil)
}

// adviseQueue checks a queue whose ancestors allow at most ceiling.
func (p *parser) adviseQueue(d *declaration, ceiling resource.Vector) {
	q := d.queue
	if q == nil {
		return
	}
	p.checkMinimums(d)
	if !q.Max.Relative && !q.Min.Relative {
		ceiling = ceiling.Min(q.Max.Amount.Max(q.Min.Amount))
	}
	if e := d.settings[tagMax]; e != nil {
		p.checkRoom(e, "queue "+q.Name, q.Max, q.Min)
	}
	if e := d.settings[tagMaxContainer]; e != nil {
		p.checkRoom(e, "queue "+q.Name, q.MaxContainer, fair.Limit{})
	}
	if e := d.settings[tagMaxChild]; e != nil && q.IsParent {
		p.checkRoom(e, "a queue created below "+q.Name, *q.MaxChild, fair.Limit{})
	}
	if !q.IsParent {
		p.checkRoomForAM(d, ceiling[resource.Memory])
	} else if !q.Policy.Admits(p.config.DefaultPolicy) {
		p.warn(d.lineOf(tagPolicy), "no queue can be created below %s at run time: its policy is %s, and theirs would be %s",
			q.Name, policyName(q.Policy), policyName(p.config.DefaultPolicy))
	}
	for _, child := range d.children {
		p.adviseQueue(child, ceiling)
	}
}

// checkRoom warns of a maximum that no container fits in.
func (p *parser) checkRoom(e *xmldoc.Element, who string, maximum, minimum fair.Limit) {
	// Percentages are taken of the largest cluster, so that only zero is too little.
	largest := resource.All(resource.MaxAmount)
	room := maximum.In(largest).Max(minimum.In(largest))
	smallest := p.MinAllocation.Max(resource.Of(1, 1))
	for i := range p.Types {
		if room[i] < smallest[i] {
			p.doubtful(e, who+" can never run anything: a container needs at least "+p.Types.FormatAmount(i, smallest[i]))
			return
		}
	}
}

// checkRoomForAM warns of a leaf whose part for AMs is less
// than one container even when its fair share is all that it may have.
func (p *parser) checkRoomForAM(d *declaration, memory int64) {
	q, smallest := d.queue, p.MinAllocation[resource.Memory]
	if q.MaxAMShare <= 0 || memory < smallest || q.Min.Relative {
		return
	}
	// A share is never less than the minimum, even above an ancestor's maximum.
	memory = max(memory, q.Min.Amount[resource.Memory])
	if part := int64(math.Ceil(float64(memory) * q.MaxAMShare)); part < smallest {
		p.warn(d.lineOf(tagMaxAMShare), "queue %s can never start an ApplicationMaster: maxAMShare %v of at most %s is less than the smallest container, %s",
			q.Name, q.MaxAMShare, p.Types.FormatAmount(resource.Memory, memory), p.Types.FormatAmount(resource.Memory, smallest))
	}
}

func (p *parser) checkMinimums(d *declaration) {
	q := d.queue
	var children fair.Limit
	for _, child := range q.Children {
		children.Amount = children.Amount.Plus(child.Min.Amount)
		for i, percent := range child.Min.Percent {
			children.Percent[i] += percent
		}
	}
	if i := p.firstExcess(q.Min, q.Max); i >= 0 {
		p.warn(d.lineOf(tagMin), "the minimum of queue %s is above its maximum in %s, so the maximum is raised to it", q.Name, p.Types[i].Name)
	} else if i := p.firstExcess(children, q.Max); i >= 0 {
		p.warn(d.lineOf(tagMax), "the minimums of the queues in %s add up to more than its maximum in %s, so they cannot all be met",
			q.Name, p.Types[i].Name)
	}
}

// firstExcess returns a type in which a minimum is above a maximum on any
// cluster, or -1.
func (p *parser) firstExcess(minimum, maximum fair.Limit) int {
	const roundingError = 1e-9
	for i := range p.Types {
		if maximum.Relative && minimum.Percent[i] > maximum.Percent[i]+roundingError ||
			!maximum.Relative && minimum.Amount[i] > maximum.Amount[i] {
			return i
		}
	}
	return -1
}

// checkACLs warns of the first submit ACL in each branch that keeps nobody out.
// open is the nearest queue so far that lets everyone submit.
func (p *parser) checkACLs(d *declaration, open *fair.Queue) {
	q := d.queue
	if q == nil {
		return
	}
	if q.Submit.IsEveryone() || q.Administer.IsEveryone() {
		open = q
	}
	if e := d.settings[tagSubmit]; e != nil && open != nil && !q.Submit.IsEveryone() {
		grant := tagSubmit
		if !open.Submit.IsEveryone() {
			grant = tagAdminister
		}
		p.warn(e.Line, "<%s> keeps nobody out of %s, because <%s> of %s allows everyone; set that to one space", e.Name, q.Name, grant, open.Name)
		return
	}
	for _, child := range d.children {
		p.checkACLs(child, open)
	}
}
