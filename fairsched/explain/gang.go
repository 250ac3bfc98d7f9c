package explain

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/gangtag"
)

func (w Words) gangMessage(r *fairsched.Reason) string {
	g, obstacle := r.Gang, ""
	switch g.Obstacle {
	case fairsched.GangAwaitsNodes:
		return "the gang holds nothing, because " + w.askMessage(r)
	case fairsched.GangIsTooLarge:
		return "the gang cannot fit, and holds nothing: " + w.tooLarge(r) + absentAside(r.Detail.Absent)
	case fairsched.GangIsReady:
		obstacle = "it is about to start"
	case fairsched.GangAwaitsAMLimit, fairsched.GangAwaitsUserLimit:
		obstacle = w.askMessage(r)
	case fairsched.GangAwaitsOlder:
		obstacle = fmt.Sprintf("the gang of %s is older, and there is no room for both", g.Other)
	case fairsched.GangAwaitsTurn:
		obstacle = fmt.Sprintf("it does not fit whole, and the gang of %s gathers first", g.Other)
	case fairsched.GangAwaitsOthers:
		obstacle = "it would fit but for other gangs, and holds nothing until they are done"
	case fairsched.GangAwaitsMember:
		obstacle = "the next waits because " + w.askMessage(g.Next)
	}
	return fmt.Sprintf("the gang has %d of %d members placed; %s", g.Placed, g.Members, obstacle)
}

func (w Words) tooLarge(r *fairsched.Reason) string {
	switch {
	case r.Resource == "":
		return "its members do not fit on the nodes, even if those are empty"
	case r.Detail.AtCeiling:
		return fmt.Sprintf("it needs %s, and user %s may have %s in queue %s", w.needed(r), r.Detail.User, w.amount(r, r.Limit), r.Queue)
	case r.Queue == "":
		return fmt.Sprintf("it needs %s, and the cluster has %s", w.needed(r), w.amount(r, r.Limit))
	}
	return fmt.Sprintf("it needs %s, and the maximum of queue %s is %s", w.needed(r), r.Queue, w.amount(r, r.Limit))
}

func (w Words) mismatchMessage(r *fairsched.Reason) string {
	return fmt.Sprintf("a request for %s fits no group of the gang, so it is scheduled as an ordinary one; the largest group, %s, has members of %s; "+
		"a group's size must include the container's overhead, as in %s",
		w.types.Format(r.Need), r.Detail.Group, w.types.Format(r.Detail.GroupSize), gangtag.Example)
}
