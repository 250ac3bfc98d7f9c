package conffile

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// checkQueues refuses the settings that do not go together.
func (p *parser) checkQueues() {
	for q := range p.config.Root.All() {
		p.checkOrdering(q)
		p.checkLabels(q)
		if q.Parent != nil && q.Parent.Stopped && !q.Stopped {
			p.at(q.Name, "state").fail("%s cannot be RUNNING while its parent is stopped", q.Name)
		}
		if q.MaxLifetime > 0 && q.DefaultLifetime > q.MaxLifetime {
			p.at(q.Name, "default-application-lifetime").fail("%d is above the queue's maximum-application-lifetime of %d", q.DefaultLifetime, q.MaxLifetime)
		}
		if !q.IsParent {
			p.checkUserWeights(q)
		}
		if p.config.LegacyMode {
			p.checkAbsoluteMaximums(q)
			p.checkChildren(q)
		}
	}
}

func (p *parser) checkOrdering(q *queue) {
	v := p.peek(prefix + q.Name + ".ordering-policy")
	switch o, _ := orderingNamed(v.text()); {
	case !v.set || suitsParent(o) == q.IsParent:
	case q.IsParent:
		v.fail("%s orders the applications of a leaf, and %s is a parent; use utilization or priority-utilization, and set %[1]s on the leaves", o, q.Name)
	default:
		v.fail("%s orders the children of a parent, and %s is a leaf; use fifo or fair", o, q.Name)
	}
}

func (p *parser) checkLabels(q *queue) {
	for _, label := range q.Labels {
		if q.Parent != nil && !q.Parent.MayUse(label) {
			p.at(q.Name, labelsKey).fail("%s has the label %s, which its parent lacks", q.Name, label)
			break
		}
	}
	for label := range strings.SplitSeq(q.DefaultLabel, "&&") {
		if label = strings.TrimSpace(label); !q.IsParent && !q.MayUse(label) {
			p.at(q.Name, "default-node-label-expression", labelsKey).fail("the default label of %s is %s, which is not among its %s", q.Name, label, labelsKey)
		}
	}
}

func (p *parser) checkUserWeights(q *queue) {
	most := 100 / q.UserLimitPercent
	for _, user := range slices.Sorted(maps.Keys(q.UserWeights)) {
		weight := q.UserWeights[user]
		if weight >= 0 && weight <= most {
			continue
		}
		key, owner := "user-settings."+user+".weight", q
		for owner.Parent != nil && !p.peek(prefix+owner.Name+"."+key).set {
			owner = owner.Parent
		}
		p.at(owner.Name, key).fail("a weight in %s must be from 0 to %v, which is 100 over its minimum-user-limit-percent, not %v", q.Name, most, weight)
		return
	}
}

func labelsOf(q *queue) []string { return slices.Sorted(maps.Keys(q.Capacities)) }

// above compares amounts in the types that the calculator looks at. Hadoop does this before any
// node is known, when the dominant calculator finds one larger only if it is nowhere smaller.
func (p *parser) above(v, limit resource.Vector) bool {
	if p.config.Site.MemoryOnly {
		return v[resource.Memory] > limit[resource.Memory]
	}
	return v != limit && limit.FitsIn(v)
}

func (p *parser) checkAbsoluteMaximums(q *queue) {
	for _, label := range labelsOf(q) {
		least, most := q.On(label).Guarantee.Resources(), q.On(label).Maximum.Resources()
		if most.IsZero() {
			continue
		}
		v := p.at(q.Name, labelled(label, "maximum-capacity"))
		if p.above(least, most) {
			v.fail("%s is below the queue's guarantee of %s", p.Types.Format(most), p.Types.Format(least))
		}
		if q.Parent == nil {
			continue
		}
		if parents := q.Parent.On(label).Maximum.Resources(); !parents.IsZero() && p.above(most, parents) {
			v.fail("%s is above the maximum-capacity of %s, which is %s", p.Types.Format(most), q.Parent.Name, p.Types.Format(parents))
		}
	}
}

// guaranteeKey is a queue's capacity key for one label.
type guaranteeKey struct {
	*queue
	key string
}

