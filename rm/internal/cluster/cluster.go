package cluster

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/alloc"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
	"github.com/fairisle/fairisle/rm/internal/cluster/hostrules"
	"github.com/fairisle/fairisle/rm/internal/history"
	"github.com/fairisle/fairisle/rm/internal/history/usage"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
	"github.com/fairisle/fairisle/rm/internal/view"
)

// Cluster owns the scheduler and every lifecycle. It is safe for concurrent use.
type Cluster struct {
	opts Options
	info model.Info
	log  hclog.Logger
	// rearm tells Run that the next deadline has moved closer.
	rearm    chan struct{}
	access   *access.Checker
	history  *history.Containers
	view     *view.Reader
	auditing auditTurn

	mu     stateLock
	sched  *fairsched.Scheduler
	policy Policy
	// allocations is what the scheduler was last given.
	allocations *alloc.Config
	// now is the time of the command in progress.
	now       time.Time
	alarm     time.Time
	deadlines deadlineHeap
	pauses    pauses
	decisions []fairsched.Decision
	collected []fairsched.Grant
	outbox    outbox
	// faults are transitions that the state tables forbid.
	faults []string
	audits model.Audits

	journal  journal
	recovery recovery

	lastApp int32
	usedIDs usedIDs
	// saving holds submissions that are not yet durable, and so not yet visible.
	saving map[yarnid.App]*app
	apps   map[yarnid.App]*app
	// ended holds those of apps that are retired, the oldest first.
	ended     []*app
	publisher publisher
	appSlots  slots[app]
	tallies   map[string]*tally
	userBytes map[string]storedBytes
	grants    rate

	nodes     map[string]*node
	nodeSlots slots[node]
	departed  []*node
	nodesIn   map[model.NodeState]int
	utilized  resource.Vector
	sessions  uint64
	// lastChange is the tail of the list that AMs follow.
	lastChange *nodeChange
	hosts      hostrules.Rules
	labels     labelTable
}

// New returns a cluster with the recovered applications and no nodes.
func New(opts Options) (*Cluster, error) {
	now, recovered := opts.Now(), opts.Recovered
	opts.Scheduler.Epoch, opts.Recovered = recovered.Epoch, nil
	sched, err := fairsched.New(opts.Scheduler, opts.Queues, now)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		opts: opts,
		info: model.Info{
			Started: now, Store: opts.Store.String(), ClusterID: opts.ClusterID,
			Types: opts.Scheduler.Types, MinAllocation: opts.Scheduler.MinAllocation, MaxAllocation: opts.Scheduler.MaxAllocation,
			Operator: opts.Policy.Operator, LargestSubmission: opts.MaxSubmission, WebURL: opts.WebURL, ProxyURL: opts.ProxyURL,
		},
		log:         opts.Log,
		rearm:       make(chan struct{}, 1),
		access:      access.New(opts.ACLs, opts.Groups, opts.Policy.Operator, opts.Policy.Admins),
		history:     &history.Containers{},
		sched:       sched,
		policy:      opts.Policy,
		allocations: opts.Queues,
		now:         now,
		apps:        map[yarnid.App]*app{},
		saving:      map[yarnid.App]*app{},
		usedIDs:     usedIDs{},
		journal:     journal{wake: make(chan struct{}, 1), batch: 1, marked: newMarks(), held: newHeldBack()},
		recovery:    recovery{awaited: map[string]struct{}{}, draining: map[string]store.Node{}, ams: map[string][]yarnid.Attempt{}},
		tallies:     map[string]*tally{},
		userBytes:   map[string]storedBytes{},
		nodes:       map[string]*node{},
		nodesIn:     map[model.NodeState]int{},
		lastChange:  &nodeChange{},
		hosts:       opts.Hosts,
		labels:      labelTable{known: map[string]bool{}, assigned: map[string]string{}},
	}
	c.publisher = publisher{info: &c.info, logAggregation: opts.LogAggregation}
	questions := &inspector{c: c}
	c.view = view.NewReader(view.Sources{
		Info: c.info, Now: opts.Now, Access: c.access, ListViewableOnly: opts.ListViewableOnly,
		Catalog: &c.publisher.catalog, History: c.history, Usage: usage.New(len(c.info.Types)), Writer: questions,
	}, questions)
	c.lock()
	defer c.unlock()
	c.listExcludedHosts()
	c.recover(recovered)
	return c, nil
}

func (c *Cluster) finish() (out outbox) {
	defer c.mu.Unlock()
	c.settle()
	c.publisher.publish(c.apps, c.now)
	if next := c.nextWake(); next.Before(c.alarm) {
		c.alarm = next
		select {
		case c.rearm <- struct{}{}:
		default:
		}
	}
	out, c.outbox = c.outbox, outbox{}
	return out
}

