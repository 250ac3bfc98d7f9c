package conffile

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/finding"
)

const (
	legacySwitch   = "auto-create-child-queue.enabled"
	flexibleSwitch = "auto-queue-creation-v2.enabled"
	legacyTemplate = "leaf-queue-template."
	labelsKey      = "accessible-node-labels"
)

// outline is what must be known of a declared queue before its other keys can be read.
type outline struct {
	children []string
	creates  capacity.AutoCreation
}

func (o *outline) isParent() bool { return len(o.children) > 0 || o.creates != capacity.Off }

// readTree follows the lists of children down from root. It reports whether there is a tree.
func (p *parser) readTree() bool {
	for todo := []string{"root"}; len(todo) > 0; todo = todo[1:] {
		name, o := todo[0], &outline{creates: capacity.Off}
		p.outline[name] = o
		flexible := p.get(prefix + name + "." + flexibleSwitch)
		if flexible.bool(false) {
			o.creates = capacity.Flexible
		}
		if p.get(prefix + name + "." + legacySwitch).bool(false) {
			if o.creates == capacity.Flexible {
				flexible.warn("it does nothing, because %s is true as well", legacySwitch)
			}
			o.creates = capacity.Legacy
		}
		v := p.get(prefix + name + ".queues")
		listed := v.list()
		switch {
		case len(p.outline)+len(todo)-1+len(listed) > MaxQueues:
			v.fail("there may be at most %d queues", MaxQueues)
		case len(listed) > 0 && strings.Count(name, ".")+1 >= capacity.MaxDepth:
			v.fail("queues may be at most %d levels deep", capacity.MaxDepth)
		case name == "root" && len(listed) == 0 && o.creates == capacity.Off:
			v.fail("root has no queues and creates none; list at least one here")
		default:
			o.children = childNames(v, name, listed)
		}
		if v.bad {
			return false
		}
		todo = append(todo, o.children...)
	}
	return true
}

func childNames(v *value, parent string, listed []string) (names []string) {
	seen := map[string]bool{}
	for _, child := range listed {
		switch {
		case strings.Contains(child, "."):
			v.fail("the name %.100q has a dot; list each part in the queues of its own parent", child)
		case len(parent)+1+len(child) > maxQueueName:
			v.fail("a queue's full name may have at most %d bytes", maxQueueName)
		case seen[child]:
			v.warn("%s is listed twice, and counts once", child)
		default:
			seen[child], names = true, append(names, parent+"."+child)
		}
	}
	return names
}

// address is what the name of a property under root refers to.
type address struct {
	queue string
	// template is the start of a template's key, such as "leaf-queue-template.", or empty.
	template string
	// name is the key within the queue or template.
	name string
	key  key
}

func (a *address) inFlexibleTemplate() bool { return a.template != "" && a.template != legacyTemplate }

// resolve splits a property's name, without the prefix, into a queue and a key. Names of queues
// may look like keys, so the deepest declared queue that leaves a key wins, or else the shortest path.
func (p *parser) resolve(path string) (found address, ok bool) {
	for end, depth := 0, 0; end < len(path) && depth < capacity.MaxDepth; end++ {
		if path[end] != '.' {
			continue
		}
		depth++
		a := address{queue: path[:end]}
		a.template, a.name = cutTemplate(path[end+1:])
		if a.key = keyNamed(a.name); a.key.read != nil && (!ok || p.outline[a.queue] != nil) {
			found, ok = a, true
		}
	}
	return found, ok
}

func templateKinds() []string {
	const flexible = "auto-queue-creation-v2."
	return []string{legacyTemplate, flexible + "template.", flexible + "leaf-template.", flexible + "parent-template."}
}

func cutTemplate(name string) (template, rest string) {
	for _, kind := range templateKinds() {
		if rest, ok := strings.CutPrefix(name, kind); ok {
			return kind, rest
		}
	}
	return "", name
}

// readSettings files each key under root with its queue or template.
func (p *parser) readSettings() {
	for _, name := range p.names {
		if !strings.HasPrefix(name, prefix+"root.") || p.read[name] {
			continue
		}
		a, ok := p.resolve(name[len(prefix):])
		if !ok {
			continue
		}
		v := p.get(name)
		if label, _ := cutLabel(a.name); label != "" && !slices.Contains(p.labels, label) {
			if len(p.labels) == maxLabels {
				v.fail("the keys may name at most %d labels", maxLabels)
				return
			}
			p.labels = append(p.labels, label)
		}
		if reason := p.whyIdle(&a); reason != "" {
			v.warn("%s", reason)
		} else {
			p.file(&a, v)
		}
	}
}

func (p *parser) file(a *address, v *value) {
	if p.outline[a.queue] == nil || a.inFlexibleTemplate() {
		v.severity = finding.Warning
	}
	setting := capacity.Setting{Key: a.name, Value: v.Value, Apply: a.key.read(v)}
	if v.bad {
		setting.Apply = nil
	}
	if a.template == "" {
		p.config.Settings[a.queue] = append(p.config.Settings[a.queue], setting)
		return
	}
	t := p.config.Templates[a.queue]
	list := []*[]capacity.Setting{&t.Legacy, &t.Common, &t.Leaf, &t.Parent}[slices.Index(templateKinds(), a.template)]
	*list = append(*list, setting)
	p.config.Templates[a.queue] = t
}

// whyIdle returns why a key does nothing where it stands, or "".
func (p *parser) whyIdle(a *address) string {
	o := p.outline[a.queue]
	switch {
	case o == nil && a.inFlexibleTemplate() && strings.HasSuffix(a.queue, ".*"):
	case o == nil:
		return p.whyUnlisted(a.queue)
	case (a.template == legacyTemplate || a.key.scope == legacyParents) && o.creates != capacity.Legacy:
		return "it does nothing unless " + legacySwitch + " of " + a.queue + " is true"
	case (a.inFlexibleTemplate() || a.key.scope == flexibleParents) && o.creates != capacity.Flexible:
		return "it does nothing unless " + flexibleSwitch + " of " + a.queue + " is true"
	case a.template != "":
	case a.key.scope == leaves && o.isParent():
		return "it does nothing on a parent queue, and is not inherited; set it on the leaves"
	case a.key.scope == parents && !o.isParent():
		return "it does nothing on a leaf queue"
	}
	return ""
}

// whyUnlisted returns "" for a queue that flexible auto-creation can make.
func (p *parser) whyUnlisted(queue string) string {
	missing := queue
	for p.outline[parentOf(missing)] == nil {
		missing = parentOf(missing)
	}
	parent := p.outline[parentOf(missing)]
	if parent.creates == capacity.Flexible {
		return ""
	}
	reason := "it does nothing, because " + parentOf(missing) + ".queues does not list " + lastPart(missing)
	if p.Saturated() || len(parent.children) > maxCandidates {
		return reason
	}
	siblings := make([]string, len(parent.children))
	for i, child := range parent.children {
		siblings[i] = lastPart(child)
	}
	return reason + didYouMean(lastPart(missing), siblings)
}

// declare builds the queue and its descendants.
func (p *parser) declare(parent *capacity.Queue, name string) {
	o, wasStopped := p.outline[name], false
	if p.Previous != nil {
		before := p.Previous.Queue(name)
		wasStopped = before != nil && before.Stopped
	}
	q := p.config.Declare(parent, name, o.isParent(), wasStopped)
	q.AutoCreation = o.creates
	for _, child := range o.children {
		p.declare(q, child)
	}
}
