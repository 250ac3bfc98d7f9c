package fairsched

import (
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// maxReasons bounds the answer for an application with very many asks.
const maxReasons = 32

// Why returns what keeps each of the application's asks waiting: for each, the
// one thing that binds now. It is empty, and not nil, if nothing waits.
func (s *Scheduler) Why(id AppID) []Reason {
	reasons := []Reason{}
	for _, w := range s.waits(s.apps[id], maxReasons) {
		reasons = append(reasons, w.Reason)
	}
	return reasons
}

// wait is a reason with whom it keeps waiting. ask is nil if no one ask is meant.
type wait struct {
	Reason
	app *app
	ask *ask
}

// waits returns the application's first reasons, up to the limit.
func (s *Scheduler) waits(app *app, limit int) (found []wait) {
	if app == nil || app.finished {
		return nil
	}
	if app.held {
		return []wait{{s.heldReason(app), app, nil}}
	}
	g := app.gang
	if g.incomplete() {
		found = append(found, s.gangWait(g))
	}
	for _, k := range app.asks {
		if len(found) >= limit {
			return found
		}
		if k.ordinary() {
			found = append(found, wait{s.askReason(k), app, k})
		}
	}
	if g != nil && !g.mismatch.IsZero() && len(found) < limit {
		found = append(found, wait{s.mismatchReason(g), app, nil})
	}
	return found
}

func (s *Scheduler) heldReason(app *app) Reason {
	r := Reason{AM: true, Resource: "applications"}
	if q := app.fullQueue(); q != nil {
		r.Code, r.Queue, r.Used, r.Limit = ReasonQueueAppLimit, q.Name, int64(q.running), int64(q.MaxApps)
		r.Message = fmt.Sprintf("queue %s is at its maxRunningApps: %d of %d applications", q.Name, r.Used, r.Limit)
	} else {
		r.Code, r.Used, r.Limit = ReasonUserAppLimit, int64(s.runningBy[app.user]), int64(s.config.MaxAppsOf(app.user))
		r.Message = fmt.Sprintf("user %s is at their maxRunningApps: %d of %d applications", app.user, r.Used, r.Limit)
	}
	return r
}

func (s *Scheduler) askReason(k *ask) Reason {
	r, found := s.claimReason(k)
	if !found {
		r, found = s.clusterReason(k)
	}
	if !found {
		r, found = s.limitReason(k)
	}
	if !found {
		r = s.roomReason(k)
	}
	r.Need, r.AM = k.size, k.kind == masterAsk
	return r
}

func (s *Scheduler) claimReason(k *ask) (Reason, bool) {
	for c := range k.claims.All() {
		if r := c.reservation; r.kind == Preemption {
			part := ""
			if k.preemptionClaims() < k.pending {
				part = fmt.Sprintf("%d of ", k.preemptionClaims())
			}
			return Reason{Code: ReasonPreempting, Message: fmt.Sprintf("containers are being preempted for %sits %s of %s, first on node %s",
				part, counted(k.pending, "container"), s.settings.Types.Format(k.size), r.node.ID)}, true
		}
	}
	return Reason{}, false
}

// wants words what the ask needs.
func (k *ask) wants(amount string) string {
	who := map[askKind]string{masterAsk: "the ApplicationMaster", memberAsk: "a member", growthAsk: "the growing container", taskAsk: "this request"}
	return who[k.kind] + " needs " + amount
}

// measured fills in a reason's numbers, and returns them in words.
func (s *Scheduler) measured(r *Reason, k *ask, i int, used, limit int64) string {
	types := s.settings.Types
	r.Resource, r.Used, r.Limit = types[i].Name, used, limit
	return types.FormatPart(i, used, limit) + "; " + k.wants(types.FormatAmount(i, k.size[i]))
}

// clusterReason finds what no amount of waiting would change.
func (s *Scheduler) clusterReason(k *ask) (r Reason, found bool) {
	p, types := k.account.part, s.settings.Types
	switch leaf, absent := k.account.queue, s.absentNodes(k); {
	case !leaf.MayUse(p.label):
		r = Reason{Code: ReasonLabel, Queue: leaf.Name, Message: fmt.Sprintf("queue %s may not use the node label %q", leaf.Name, p.label)}
	case absent.decisive():
		r = absent.reason(k, types)
	case len(s.nodes) == 0 && len(s.unhealthy) == 0:
		r = Reason{Code: ReasonNoNodes, Message: "the cluster has no nodes"}
	case len(p.nodes) == 0 && p.label == "":
		r = Reason{Code: ReasonLabel, Message: "every node has a label, and this request names none"}
	case len(p.nodes) == 0:
		r = Reason{Code: ReasonLabel, Message: fmt.Sprintf("no node has the label %q", p.label)}
	case !p.couldHold(k.size):
		r.Code = ReasonNodeTooSmall
		r.Message = fmt.Sprintf("no node is large enough: %s, and no node has all of that", k.wants(types.Format(k.size)))
		if i := firstExcess(k.size, p.largestNode()); i >= 0 {
			r.Resource, r.Limit = types[i].Name, p.largestNode()[i]
			r.Message = fmt.Sprintf("no node is large enough: the largest has %s; %s", types.FormatAmount(i, r.Limit), k.wants(types.FormatAmount(i, k.size[i])))
		}
	default:
		return r, false
	}
	return r, true
}

func (s *Scheduler) limitReason(k *ask) (Reason, bool) {
	a := k.account
	// The AM limit comes first: only the end of another master can lift it.
	if k.kind == masterAsk && k.group == nil {
		if r, found := s.amReason(k); found {
			return r, true
		}
	}
	others := func(q *account) resource.Vector { return promised(q).Minus(k.size.Times(min(k.waits, 1))) }
	q := a.barringQueue(k.size, others)
	if q == nil {
		return Reason{}, false
	}
	r, i := Reason{Code: ReasonQueueMax, Queue: q.queue.Name}, firstExcess(k.size, q.max.Beyond(others(q)))
	if q != a.parent {
		r.Code = ReasonAncestorMax
	}
	r.Message = fmt.Sprintf("queue %s is at its maximum: %s", r.Queue, s.measured(&r, k, i, others(q)[i], q.max[i]))
	if gatherer := q.gatherer; gatherer != nil && !gatherer.yielding {
		r.Message += "; room that comes free there is kept for " + gatherer.claims[0].ask.account.app.id.String()
	}
	return r, true
}

func (s *Scheduler) amReason(k *ask) (Reason, bool) {
	leaf := k.account.parent
	switch other := k.amsWaitFor(); {
	case k.barringAMLimit() != nil:
		return s.amShareReason(k), true
	case other != nil:
		return Reason{Code: ReasonReserved, Queue: other.under.queue.Name, Message: fmt.Sprintf(
			"no ApplicationMaster starts in queue %s while it gathers room for %s", other.under.queue.Name, other.claims[0].ask.account.app.id)}, true
	case !leaf.withinAMShare(k.size, k.otherAMs(leaf)) && !k.account.part.index.hasRoom(k.size):
		r := s.amShareReason(k)
		r.Message += "; as the queue's first it starts when a node has room, but nothing is preempted for it"
		return r, true
	}
	return Reason{}, false
}

func (s *Scheduler) amShareReason(k *ask) Reason {
	leaf := k.account.parent
	limit, used := leaf.amLimit(leaf.obtainable()), k.otherAMs(leaf)
	r, i := Reason{Code: ReasonAMShare, Queue: leaf.queue.Name}, firstExcess(k.size, limit.Beyond(used))
	r.Message = fmt.Sprintf("queue %s is at its AM limit (maxAMShare %g of its fair share): %s",
		r.Queue, leaf.queue.MaxAMShare, s.measured(&r, k, i, used[i], limit[i]))
	if q := k.barringAMLimit(); q != nil && q != leaf && !k.otherAMs(q).IsZero() {
		r.Message += fmt.Sprintf("; as the queue's first it starts once the ApplicationMasters under %s take less than that part of it", q.queue.Name)
	}
	return r
}

// roomReason explains why no node takes an ask that no limit bars.
func (s *Scheduler) roomReason(k *ask) (r Reason) {
	p, types := k.account.part, s.settings.Types
	blacklisted, offLimits, allowed := 0, 0, 0
	var closed *node
	p.index.search(k.size, toPlace, func(n *node) bool {
		switch {
		case k.mayUse(n) && k.keptOff(n):
			closed = n
		case k.mayUse(n):
			allowed++
		case k.passesOver(n):
		case k.account.app.blacklists(n):
			blacklisted++
		default:
			offLimits++
		}
		return allowed > 0 || offLimits > 0 && blacklisted+offLimits >= mostNodes
	})
	switch stage, absent := s.stageOf(k), s.absentNodes(k); {
	case allowed > 0 && stage.reach < offRack:
		r.Code = ReasonLocalityDelay
		r.Message = fmt.Sprintf("the nodes that this request prefers have no room; it looks further in %s", s.widensAt(k, stage).Sub(s.now).Round(time.Millisecond))
	case allowed > 0:
		r.Code, r.Message = ReasonScheduling, "there is room, and this request is about to be placed"
	case absent.failingWithRoom > 0:
		r = absent.failingReason(k, types)
	case closed != nil:
		r.Code = ReasonReserved
		r.Message = fmt.Sprintf("no ApplicationMaster starts on node %s while it gathers room for %s", closed.ID, closed.wait.claims[0].ask.account.app.id)
	case offLimits > 0:
		r.Code = ReasonStrictLocality
		r.Message = fmt.Sprintf("this request may run only on the nodes that it names, and none of them has %s free", types.Format(k.size))
	case blacklisted > 0:
		r.Code = ReasonBlacklist
		r.Message = fmt.Sprintf("the application has blacklisted every node with %s free (%d of them)", types.Format(k.size), blacklisted)
	case k.waits > 0 && k.waitClaim(nil).reservation.node != nil:
		held := k.waitClaim(nil).reservation
		i := max(firstExcess(k.size, held.held), 0)
		r.Code = ReasonReserved
		r.Message = fmt.Sprintf("the cluster is full, and node %s is gathering room: %s", held.node.ID, s.measured(&r, k, i, held.held[i], k.size[i])) + absent.aside()
	default:
		r = s.fullReason(k)
		r.Message += absent.aside()
	}
	return r
}

func (s *Scheduler) fullReason(k *ask) Reason {
	p, types := k.account.part, s.settings.Types
	r, emptiest := Reason{Code: ReasonClusterFull}, p.index.tree.Summary()[toPlace]
	i := firstExcess(k.size, emptiest)
	if i < 0 {
		r.Message = fmt.Sprintf("the cluster is full: %s, and no one node has all of that free", k.wants(types.Format(k.size)))
		return r
	}
	scraps := ""
	if p.free[i] > 0 {
		scraps = fmt.Sprintf(", with at most %s free on any node that is taking work", types.FormatAmount(i, emptiest[i]))
	}
	r.Message = fmt.Sprintf("the cluster is full%s: it uses %s", scraps, s.measured(&r, k, i, p.capacity[i]-p.free[i], p.capacity[i]))
	return r
}
