package cluster

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/view"
)

type app struct {
	// These never change.
	id                 yarnid.App
	user, name, kind   string
	tags               []string
	label, amLabel     string
	labelGiven         bool
	unmanaged, gang    bool
	keepContainers     bool
	viewers, modifiers acl.List
	maxAttempts        int
	// failureWindow, if positive, is how long a failure counts.
	failureWindow time.Duration
	started       time.Time

	state              model.AppState
	finalStatus        model.FinalStatus
	queue              string
	priority           int32
	progress           float32
	diagnostics        string
	launched, finished time.Time
	expires            time.Time
	lifetime           deadline

	// attempts ends with the current one.
	attempts []*attempt
	// failures holds the times of those that count towards maxAttempts.
	failures []time.Time
	avoid    []string

	tally *tally
	// counted is the column of the tally that the application is in.
	counted column
	meter   meter
	logs    logProgress
	tokens  heldTokens

	// submission is pruned when the application is retired.
	submission *yarnpb.ApplicationSubmissionContext
	// size is the submission's when it came, and prunedSize once it is pruned.
	size, prunedSize int
	bytes            storedBytes
	// ticket is that of its last change. unread is written back with its record.
	ticket ticket
	unread []byte
	erased bool
	// published is its latest record for readers. unpublished is true until the end of a
	// command that has changed it.
	published   *view.App
	unpublished bool

	// live is nil once nothing of the application is meant to run.
	*live
}

// live is the part of an application that history has no use for.
type live struct {
	// containers are those that the application takes to be alive.
	containers containerSet
	lastSpec   *model.ContainerSpec
	// unused expires the containers that are never started.
	unused deadline
	// nodes have run one of its containers, and keep its files until it ends.
	nodes slotSet
	// slot is taken with the first of those.
	slot int
	// unsent completions go into the AM's next reply. The call after that
	// shows that the sent ones have arrived.
	unsent, sent  []completion
	resized, late []*container
	spares        spares
	// askBound is what the limits on asks are checked against, and askCount the last true count.
	askBound, askCount int
	// longestPlace is the length of the longest host or rack that it has named.
	longestPlace int
	// recovered is nil unless the application was recovered. It holds the
	// containers from before that have been accounted for since.
	recovered map[yarnid.Container]struct{}
	// interrupted is true from a recovery until an AM registers or a new attempt starts.
	interrupted bool
}

func (a *app) current() *attempt { return a.attempts[len(a.attempts)-1] }

// abort ends an application from outside, with no further attempt.
func (c *Cluster) abort(a *app, state model.AppState, why string) {
	attemptState, status := model.AttemptFailed, model.StatusFailed
	if state == model.AppKilled {
		attemptState, status = model.AttemptKilled, model.StatusKilled
	}
	c.closeAttempt(a, attemptState, why)
	c.conclude(a, state, status, why)
	c.retire(a)
}

// conclude fixes an application's outcome and takes it out of the scheduler.
// Its started containers stay charged to the queue until they exit.
func (c *Cluster) conclude(a *app, state model.AppState, status model.FinalStatus, diagnostics string) {
	a.finalStatus, a.finished = status, c.now
	if !a.launched.IsZero() {
		a.progress = 1
	}
	a.diagnostics = c.clip(diagnostics)
	c.deadlines.clear(&a.lifetime)
	c.sched.RemoveApp(a.id)
	c.setAppState(a, state)
}

// retire stops whatever is left of a concluded application, tells its nodes to
// clean up, and moves it to the history.
func (c *Cluster) retire(a *app) {
	for ct := range a.containers.all() {
		c.drop(ct)
	}
	c.acknowledge(a.sent)
	c.acknowledge(a.unsent)
	c.deadlines.clear(&a.unused)
	c.appSlots.release(a.slot)
	for n := range c.nodeSlots.in(a.nodes) {
		n.apps.remove(a.slot)
		n.orders.EndedApps = append(n.orders.EndedApps, a.id)
	}
	a.live, a.failures, a.submission = nil, nil, store.Prune(a.submission)
	c.chargeKept(a)
	c.awaitLogs(a)
	c.publisher.note(a)
	c.reviewTokens(a)

	c.ended = append(c.ended, a)
	c.trimHistory()
}

func (c *Cluster) trimHistory() {
	for i := len(c.ended) - min(c.opts.StoredHistory, c.opts.History) - 1; i >= 0 && !c.ended[i].erased; i-- {
		c.eraseApp(c.ended[i])
	}
	for len(c.ended) > c.opts.History {
		c.forget(c.ended[0])
		c.ended[0] = nil
		c.ended = c.ended[1:]
	}
}

// remember makes an application visible, until forget.
func (c *Cluster) remember(a *app) {
	c.apps[a.id] = a
	c.publisher.note(a)
}

func (c *Cluster) forget(a *app) {
	c.deadlines.clear(&a.logs.timeout)
	c.releaseTally(a.tally)
	c.charge(a, storedBytes{})
	delete(c.apps, a.id)
	c.usedIDs.add(a.id)
	c.publisher.note(a)
}

// clip keeps the end of a text that is too long: that is where the cause of a
// failure usually is.
func (c *Cluster) clip(text string) string {
	start := len(text) - c.opts.DiagnosticsLimit
	if start <= 0 {
		return text
	}
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return fmt.Sprintf("Diagnostic messages truncated, showing last %d bytes out of %d:\n...%s", len(text)-start, len(text), text[start:])
}
