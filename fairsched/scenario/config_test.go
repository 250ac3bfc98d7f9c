package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
	"github.com/fairisle/fairisle/fairsched/policy/fair/allocfile"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// plenty is a number of vcores that never binds.
const plenty = 1000

// element is a part of the allocation file that the script has described.
type element struct {
	tag, name string
	values    map[string]string
	children  []*element
}

func (e *element) find(tag, name string) *element {
	for _, child := range e.children {
		if child.tag == tag && child.name == name {
			return child
		}
	}
	return nil
}

func (e *element) declare(tag, name string) *element {
	if e.find(tag, name) == nil {
		e.children = append(e.children, &element{tag: tag, name: name, values: map[string]string{}})
	}
	return e.find(tag, name)
}

func (e *element) content() string {
	var xml strings.Builder
	for _, tag := range slices.Sorted(maps.Keys(e.values)) {
		fmt.Fprintf(&xml, "<%s>%s</%[1]s>\n", tag, e.values[tag])
	}
	for _, child := range e.children {
		fmt.Fprintf(&xml, "<%s name=%q>\n%s</%[1]s>\n", child.tag, child.name, child.content())
	}
	return xml.String()
}

func (w *world) allocations() policy.Config {
	if w.properties != nil {
		return parsed(w.properties.Parse(&w.settings))
	}
	xml := "<allocations>\n" + w.file.content() + "</allocations>"
	result := allocfile.Parse([]byte(xml), allocfile.Options{Types: w.settings.Types})
	if result.Config == nil {
		failf("%v\n%s", result.Err("the allocation file"), xml)
	}
	return result.Config
}

func (w *world) describe(e *element, words []string) {
	for _, word := range words {
		tag, value, _ := strings.Cut(word, "=")
		switch tag {
		case "minResources":
			value = w.limit(value, 0)
		case "maxResources":
			value = w.limit(value, plenty)
		}
		e.values[tag] = value
	}
}

func (w *world) limit(text string, vcores int64) string {
	size := w.size(text, vcores)
	return fmt.Sprintf("memory-mb=%d, vcores=%d", size[resource.Memory], size[resource.VCores])
}

func (w *world) declareQueues(words []string) {
	for _, name := range names(words[0]) {
		queue := w.file.declare("queue", "root")
		if name != "root" {
			for part := range strings.SplitSeq(name, ".") {
				queue = queue.declare("queue", part)
			}
		}
		w.describe(queue, words[1:])
	}
}

func (w *world) enablePreemption(words []string) {
	w.set("preemption", "true")
	queue := "root"
	if len(words) > 1 {
		queue = words[1]
	}
	w.declareQueues([]string{queue, "fairSharePreemptionThreshold=1", "fairSharePreemptionTimeout=5"})
}

func (w *world) set(name, value string) {
	if w.scheduler != nil {
		failf("settings must come before the first event")
	}
	switch c := &w.settings; name {
	case "preemption":
		c.Preemption = parsed(strconv.ParseBool(value))
	case "preempt-ams":
		c.PreemptAMs = parsed(strconv.ParseBool(value))
	case "pack":
		c.Pack = parsed(strconv.ParseBool(value))
	case "utilisation-threshold":
		c.UtilizationThreshold = parsed(strconv.ParseFloat(value, 64))
	case "deadlock-timeout":
		c.DeadlockTimeout = duration(value)
	case "grace-period":
		c.GracePeriod = duration(value)
	case "wait-timeout":
		c.WaitTimeout = duration(value)
	case "reservable-nodes":
		c.ReservableNodes = parsed(strconv.ParseFloat(value, 64))
	case "resource-type":
		c.Increment[len(c.Types)] = 1
		c.Types = append(c.Types, resource.Type{Name: value})
	default:
		failf("there is no setting %q", name)
	}
}

func (w *world) setProperties(words []string) {
	for _, word := range words {
		switch word {
		case "preemption":
			w.properties.Preempt()
		case "dominant":
			w.properties.CountAllResources()
		case "labels":
			w.properties.Set("yarn.node-labels.enabled=true")
		default:
			w.properties.Set("%s", word)
		}
	}
}

// openEverything leaves one queue, in which one user may fill every node.
func (w *world) openEverything() {
	w.properties = slices.DeleteFunc(w.properties, func(p conffile.Property) bool {
		return strings.HasPrefix(p.Name, capacity.Prefix+"root.") || strings.Contains(p.Name, "mapping")
	})
	w.setProperties([]string{"root.queues=filler", "root.filler.capacity=100", "root.filler.user-limit-factor=-1"})
	for _, n := range w.nodes {
		if n.Label != "" {
			w.properties.Set("root.filler.accessible-node-labels.%s.capacity=100", n.Label)
		}
	}
	w.scheduler.Reload(w.allocations())
}
