package conffile

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

// advise warns of settings that load but do not do what they seem to.
func (p *parser) advise() {
	for q := range p.config.Root.All() {
		if p.Saturated() {
			return
		}
		for _, label := range labelsOf(q) {
			p.adviseOnCapacities(q, label)
		}
		if q.IsParent {
			p.adviseOnParent(q)
		} else {
			p.adviseOnLeaf(q)
		}
		if v := p.peek(prefix + q.Name + ".state"); q.Stopped && !v.set && (q.Parent == nil || !q.Parent.Stopped) {
			p.at(q.Name).warn("%s stays stopped until its state is set to RUNNING", q.Name)
		}
	}
	p.adviseOnACLs()
	p.adviseOnLabels()
}

func (p *parser) adviseOnCapacities(q *queue, label string) {
	on, maximum := q.On(label), p.peek(prefix+q.Name+"."+labelled(label, "maximum-capacity"))
	switch {
	case !q.MayUse(label) && on.Guarantee.Value() > 0:
		p.at(q.Name, labelled(label, "capacity")).warn("%s cannot use this guarantee, because %s is not among its %s", q.Name, label, labelsKey)
	case !maximum.set || on.Maximum.Fraction() == 1:
	case !q.MaximumCounts(label) && q.Parent == nil:
		maximum.warn("it does nothing, because root has the whole cluster")
	case !q.MaximumCounts(label):
		maximum.warn("it does nothing, because in legacy mode a maximum is in brackets if and only if the capacity is")
	case on.Maximum.Form == capacity.Percent && on.Maximum.Value() == 0 && p.config.LegacyMode:
		maximum.warn("a maximum of 0 lets nothing run; -1 means no limit")
	}
}

func (p *parser) adviseOnParent(q *queue) {
	switch {
	case q.AutoCreation == capacity.Legacy && len(q.Children) > 0:
		p.at(q.Name, "queues").warn("a parent with %s is meant to have no declared children, and they leave no guarantee for those it creates", legacySwitch)
	case q.AutoCreation == capacity.Flexible:
		if err := q.CheckChild(p.config.Undeclared(q, q.Name+".leaf", false).Settings()); err != nil {
			p.at(q.Name, flexibleSwitch).warn("no queue can be created: %v", err)
		}
	}
}

func (p *parser) adviseOnLeaf(q *queue) {
	switch limit, perUser := q.ApplicationLimits(-1); {
	case limit == 0 && q.MaxApplications < 0:
		p.at(q.Name, "capacity").warn("%s rejects every application, because its guarantee's part of maximum-applications comes to 0; set its own maximum-applications", q.Name)
	case limit > 0 && perUser == 0:
		p.at(q.Name, "user-limit-factor", "minimum-user-limit-percent").warn(
			"%s rejects every application, because a user's part of its %d applications comes to 0; raise its maximum-applications or user-limit-factor", q.Name, limit)
	}
	if q.MaxParallelApps <= 0 {
		p.at(q.Name, "max-parallel-apps").warn("%s starts no application, because its max-parallel-apps is %d", q.Name, q.MaxParallelApps)
	}
	if !p.MinAllocation.FitsIn(q.MaxContainer) {
		p.at(q.Name, "maximum-allocation", "maximum-allocation-mb", "maximum-allocation-vcores").warn("%s can run nothing, because its maximum allocation is below the cluster's minimum", q.Name)
	}
	if q.DefaultPriority > p.config.MaxPriority {
		p.at(q.Name, "default-application-priority").warn("it is cut to %d by yarn.cluster.max-application-priority", p.config.MaxPriority)
	}
	if on := q.Capacities[q.DefaultLabel]; on == nil && p.config.NodeLabels {
		p.at(q.Name, "default-node-label-expression").warn("%s can run nothing on its default label until it has %s", q.Name, labelled(q.DefaultLabel, "capacity"))
	}
}

// adviseOnACLs gives one warning, at the first ACL that is meant to keep someone out and does not.
func (p *parser) adviseOnACLs() {
	root := p.config.Root
	rootIsOpen := strings.TrimSpace(root.SubmitACL) == "*" || strings.TrimSpace(root.AdministerACL) == "*"
	for q := range root.All() {
		for _, key := range []string{"acl_submit_applications", "acl_administer_queue"} {
			switch v := p.peek(prefix + q.Name + "." + key); {
			case !v.set || v.text() == "*":
			case !p.config.ACLs:
				v.warn("no queue's ACL is checked unless yarn.acl.enable is true")
				return
			case strings.TrimSpace(root.AdministerACL) == "*" || rootIsOpen && key == "acl_submit_applications":
				v.warn("it keeps nobody out, because a grant on root counts everywhere; set both ACLs of root to one space")
				return
			}
		}
	}
}

func (p *parser) adviseOnLabels() {
	i := slices.IndexFunc(p.names, func(name string) bool {
		return strings.HasPrefix(name, prefix+"root.") && p.peek(name).text() != "" &&
			(strings.Contains(name, "."+labelsKey+".") || strings.HasSuffix(name, ".default-node-label-expression"))
	})
	if i >= 0 && !p.config.NodeLabels {
		p.peek(p.names[i]).warn("no key about labels has an effect unless yarn.node-labels.enabled is true")
	}
}