// formOf returns the one form that the queues use for the labels, and two keys that differ if
// there are more. A percent or an amount of zero goes with any form.
func formOf(queues []*queue, labels []string) (form capacity.Form, first, other *guaranteeKey) {
	for _, q := range queues {
		for _, label := range labels {
			on, at := q.Capacities[label], &guaranteeKey{q, "capacity"}
			if label != "" {
				at.key = "accessible-node-labels." + label + ".capacity"
			}
			switch {
			case on == nil || on.Guarantee.Form == capacity.Percent && on.Guarantee.Value() == 0:
			case on.Guarantee.Form == capacity.Absolute && on.Guarantee.Value() == 0:
				if first == nil {
					form = capacity.Absolute
				}
			case first == nil:
				form, first = on.Guarantee.Form, at
			case on.Guarantee.Form != form:
				return form, first, at
			}
		}
	}
	return form, first, nil
}

// checkChildren applies the rules of legacy mode [AbstractParentQueue].
func (p *parser) checkChildren(q *queue) {
	labels := labelsOf(q)
	own, _, _ := formOf([]*queue{q}, labels)
	if q.AutoCreation == capacity.Legacy {
		p.checkLegacyTemplate(q, own)
	}
	if len(q.Children) == 0 {
		return
	}
	form, first, other := formOf(q.Children, labels)
	switch {
	case other != nil:
		p.at(other.Name, other.key).fail("it is not in %s form, as %s.%s is; forms may be mixed only if legacy-queue-mode.enabled is false", form, first.Name, first.key)
	case q.Parent != nil && first != nil && (own == capacity.Absolute) != (form == capacity.Absolute):
		p.at(first.Name, first.key).fail("the capacity of %s is in %s form, and that of its children in %s form; either both are absolute or neither is", q.Name, own, form)
	case form == capacity.Absolute:
		for _, label := range labels {
			p.checkAbsoluteSum(q, label)
		}
	case form == capacity.Percent:
		// Root may be given a weight, and then counts as a weight parent although it has everything.
		strict := own == capacity.Percent && !q.AllowZeroCapacitySum && !strings.HasSuffix(p.peek(prefix+q.Name+".capacity").text(), "w")
		for _, label := range labels {
			p.checkPercentSum(q, label, strict)
		}
	}
}

func (p *parser) checkLegacyTemplate(q *queue, own capacity.Form) {
	leaf := p.config.Undeclared(q, q.Name+".leaf", false)
	form, first, _ := formOf([]*queue{leaf}, labelsOf(leaf))
	if first != nil && q.Parent != nil && (own == capacity.Absolute) != (form == capacity.Absolute) {
		p.at(q.Name, legacyTemplate+"capacity").fail("the capacity of %s is in %s form, and its template's in %s form; either both are absolute or neither is", q.Name, own, form)
	}
}

func (p *parser) checkAbsoluteSum(q *queue, label string) {
	var sum resource.Vector
	for _, child := range q.Children {
		sum = sum.Plus(child.On(label).Guarantee.Resources())
	}
	if own := q.On(label).Guarantee.Resources(); !own.IsZero() && p.above(sum, own) {
		p.at(q.Name, labelled(label, "capacity")).fail("the children of %s are guaranteed %s, which is more than its own %s", q.Name, p.Types.Format(sum), p.Types.Format(own))
	}
}

func (p *parser) checkPercentSum(q *queue, label string, strict bool) {
	var sum float32
	for _, child := range q.Children {
		if on := child.Capacities[label]; on != nil {
			sum += on.Guarantee.Fraction()
		}
	}
	key, own := labelled(label, "capacity"), q.On(label).Guarantee.Fraction()
	whole, none := math.Abs(float64(1-sum)) <= capacity.SumTolerance, sum <= capacity.SumTolerance
	switch {
	case !whole && !none:
		p.at(q.Name, "queues").fail("%s of the children of %s sums to %.6g, and must sum to 100", key, q.Name, sum*100)
	case strict && none && own > capacity.SumTolerance:
		p.at(q.Name, "queues").fail("%s of the children of %s sums to 0, and must sum to 100 because %[2]s has %.6[3]g%s", key, q.Name, own*100, p.labelHint(q, label))
	case strict && whole && own == 0:
		p.at(q.Name, key, "queues").fail("%s of %s is 0, but that of its children sums to 100; give it some, or set its allow-zero-capacity-sum", key, q.Name)
	}
}

// labelHint explains why root has a label that may be named only far below it.
func (p *parser) labelHint(q *queue, label string) string {
	if q.Parent != nil || label == "" {
		return ""
	}
	for _, name := range p.names {
		if strings.Contains(name, "."+labelled(label, "")) {
			return "; root has all of any label that a key names, as " + name + " does, and each level down needs its own capacity for it"
		}
	}
	return ""
}
