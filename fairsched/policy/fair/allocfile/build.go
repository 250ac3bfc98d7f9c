package allocfile

import (
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

func (p *parser) buildRoot(root *declaration) {
	root.queue = p.config.Root
	p.applySettings(root, root.queue)
	p.buildChildren(root, root.queue)
}

// buildChildren builds the queues below q. Those that Hadoop would not create
// are read all the same, for their errors.
func (p *parser) buildChildren(d *declaration, q *fair.Queue) {
	for _, declared := range d.children {
		child := p.config.Undeclared(q, declared.name, declared.isParent)
		child.Max = p.config.DefaultMax // maxChildResources spares declared queues.
		p.applySettings(declared, child)
		if d.queue != nil && p.fits(q, child, declared.lineOf(tagPolicy)) {
			declared.queue = child
			q.Children = append(q.Children, child)
		}
		p.buildChildren(declared, child)
	}
}

// lineOf returns the line on which a queue sets a tag, or else the queue's own.
func (d *declaration) lineOf(tag string) int {
	if e := d.settings[tag]; e != nil {
		return e.Line
	}
	return d.line
}

// fits reports whether Hadoop's QueueManager would create the child.
func (p *parser) fits(parent, child *fair.Queue, line int) bool {
	switch {
	case !parent.Policy.Admits(child.Policy):
		p.warn(line, "queue %s is not created: its policy is %s, which cannot be below %s, whose policy is %s",
			child.Name, policyName(child.Policy), parent.Name, policyName(parent.Policy))
	case child.IsParent && child.Policy == fair.FIFO:
		p.warn(line, "queue %s is not created, nor any below it: fifo is for leaf queues only", child.Name)
	default:
		return true
	}
	return false
}

func policyName(policy fair.SchedulingPolicy) string { return strings.ToLower(policy.String()) }

func (p *parser) applySettings(d *declaration, q *fair.Queue) {
	for _, e := range d.elements {
		p.applySetting(e, q)
	}
}

func (p *parser) applySetting(e *xmldoc.Element, q *fair.Queue) {
	switch currentTag(e.Name) {
	case tagMin:
		q.Min = p.limit(e)
	case tagMax:
		q.Max = p.limit(e)
	case tagMaxChild:
		q.MaxChild = new(p.limit(e))
		if !q.IsParent {
			p.warn(e.Line, `<%s> is ignored on the leaf queue %s; did you mean to give it type="parent"?`, e.Name, q.Name)
		}
	case tagMaxContainer:
		q.MaxContainer = p.limit(e)
	case tagMaxApps:
		q.MaxApps = p.appLimit(e)
	case tagMaxAMShare:
		if share := p.amShare(e); q.IsParent {
			p.warn(e.Line, "<%s> is ignored on the parent queue %s, and Hadoop refuses it there; set it on the leaves, or use <%s>",
				e.Name, q.Name, tagDefaultMaxAMShare)
		} else {
			q.MaxAMShare = share
		}
	case tagWeight:
		q.Weight = p.weight(e)
	case tagPolicy:
		q.Policy = p.policy(e)
	case tagMinTimeout:
		q.MinShareTimeout = p.timeout(e)
	case tagFairTimeout:
		q.FairShareTimeout = p.timeout(e)
	case tagFairFraction:
		q.FairShareThreshold = p.fraction(e)
	case tagPreemptable:
		if !p.boolean(e) {
			q.Preemptable = false
		} else if !q.Preemptable {
			p.doubtful(e, "this cannot undo the false of an ancestor or an earlier line")
		}
	case tagSubmit:
		q.Submit = p.accessList(e)
	case tagAdminister:
		q.Administer = p.accessList(e)
	case tagLabels:
		q.Labels = p.labels(e)
	default:
		p.warn(e.Line, "<%s> is ignored: %s", e.Name, noReservationSystem)
	}
}
