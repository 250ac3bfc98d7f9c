package fairsched

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched/gangtag"
)

func (s *Scheduler) gangWait(g *gang) wait {
	members, placed := 0, 0
	var next *ask
	for _, m := range g.everyGroup() {
		if m != g.master {
			members, placed = members+m.left(), placed+len(m.placed)
		}
		if next == nil && m.ask.pending > 0 {
			next = m.ask
		}
	}
	r := Reason{Code: ReasonGangIncomplete, AM: g.master != nil, Resource: "members", Used: int64(placed), Limit: int64(members)}
	blocker, blocked := "it is about to start", (*ask)(nil)
	switch other := s.gangs.gatherer; {
	case next != nil && !g.couldFit():
		return s.tooLargeWait(g, next)
	case g.master != nil && s.barredFromStarting(g):
		r, _ = s.amReason(g.master.ask)
		r.Need, r.AM, blocker, blocked = g.master.size, true, r.Message, g.master.ask
	case next == nil:
	case g.ahead != AppID{}:
		blocker = fmt.Sprintf("the gang of %s is older, and there is no room for both", g.ahead)
	case g.preemptionClaims() == 0 && other != nil && other != g:
		blocker = fmt.Sprintf("it does not fit whole, and the gang of %s gathers first", other.app.id)
	case g.preemptionClaims() == 0 && placed == 0 && (g.crowdedQueue() != nil || s.fitsButForOtherGangs(g)):
		blocker = "it would fit but for other gangs, and holds nothing until they are done"
	default:
		cause := s.askReason(next)
		r.Need, r.Queue, blocker, blocked = next.size, cause.Queue, "the next waits because "+cause.Message, next
	}
	r.Message = fmt.Sprintf("the gang has %d of %d members placed; %s", placed, members, blocker)
	return wait{r, g.app, blocked}
}

func (s *Scheduler) tooLargeWait(g *gang, next *ask) wait {
	// The nodes that it needs may only be out of service, or lack its label.
	r, found := s.clusterReason(next)
	if found {
		r.Message = "the gang holds nothing, because " + r.Message
		r.Need, r.AM = next.size, g.master != nil
		return wait{r, g.app, next}
	}
	a, types := g.app.home, s.settings.Types
	r = Reason{Code: ReasonGangTooLarge, AM: g.master != nil, Need: g.need()}
	obstacle := "its members do not fit on the nodes, even if those are empty"
	for q := a.parent; q != nil && r.Resource == ""; q = q.parent {
		if i := firstExcess(r.Need, q.limit()); i >= 0 {
			r.Resource, r.Limit = types[i].Name, q.limit()[i]
			holder := "the cluster has"
			if r.Limit < a.part.capacity[i] {
				r.Queue, holder = q.queue.Name, "the maximum of queue "+q.queue.Name+" is"
			}
			obstacle = fmt.Sprintf("it needs %s, and %s %s", types.FormatAmount(i, r.Need[i]), holder, types.FormatAmount(i, r.Limit))
		}
	}
	absent := s.absentNodes(next)
	if !absent.capacity.IsZero() && r.Need.FitsIn(a.part.capacity.Plus(absent.capacity)) && (r.Queue == "" || s.queues[r.Queue].MaxIsRelative) {
		r.Code = absent.reason(next, types).Code
	}
	r.Message = "the gang cannot fit, and holds nothing: " + obstacle + absent.aside()
	return wait{r, g.app, nil}
}

func (s *Scheduler) mismatchReason(g *gang) Reason {
	largest := g.groups[len(g.groups)-1]
	return Reason{Code: ReasonGangMismatch, Need: g.mismatch, Message: fmt.Sprintf(
		"a request for %s fits no group of the gang, so it is scheduled as an ordinary one; the largest group, %s, has members of %s; "+
			"a group's size must include the container's overhead, as in %s",
		s.settings.Types.Format(g.mismatch), largest.name, s.settings.Types.Format(largest.size), gangtag.Example)}
}
