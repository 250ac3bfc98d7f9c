package fairsched

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/policy"
)

// Scheduler holds a cluster's nodes, queues, applications and ledger. It is not
// safe for concurrent use, not even its views.
type Scheduler struct {
	settings Settings
	config   policy.Config

	started, now time.Time
	// uptime is now less started.
	uptime time.Duration
	timers timers
	ticker timer
	// serial numbers applications and reservations in order of arrival.
	serial uint64

	root   *queue
	queues map[string]*queue
	// postponed names the queues that a reload could not yet turn from leaf to
	// parent or back.
	postponed []string

	partitions []*partition
	nodes      map[string]*node
	// heard holds the nodes that are not silent, longest unheard first.
	heard chain.List[*node]
	// unhealthy are the nodes that are kept only to say why an ask waits.
	unhealthy map[string]NodeSpec

	apps map[AppID]*app
	// held are the applications that maxRunningApps keeps waiting, in the
	// order they will start.
	held        []*app
	runningBy   map[string]int
	ledger      chain.List[*reservation]
	unreviewed  []*reservation
	gangs       gangBook
	stalls      stallBook
	changes     changeLog
	dirtyNodes  chain.List[*node]
	paused      bool
	workLeft    bool
	decisions   []Decision
	handedOut   []Decision
	planningGas int

	spareContainers []*container
}

// New returns a scheduler with no nodes.
func New(settings Settings, config policy.Config, now time.Time) (*Scheduler, error) {
	if err := settings.validate(); err != nil {
		return nil, err
	}
	s := &Scheduler{
		settings:  settings,
		started:   now,
		now:       now,
		queues:    map[string]*queue{},
		nodes:     map[string]*node{},
		unhealthy: map[string]NodeSpec{},
		apps:      map[AppID]*app{},
		runningBy: map[string]int{},
	}
	s.ticker.owner = s
	s.root = s.addQueue(nil, config.RootQueue())
	s.partition("")
	s.Reload(config)
	s.settle()
	return s, nil
}

// Advance moves the clock, never backwards, and acts on the deadlines that have
// passed.
func (s *Scheduler) Advance(now time.Time) {
	if now.After(s.now) {
		s.now, s.uptime = now, now.Sub(s.started)
	}
	s.silenceUnheardNodes()
	for s.timers.due(s.now) {
		// A deadline must be judged on books that reflect every earlier event.
		s.settle()
		s.fireNextTimer()
	}
}

// Step acts on the events since the last Step and returns the decisions. They
// are valid until the next Step.
func (s *Scheduler) Step() []Decision {
	s.planningGas = planningGasPerStep
	if len(s.unreviewed) > 0 {
		s.settle()
		s.continueReview()
	}
	left := s.settings.StepLimit
	for s.settle(); left > 0 && !s.paused && s.act(); s.settle() {
		left--
	}
	s.settle()
	for g := range s.gangs.changed.All() {
		g.inChanged.Leave()
		s.decisions = append(s.decisions, Decision{Kind: GangChanged, App: g.app.id})
	}
	s.workLeft = left == 0 || s.planningGas <= 0 || len(s.unreviewed) > 0
	if !s.ticker.armed() && s.anyPending() {
		s.timers.set(&s.ticker, s.now.Add(s.settings.UpdateInterval))
	}
	s.decisions, s.handedOut = s.handedOut[:0], s.decisions
	return s.handedOut
}

// NextWake returns when Advance and Step are next due if no event comes first.
func (s *Scheduler) NextWake() (time.Time, bool) {
	if s.workLeft {
		return s.now, true
	}
	return s.timers.next()
}

// act does the most urgent thing there is to do, and reports whether there was
// one. Free space goes first to claims that would otherwise cost a kill, and
// nothing is planned while anything can simply be placed.
func (s *Scheduler) act() bool {
	return s.inAnyPartition((*Scheduler).serveClaimElsewhere) ||
		s.inAnyPartition((*Scheduler).advanceQueueWait) ||
		s.placeGangs(beforeOrdinaryAsks) ||
		s.inAnyPartition((*Scheduler).placeNext) ||
		s.placeGangs(afterOrdinaryAsks) ||
		s.inAnyPartition((*Scheduler).planNext) ||
		s.breakDeadlock()
}

func (s *Scheduler) inAnyPartition(try func(*Scheduler, *partition) bool) bool {
	for _, p := range s.partitions {
		if try(s, p) {
			return true
		}
	}
	return false
}

// settle brings everything derived up to date. Events only change the books and
// mark what they touched, so that a burst of them is digested once, and so that
// no event calls back into another.
func (s *Scheduler) settle() {
	for {
		if s.inAnyPartition((*Scheduler).refresh) || s.swapNext() {
			continue
		}
		n := s.dirtyNodes.First()
		if n == nil {
			return
		}
		s.tendNode(n)
	}
}

// refresh updates one stale aspect of a partition, each before those that
// depend on it, and reports whether there was one.
func (s *Scheduler) refresh(p *partition) bool {
	switch {
	case p.limitsStale:
		s.refreshLimits(p)
	case p.root.dirty:
		s.refreshOrder(p.root)
	case p.sharesStale:
		s.refreshShares(p)
	case p.suspects.Len() > 0:
		s.checkSuspect(p.suspects.First())
	default:
		return false
	}
	return true
}

// tick does what depends on the passing of time. It runs only while some ask
// is pending.
func (s *Scheduler) tick() {
	s.startReview()
	for _, p := range s.partitions {
		s.rescale(p)
		s.retryWaits(p)
		s.findStarved(p)
	}
	s.findDeadlock()
	s.gangs.reconsider()
}

func (s *Scheduler) anyPending() bool {
	return s.inAnyPartition(func(_ *Scheduler, p *partition) bool { return p.root.PendingContainers > 0 })
}

func (s *Scheduler) nextSerial() uint64 {
	s.serial++
	return s.serial
}

func (s *Scheduler) decide(kind DecisionKind, c *container) *Decision {
	s.decisions = append(s.decisions, Decision{
		Kind: kind, App: c.id.Attempt.App, Container: c.id, Node: c.node.ID, Size: *c.size, AM: c.am,
	})
	return &s.decisions[len(s.decisions)-1]
}
