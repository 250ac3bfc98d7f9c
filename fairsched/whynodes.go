package fairsched

import (
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// NoteUnhealthy records a node that is out of the cluster for its health, so that Why can
// name it. AddNode and ForgetUnhealthy end that.
func (s *Scheduler) NoteUnhealthy(spec NodeSpec) { s.unhealthy[spec.ID] = spec }

// ForgetUnhealthy drops a node that has gone for good.
func (s *Scheduler) ForgetUnhealthy(id string) { delete(s.unhealthy, id) }

// absence counts the nodes that could run an ask, and why they take no work.
type absence struct {
	unhealthy, draining, failing, inService int
	// failingWithRoom are those of the failing that have room for it now.
	failingWithRoom int
	// capacity is what the unhealthy and the draining have.
	capacity resource.Vector
	// example is the first by name of each kind.
	example map[ReasonCode]string
}

func (s *Scheduler) absentNodes(k *ask) (a absence) {
	p, app := k.account.part, k.account.app
	if len(s.unhealthy) == 0 && p.draining == 0 && p.failures.failing.Len() == 0 && !app.failures.timer.armed() {
		return a
	}
	a.example = map[ReasonCode]string{}
	note := func(count *int, code ReasonCode, id string) {
		if *count++; *count == 1 || id < a.example[code] {
			a.example[code] = id
		}
	}
	suits := func(n *node) bool {
		return k.size.FitsIn(n.Capacity) && k.distanceTo(n) < forbidden && !app.blacklists(n)
	}
	for _, spec := range s.unhealthy {
		if spec.Label == p.label && suits(&node{NodeSpec: spec}) {
			note(&a.unhealthy, ReasonNodesUnhealthy, spec.ID)
			a.capacity = a.capacity.Plus(spec.Capacity)
		}
	}
	for _, n := range p.nodes {
		switch {
		case !suits(n):
		case n.draining:
			note(&a.draining, ReasonNodesDraining, n.ID)
			a.capacity = a.capacity.Plus(n.Capacity.Beyond(n.countedCapacity))
		case n.passedOver() || k.passesOver(n):
			note(&a.failing, ReasonNodesFailing, n.ID)
			a.failingWithRoom += oneIf(k.size.FitsIn(n.free()))
		default:
			a.inService++
		}
	}
	return a
}

// decisive reports whether every node that could run the ask is absent.
func (a absence) decisive() bool { return a.inService == 0 && len(a.example) > 0 }

func (a absence) reason(k *ask, types resource.Types) Reason {
	r := Reason{Code: ReasonNodesUnhealthy}
	if a.draining > a.unhealthy {
		r.Code = ReasonNodesDraining
	}
	if a.failing > max(a.draining, a.unhealthy) {
		r.Code = ReasonNodesFailing
	}
	r.Message = fmt.Sprintf("%s, and no node that could run it is taking work: %s", k.wants(types.Format(k.size)), a.inWords())
	return r
}

func (a absence) failingReason(k *ask, types resource.Types) Reason {
	return Reason{Code: ReasonNodesFailing, Message: fmt.Sprintf("%s, and no node that is taking its work has room: %s", k.wants(types.Format(k.size)), a.inWords())}
}

// aside is for the end of another reason.
func (a absence) aside() string {
	if len(a.example) == 0 {
		return ""
	}
	return "; " + a.inWords()
}

func (a absence) inWords() string {
	var parts []string
	say := func(count int, code ReasonCode, state string) {
		if count == 1 {
			parts = append(parts, fmt.Sprintf("node %s is %s", a.example[code], state))
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%d nodes, such as %s, are %s", count, a.example[code], state))
		}
	}
	say(a.unhealthy, ReasonNodesUnhealthy, "unhealthy")
	say(a.draining, ReasonNodesDraining, "draining")
	say(a.failing, ReasonNodesFailing, "passed over because containers failed there")
	return strings.Join(parts, ", and ")
}
