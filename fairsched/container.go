package fairsched

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// containerState only ever moves forward. From any state a container can be
// freed, which forgets it.
type containerState uint8

const (
	// uncollected: granted, but its master does not know yet.
	uncollected containerState = iota
	// collected: its master knows, but no node has reported it.
	collected
	started
	// stopping: told to stop, and occupying its space until its node confirms.
	stopping
)

type container struct {
	id        ContainerID
	account   *account
	node      *node
	size      resource.Vector
	grantedAt time.Time
	state     containerState
	am        bool
	ganged    bool

	// ask and spent say what to restore if it is taken back before it is
	// collected.
	ask   *ask
	spent spentRows
	// growth is its pending increase.
	growth *ask

	// preempting is set from its warning until it is reprieved or freed.
	preempting bool
	// victim is its entry in a preemption reservation, which may end first.
	victim  *victim
	drafted bool

	onNode, inAccount, inApp chain.Link[*container]
}

func (c *container) warned() bool { return c.preempting && c.state != stopping }

// book adds the container, as it now is, to its node and accounts, or takes it
// out.
func (s *Scheduler) book(c *container, sign int) {
	size := signed(c.size, sign)
	leaving := c.preempting || c.state == stopping
	c.node.running = c.node.running.Plus(size)
	s.touchNode(c.node)
	for a := c.account; a != nil; a = a.parent {
		a.Allocated = a.Allocated.Plus(size)
		a.Containers += sign
		if c.am {
			a.AM = a.AM.Plus(size)
		}
		if c.preempting {
			a.Preempting = a.Preempting.Plus(size)
		}
		if leaving {
			a.leaving = a.leaving.Plus(size)
		}
		if c.warned() {
			a.warned = a.warned.Plus(size)
		}
		if c.victim != nil {
			a.doomed = a.doomed.Plus(size)
		}
	}
	if c.ganged {
		s.gangs.charge(c.account, c.node, size)
	}
	if sign < 0 {
		s.noteRoom(c.account, c.am)
	}
	c.account.touch()
}

// change edits a container between taking it off the books and putting it back,
// so that no total can miss the edit.
func (s *Scheduler) change(c *container, edit func()) {
	s.book(c, -1)
	edit()
	s.book(c, +1)
}

// noteRoom wakes what a fall in an account's usage or claims may have unblocked.
func (s *Scheduler) noteRoom(a *account, am bool) {
	a.noWait = false
	if am {
		a.parent.readmitAMs()
	}
	s.gangs.wake()
}

func (s *Scheduler) chargeTo(c *container, a *account) {
	c.account = a
	a.containers.Push(&c.inAccount, c)
}

// grant serves one pending unit of the ask from the node's free space.
func (s *Scheduler) grant(k *ask, n *node) {
	k.timeouts = 0
	switch {
	case k.group != nil:
		s.placeMember(k.group, n)
	case k.grows != nil:
		s.applySize(k.grows, k.grows.size.Plus(k.size))
	default:
		s.newContainer(k, n)
		s.forgoMember(k)
	}
}

func (s *Scheduler) newContainer(k *ask, n *node) {
	app := k.account.app
	app.lastContainer++
	c := &container{
		id:   ContainerID{Attempt: AttemptID{App: app.id, Number: app.attempt}, ID: s.settings.Epoch<<yarnid.EpochShift | app.lastContainer},
		node: n, size: k.size, grantedAt: s.now, ask: k, spent: k.spend(n),
		am: k.kind == masterAsk,
	}
	s.enter(c, k.account)
	app.uncollected.Push(&c.inApp, c)
	k.uncollected++
	s.setPending(k, k.pending-1)
	if c.spent.host || c.spent.rack {
		// The row that let a claim use its node may have just run out.
		s.dropUnusableClaims(k)
	}
	if c.spent.host {
		k.waitingSince = s.now
	}
	s.decide(Granted, c)
}

