package fairsched

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Doom returns why a container has been warned, and when it will be killed
// unless it is reprieved. For any other container it returns nil.
func (s *Scheduler) Doom(id ContainerID) (*KillCause, time.Time) {
	switch c := s.container(id); {
	case c == nil || !c.warned():
		return nil, time.Time{}
	case c.victim == nil:
		return s.evictionCause(c.node), c.node.eviction.at
	default:
		return s.causeOf(c.victim), c.victim.dueAt
	}
}

func (s *Scheduler) evictionCause(n *node) *KillCause {
	return &KillCause{
		Message: fmt.Sprintf("Preempted because node %s was resized to %s while it ran %s.",
			n.ID, s.settings.Types.Format(n.Capacity), s.settings.Types.Format(n.running)),
		Choice: "On a node that has shrunk, workers go before masters and the youngest first, and no more than must.",
	}
}

func (s *Scheduler) causeOf(v *victim) *KillCause {
	c := s.claimOn(v)
	if c == nil {
		c = v.reservation.claims[0]
	}
	claimant, owner := c.ask.account, v.container.account
	types := s.settings.Types
	why := "which " + s.standingInWords(claimant, claimant.kept())
	switch leaf := claimant.parent; {
	case c.ground == owedDeadlock:
		return &KillCause{
			For: claimant.app.id, ForQueue: claimant.queue.Name,
			Message: fmt.Sprintf("Preempted for %s in queue %s, to end a deadlock: for %s, ApplicationMasters that wait for a task have left room for none.",
				claimant.app.id, claimant.queue.Name, s.settings.DeadlockTimeout),
			Choice: "In a deadlock, ApplicationMasters that have another attempt go first, and of those the ones that have run least.",
		}
	case c.ground == owedMinShare || c.depth == toMinimum:
		why = fmt.Sprintf("whose queue holds <%s> against a minimum share of <%s>", types.Format(leaf.kept()), types.Format(leaf.min))
	case c.ground == owedLeafShare:
		why = "whose queue " + s.standingInWords(leaf, leaf.kept())
	}
	holder, holderName := owner.parent, "Queue "+owner.queue.Name
	if owner.parent == claimant.parent {
		holder, holderName = owner, "This application"
	}
	return &KillCause{
		For: claimant.app.id, ForQueue: claimant.queue.Name, Choice: s.choiceInWords(v, c.ask.size),
		Message: fmt.Sprintf("Preempted for %s in queue %s, %s. %s %s.",
			claimant.app.id, claimant.queue.Name, why, holderName, s.standingInWords(holder, holder.Used())),
	}
}

func (s *Scheduler) standingInWords(a *account, amount resource.Vector) string {
	i, has, share := s.against(a, amount)
	return fmt.Sprintf("holds %s against a fair share of %s", s.settings.Types.FormatAmount(i, has), s.settings.Types.FormatAmount(i, share))
}

func (s *Scheduler) choiceInWords(v *victim, need resource.Vector) string {
	c, master := v.container, ""
	if c.am {
		master = " It is an ApplicationMaster, so there was no way without one."
	}
	if v.elsewhere() {
		master += fmt.Sprintf(" It makes room under a queue's maximum, for a container on %s.", v.reservation.node.ID)
	}
	age := v.dueAt.Add(-s.settings.GracePeriod).Sub(s.started.Add(c.grantedAt)).Round(time.Second)
	return fmt.Sprintf("Taking it was the cheapest way to make room for %s on the %s compared. "+
		"Masters are spared, then a queue's application furthest above its share gives first, then the least work is lost. "+
		"It had run for %s when it was warned, and its application %s.%s",
		s.settings.Types.Format(need), counted(v.compared, "node"), age, s.standingInWords(c.account, c.account.Used()), master)
}

// counted writes "1 node" or "2 nodes".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
