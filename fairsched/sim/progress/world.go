package progress

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/explain"
)

// stopTakes is from the order to stop a container to its node's word that it has.
const stopTakes = time.Second

// world is one run: the cluster as it really is, and the judge's notes.
type world struct {
	site
	sched *fairsched.Scheduler
	start time.Time
	now   time.Duration
	// agenda is sorted from the last event to the next.
	agenda []event

	// live are the jobs that have been submitted and have not ended, oldest first.
	live      []*job
	submitted int32
	// awaited counts the jobs that must end and have not.
	awaited    int
	containers []*container

	// lastArrival, lastEnd and lastHarm are when a job that is awaited last arrived, a
	// task of one last ran to its end, and a container was last warned or killed.
	lastArrival, lastEnd, lastHarm time.Duration
	// lastExit is when a container of each leaf last ended.
	lastExit map[string]time.Duration
	// handedOver is the last victim that left each node.
	handedOver map[string]handover
	debts      debts

	result    Result
	failure   *Failure
	logging   bool
	log       []string
	lastNoted uint64
}

type event struct {
	at time.Duration
	do func()
}

func newWorld(s site, logging bool) *world {
	w := &world{site: s, start: time.Unix(1_700_000_000, 0), logging: logging, debts: debts{}, lastExit: map[string]time.Duration{}, handedOver: map[string]handover{}}
	var err error
	w.sched, err = fairsched.New(s.settings, s.config, w.start)
	w.must(err)
	w.sched.SetExclusive(s.label, false)
	for _, n := range s.nodes {
		w.must(w.sched.AddNode(n))
	}
	for i := range s.jobs {
		spec := &s.jobs[i]
		w.after(spec.submit, func() { w.submit(spec) })
		if !spec.endless {
			w.awaited, w.lastArrival = w.awaited+1, max(w.lastArrival, spec.submit)
		}
	}
	return w
}

func (w *world) after(delay time.Duration, do func()) {
	at := w.now + delay
	i := sort.Search(len(w.agenda), func(i int) bool { return w.agenda[i].at <= at })
	w.agenda = slices.Insert(w.agenda, i, event{at, do})
}

// advance plays the next instant at which anything may happen.
func (w *world) advance() {
	next := w.now + time.Minute
	if len(w.agenda) > 0 {
		next = min(next, w.agenda[len(w.agenda)-1].at)
	}
	if wake, ok := w.sched.NextWake(); ok {
		next = min(next, max(wake.Sub(w.start), w.now))
	}
	w.now = next
	w.sched.Advance(w.start.Add(next))
	changed := false
	for len(w.agenda) > 0 && w.agenda[len(w.agenda)-1].at <= next {
		e := w.agenda[len(w.agenda)-1]
		w.agenda, changed = w.agenda[:len(w.agenda)-1], true
		e.do()
	}
	// A reservation comes and goes without a decision, so a quiet world is judged now and then.
	if w.step() || changed || w.now%(10*time.Second) < w.settings.UpdateInterval {
		w.audit()
		w.judge()
	} else if len(w.debts) > 0 {
		w.judge()
	}
	w.demandPayment()
}

// maxStepsAtOnce is far more than a cluster of this size can need.
const maxStepsAtOnce = 1000

// step lets the scheduler and the jobs act until neither has more to do, and reports
// whether there was any decision.
func (w *world) step() bool {
	for steps := range maxStepsAtOnce {
		decisions := slices.Clone(w.sched.Step())
		if wake, ok := w.sched.NextWake(); len(decisions) == 0 && (!ok || wake.Sub(w.start) > w.now) {
			return steps > 0
		}
		for i := range decisions {
			w.obey(&decisions[i])
		}
		w.sched.Advance(w.start.Add(w.now))
	}
	w.fail(Accounting, "the scheduler does not come to rest")
	return false
}

func (w *world) audit() {
	if w.logging {
		w.noteLedger()
	}
	if violations := w.sched.Audit(); len(violations) > 0 {
		w.fail(Accounting, "%s", strings.Join(violations, "; "))
	}
}

func (w *world) judge() {
	if slices.ContainsFunc(w.live, func(j *job) bool { return j.waits() }) {
		p := w.picture()
		p.count(&w.result)
		w.demandNoIdleSpace(p)
		w.noteDebts(p)
	} else {
		clear(w.debts)
	}
}

func (w *world) note(format string, args ...any) {
	if w.logging && w.failure == nil {
		w.log = append(w.log, fmt.Sprintf("%9s ", w.now)+fmt.Sprintf(format, args...))
	}
}

// noteLedger notes the new reservations of awaited jobs.
func (w *world) noteLedger() {
	for _, r := range w.sched.Reservations() {
		if r.ID > w.lastNoted && !w.job(r.Claims[0].App).endless {
			w.note("job %d: %s on %s%s until %s", r.Claims[0].App.Seq, r.Kind, r.Node, r.Queue, r.Deadline.Sub(w.start))
		}
		w.lastNoted = max(w.lastNoted, r.ID)
	}
}

func (w *world) fail(broken Guarantee, format string, args ...any) {
	if w.failure == nil {
		w.failure = &Failure{Broken: broken, Cause: fmt.Sprintf("at %s, ", w.now) + fmt.Sprintf(format, args...)}
	}
}

func (w *world) must(err error) {
	if err != nil {
		w.fail(Accounting, "refused: %v", err)
	}
}

const describedJobs = 10

// describe says how things stand.
func (w *world) describe() string {
	var text strings.Builder
	show := w.settings.Types.Format
	for _, j := range w.live[:min(len(w.live), describedJobs)] {
		view, _ := w.sched.App(j.id.App)
		queue, _ := w.sched.Queue(j.queue)
		fmt.Fprintf(&text, "job %d in %s (share %s) has <%s>", j.id.App.Seq, j.queue, show(queue.Share), show(view.Allocated))
		for _, e := range explain.In(w.settings.Types).Explanations(w.sched.Explain(j.id.App)) {
			fmt.Fprintf(&text, "; %s. %s", e.Message, e.Preemption)
		}
		text.WriteByte('\n')
	}
	for _, r := range w.sched.Reservations() {
		fmt.Fprintf(&text, "%s on %s%s for job %d: <%s> of <%s>\n", r.Kind, r.Node, r.Queue, r.Claims[0].App.Seq, show(r.Held), show(r.Size))
	}
	return text.String()
}