// outbox is what a command leaves for after the lock.
type outbox struct {
	notes    []note
	launches []model.Issued
}

type note struct {
	level   hclog.Level
	message string
	fields  []any
}

// note logs once the lock is released, so that a slow disk or a full pipe cannot
// hold up scheduling. The fields must be values, not pointers into the state.
func (c *Cluster) note(level hclog.Level, message string, fields ...any) {
	if level >= c.log.GetLevel() {
		c.outbox.notes = append(c.outbox.notes, note{level, message, fields})
	}
}

// settle lets the scheduler take a step and carries out its decisions. It goes
// on only if they gave the scheduler news, so that a long run of placements is
// left to the timer and does not hold the lock.
func (c *Cluster) settle() {
	for again := true; again; {
		again = false
		// The scheduler's slice does not survive the calls that follow.
		c.decisions = c.decisions[:0]
		for _, d := range c.sched.Step() {
			if d.AM || d.Kind != fairsched.Granted {
				c.decisions = append(c.decisions, d)
			}
		}
		for i := range c.decisions {
			again = c.applyDecision(&c.decisions[i]) || again
		}
	}
}

// applyDecision reports whether the decision ended an attempt. Grants and warnings
// need nothing here: an AM's next call fetches them.
func (c *Cluster) applyDecision(d *fairsched.Decision) bool {
	a := c.apps[d.App]
	if a == nil || a.state.Ended() {
		return false
	}
	switch d.Kind {
	case fairsched.Granted:
		c.launchAM(a)
	case fairsched.Killed:
		if ct := a.containers.get(d.Container); ct != nil {
			c.preempt(ct, d)
			return ct.am
		}
	case fairsched.Resized:
		if ct := a.containers.get(d.Container); ct != nil {
			c.resized(ct, d.Size)
		}
	case fairsched.GangChanged:
		c.saveGang(a)
	case fairsched.GangFailed:
		c.abort(a, model.AppFailed, d.Message)
		return true
	}
	return false
}

// idleWake bounds the timer when nothing at all is due.
const idleWake = time.Hour

func (c *Cluster) nextWake() time.Time {
	next := c.now.Add(cmp.Or(c.opts.TickInterval, idleWake))
	if at, ok := c.sched.NextWake(); ok && at.Before(next) {
		next = at
	}
	if len(c.deadlines) > 0 && c.deadlines[0].at.Before(next) {
		next = c.deadlines[0].at
	}
	return next
}

// Tick does what has become due, and returns when to call it again.
func (c *Cluster) Tick() time.Time {
	c.fireDeadlines()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.alarm = c.nextWake()
	return c.alarm
}

func (c *Cluster) fireDeadlines() {
	c.lock()
	defer c.unlock()
	c.deadlines.fireDue(c.now)
	c.noteAlive()
}

// Run keeps time, keeps the store in step, and audits now and then, until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(func() { c.keepStored(ctx) })
	tasks.Go(func() { c.view.QueueUsage().Run(ctx, c.opts.Now, c.view.Queues) })
	if c.opts.AuditInterval > 0 {
		tasks.Go(func() { c.auditPeriodically(ctx) })
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-c.rearm:
		}
		timer.Reset(c.Tick().Sub(c.opts.Now()))
	}
}

// Reload replaces the queues.
func (c *Cluster) Reload(queues *alloc.Config) {
	c.lock()
	defer c.unlock()
	c.reload(queues)
}

func (c *Cluster) reload(queues *alloc.Config) {
	c.allocations = queues
	if postponed := c.sched.Reload(queues); len(postponed) > 0 {
		c.note(hclog.Warn, "these queues have applications, and turn from leaf to parent or back only once they are empty", "queues", postponed)
	}
}

// Reconfigure replaces the queues and the largest container, both or neither.
func (c *Cluster) Reconfigure(queues *alloc.Config, maxAllocation resource.Vector) error {
	c.lock()
	defer c.unlock()
	if err := c.sched.SetMaxAllocation(maxAllocation); err != nil {
		return err
	}
	c.reload(queues)
	return nil
}

// UpdatePolicy changes the settings that can be refreshed. The function is
// called under the lock.
func (c *Cluster) UpdatePolicy(change func(*Policy)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.policy)
	c.access.SetAdmins(c.policy.Operator, c.policy.Admins)
}

// View returns the reader of this cluster.
func (c *Cluster) View() *view.Reader { return c.view }
