// Package explain puts the scheduler's facts into words: why an application waits, what
// would help, and why a container was preempted. The sentences that name a setting are in one
// file for each queue policy.
package explain

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// Words writes amounts in a cluster's resource types.
type Words struct{ types resource.Types }

// In returns the Words of a cluster with these resource types.
func In(types resource.Types) Words { return Words{types} }

// Reason is why something waits, with a sentence that says so.
type Reason struct {
	fairsched.Reason
	Message string
}

// Explanation is a Reason with what an operator asks next.
type Explanation struct {
	Reason
	Holders []fairsched.Holder
	// Preemption says when that will start, or why it will not. It is empty where
	// room is not what is lacking. PreemptionAt is set if it names a time.
	Preemption   string
	PreemptionAt time.Time
	// Remedy names the setting that would change things.
	Remedy string
}

// Queue is a fairsched.QueueExplanation in words.
type Queue struct {
	Waiting, Examined int
	Causes            []QueueCause
}

// QueueCause is a fairsched.QueueCause in words.
type QueueCause struct {
	Explanation
	Apps    int
	Example fairsched.AppID
}

// Reasons words the answer of Scheduler.Why. It never returns nil.
func (w Words) Reasons(facts []fairsched.Reason) []Reason {
	reasons := make([]Reason, len(facts))
	for i := range facts {
		reasons[i] = Reason{facts[i], w.message(&facts[i])}
	}
	return reasons
}

// Explanations words the answer of Scheduler.Explain. It never returns nil.
func (w Words) Explanations(facts []fairsched.Explanation) []Explanation {
	explanations := make([]Explanation, len(facts))
	for i := range facts {
		explanations[i] = w.explanation(&facts[i])
	}
	return explanations
}

// Queue words the answer of Scheduler.ExplainQueue.
func (w Words) Queue(facts *fairsched.QueueExplanation) *Queue {
	q := &Queue{Waiting: facts.Waiting, Examined: facts.Examined, Causes: make([]QueueCause, len(facts.Causes))}
	for i, c := range facts.Causes {
		q.Causes[i] = QueueCause{w.explanation(&c.Explanation), c.Apps, c.Example}
	}
	return q
}

func (w Words) explanation(e *fairsched.Explanation) Explanation {
	// A gang waits for whatever its next member waits for.
	cause, aside := &e.Reason, ""
	if e.Code == fairsched.ReasonGangIncomplete {
		cause, aside = cmp.Or(e.Gang.Next, cause), " A smaller gang would start sooner: `fairisle gang withdraw` takes members out."
	}
	return Explanation{
		Reason: Reason{e.Reason, w.message(&e.Reason)}, Holders: e.Holders,
		Preemption: w.outlook(&e.Outlook, &cause.Detail), PreemptionAt: e.Outlook.At, Remedy: w.remedy(cause) + aside,
	}
}

// policyWords has the sentences that differ between queue policies. Each method returns nothing
// for what all policies say alike.
type policyWords interface {
	message(r *fairsched.Reason) string
	remedy(r *fairsched.Reason) string
	outlook(o *fairsched.Outlook, d *fairsched.Detail) string
	// cause and choice are for a container that is preempted for a claim.
	cause(c *fairsched.KillCause) string
	choice(c *fairsched.KillCause) string
}

// under returns the words of a queue's policy. Some facts about a gang are of no queue.
func (w Words) under(leaf *policy.Queue) policyWords {
	if leaf != nil {
		if q, is := capacity.Of(leaf); is {
			return capacityWords{w, q}
		}
	}
	return fairWords{w}
}

// counted writes "1 node" or "2 nodes".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
