package fairsched

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Explanation is a Reason with what an operator asks next.
type Explanation struct {
	Reason
	// Holders have the space or the slots in question, largest first.
	Holders []Holder
	Outlook Outlook
}

// Holder is an application or, if App is zero, a whole queue.
type Holder struct {
	Queue       string
	App         AppID
	User        string
	Used, Share resource.Vector
}

// QueueExplanation says why the applications in and below a queue wait.
type QueueExplanation struct {
	// Waiting counts them. Causes covers the Examined oldest, commonest first.
	Waiting, Examined int
	Causes            []QueueCause
}

// QueueCause is the Explanation of the oldest of the applications that one thing
// keeps waiting.
type QueueCause struct {
	Explanation
	Apps    int
	Example AppID
}

// Bounds on an answer, and so on the time that it holds the scheduler.
const (
	maxHolders  = 5
	maxExamined = 500
	maxCauses   = 8
)

// Explain is Why in full. It walks the queue that binds, and may try out a
// preemption plan, so it is for answering people.
func (s *Scheduler) Explain(id AppID) []Explanation {
	explanations := []Explanation{}
	for _, w := range s.inspector.findings(s.apps.byID[id], maxReasons) {
		explanations = append(explanations, s.inspector.explain(w))
	}
	return explanations
}

// ExplainQueue sums up Explain for a queue, named with or without "root.".
func (s *Scheduler) ExplainQueue(name string) (*QueueExplanation, bool) {
	q := s.queues.Find(name)
	if q == nil {
		return nil, false
	}
	var waiting []*app
	for _, app := range s.apps.byID {
		if q.contains(app.queue) && (app.overAppLimit || slices.ContainsFunc(app.accounts, func(a *account) bool { return a.PendingContainers > 0 })) {
			waiting = append(waiting, app)
		}
	}
	slices.SortFunc(waiting, func(a, b *app) int { return cmp.Compare(a.serial, b.serial) })
	e := &QueueExplanation{Waiting: len(waiting), Examined: min(len(waiting), maxExamined), Causes: []QueueCause{}}

	type cause struct {
		first finding
		apps  int
	}
	var causes []cause
	for _, app := range waiting[:e.Examined] {
		for _, w := range s.inspector.findings(app, 1) {
			i := slices.IndexFunc(causes, func(c cause) bool { return c.first.Code == w.Code && c.first.Queue == w.Queue })
			if i < 0 {
				i, causes = len(causes), append(causes, cause{first: w})
			}
			causes[i].apps++
		}
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.apps, a.apps) })
	for _, c := range causes[:min(len(causes), maxCauses)] {
		e.Causes = append(e.Causes, QueueCause{Explanation: s.inspector.explain(c.first), Apps: c.apps, Example: c.first.app.id})
	}
	return e, true
}

func (in *inspector) explain(w finding) Explanation {
	e := Explanation{Reason: w.Reason, Holders: []Holder{}}
	if w.Code == ReasonGangIncomplete && w.ask != nil {
		// A gang waits for whatever its next member waits for.
		w.Reason = *w.Gang.Next
	}
	for _, a := range in.holders(w) {
		h := Holder{Queue: a.queue.Name, Used: a.Used(), Share: fairShare(a)}
		if a.app != nil {
			h.App, h.User = a.app.id, a.app.user
		}
		if w.Code == ReasonAMShare || w.Code == ReasonUserAMLimit {
			h.Used = a.AM
		}
		e.Holders = append(e.Holders, h)
	}
	switch w.Code {
	case ReasonQueueAppLimit, ReasonUserAppLimit:
		e.Detail.Ahead = in.aheadUnderLimit(w)
	case ReasonClusterFull, ReasonReserved, ReasonPreempting, ReasonQueueMax, ReasonAncestorMax, ReasonBlacklist, ReasonStrictLocality:
		e.Outlook = in.outlook(w.ask)
	}
	return e
}

// holders returns the accounts that have most of what is lacking.
func (in *inspector) holders(w finding) (found []*account) {
	part, amount := w.app.home.part, (*account).Used
	if w.ask != nil {
		part = w.ask.account.part
	}
	switch w.Code {
	case ReasonQueueAppLimit, ReasonUserAppLimit:
		for _, app := range in.apps.byID {
			if app.running && (w.Queue == "" && app.user == w.app.user || w.Queue != "" && in.queues.byName[w.Queue].contains(app.queue)) {
				found = append(found, app.home)
			}
		}
	case ReasonAMShare:
		amount = func(a *account) resource.Vector { return a.AM }
		found = withAny(in.queues.byName[w.Queue].accounts[part.number].apps.Items(), amount)
	case ReasonUserLimit, ReasonUserAMLimit:
		if w.Code == ReasonUserAMLimit {
			amount = func(a *account) resource.Vector { return a.AM }
		}
		found = withAny(in.queues.byName[w.Queue].accounts[part.number].apps.Items(), amount)
		found = slices.DeleteFunc(found, func(a *account) bool { return a.app.user != w.app.user })
	case ReasonQueueMax:
		found = withAny(in.queues.byName[w.Queue].accounts[part.number].apps.Items(), amount)
	case ReasonAncestorMax:
		found = withAny(leavesOf(in.queues.byName[w.Queue], part), amount)
	case ReasonClusterFull, ReasonReserved, ReasonPreempting:
		// One queue that has everything is no answer; its applications are.
		if found = withAny(leavesOf(in.queues.root, part), amount); len(found) == 1 {
			found = withAny(found[0].apps.Items(), amount)
		}
	}
	i := max(in.settings.Types.Index(w.Resource), resource.Memory)
	slices.SortFunc(found, func(a, b *account) int {
		if order := cmp.Compare(amount(b)[i], amount(a)[i]); order != 0 || a.app == nil {
			return cmp.Or(order, cmp.Compare(a.queue.Name, b.queue.Name))
		}
		return cmp.Compare(a.app.serial, b.app.serial)
	})
	return found[:min(len(found), maxHolders)]
}

func withAny(accounts []*account, amount func(*account) resource.Vector) []*account {
	return slices.DeleteFunc(accounts, func(a *account) bool { return amount(a).IsZero() })
}

func leavesOf(top *queue, p *partition) (leaves []*account) {
	for q := range top.subtree() {
		if !q.IsParent {
			leaves = append(leaves, q.accounts[p.number])
		}
	}
	return leaves
}

// aheadUnderLimit counts the applications that the same limit holds, and that would
// take a new slot first.
func (in *inspector) aheadUnderLimit(w finding) (ahead int) {
	for _, other := range in.admission.overLimit[:slices.Index(in.admission.overLimit, w.app)] {
		ahead += oneIf(w.Queue == "" && other.user == w.app.user || w.Queue != "" && in.queues.byName[w.Queue].contains(other.queue))
	}
	return ahead
}