// enter puts a new container on the books.
func (s *Scheduler) enter(c *container, a *account) {
	app := a.app
	c.ganged = app.gang != nil && app.gang.complete
	if c.am {
		app.master = c
	}
	s.containers[c.id] = c
	c.node.containers.Push(&c.onNode, c)
	s.chargeTo(c, a)
	s.book(c, +1)
	if !app.served {
		s.countApp(app, -1)
		app.served = true
		s.countApp(app, +1)
	}
}

// Collect hands over the containers granted since the last call.
func (s *Scheduler) Collect(id AppID) []Grant {
	app := s.apps[id]
	if app == nil || app.uncollected.Len() == 0 {
		return nil
	}
	grants := make([]Grant, 0, app.uncollected.Len())
	for c := range app.uncollected.All() {
		k := c.ask
		grants = append(grants, Grant{ID: c.id, Node: c.node.ID, Size: c.size, Key: k.key, Label: c.node.Label, AM: c.am})
		c.inApp.Leave()
		c.state, c.ask = collected, nil
		k.uncollected--
		s.removeIfSpent(k)
	}
	return grants
}

// takeBack withdraws an uncollected container and restores its ask.
func (s *Scheduler) takeBack(c *container) {
	k := c.ask
	s.decide(TakenBack, c)
	s.free(c)
	k.uncollected--
	k.restore(c.node, c.spent)
	s.setPending(k, k.pending+1)
	k.unpark()
}

// takeBackFrom takes back the ask's newest uncollected containers.
func (s *Scheduler) takeBackFrom(k *ask, count int) {
	for c := range k.account.app.uncollected.Backward() {
		if count <= 0 {
			return
		}
		if c.ask == k {
			s.takeBack(c)
			count--
		}
	}
}

// Started notes that the container's node has it. From then on only Exited, or
// the loss of the node, frees its space.
func (s *Scheduler) Started(id ContainerID) {
	if c := s.containers[id]; c != nil && c.state == collected {
		c.state = started
	}
}

// Release notes that the container has been told to stop.
func (s *Scheduler) Release(id ContainerID) {
	if c := s.containers[id]; c != nil && c.state != uncollected {
		s.stop(c)
	}
}

// Exited notes that the container's node no longer runs it.
func (s *Scheduler) Exited(id ContainerID) {
	if c := s.containers[id]; c != nil && c.state != uncollected {
		if c.state == stopping {
			c.node.strikes = 0
		}
		s.free(c)
	}
}

func (s *Scheduler) stop(c *container) {
	switch c.state {
	case stopping:
	case started:
		s.cancelGrowth(c)
		c.inApp.Leave()
		s.change(c, func() { c.state = stopping })
		if v := c.victim; v != nil {
			v.dueAt = s.now.Add(s.settings.KillTimeout)
			s.armPreemption(v.reservation)
		}
	default:
		s.free(c)
	}
}

// free forgets a container. Its space goes to its reservation if it is a victim,
// and otherwise to its node.
func (s *Scheduler) free(c *container) {
	s.cancelGrowth(c)
	s.book(c, -1)
	delete(s.containers, c.id)
	c.onNode.Leave()
	c.inAccount.Leave()
	c.inApp.Leave()
	if c.victim != nil {
		s.absorb(c.victim)
	}
	app := c.account.app
	if app.master == c {
		app.master = nil
	}
	s.forgetIfGone(app)
}

func (s *Scheduler) warn(c *container) {
	s.cancelGrowth(c)
	s.change(c, func() { c.preempting = true })
	c.account.app.warned.Push(&c.inApp, c)
	s.decide(Warned, c)
}

func (s *Scheduler) reprieve(c *container) {
	s.change(c, func() { c.preempting = false })
	c.inApp.Leave()
	s.decide(Reprieved, c)
}

func (s *Scheduler) kill(c *container, cause *KillCause) {
	s.change(c, func() { c.preempting = true })
	d := s.decide(Killed, c)
	d.Message, d.Cause = cause.Message, cause
	s.stop(c)
}
