package fairsched

import (
	"slices"
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/internal/numbered"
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

// container is kept small: a large cluster has millions.
type container struct {
	id      ContainerID
	account *account
	node    *node
	// size is shared with others of its shape. A resize replaces the pointer.
	size *resource.Vector
	// grantedAt is counted from the scheduler's start.
	grantedAt time.Duration

	state      containerState
	am, ganged bool
	// preempting is set from its warning until it is reprieved or freed.
	preempting bool
	drafted    bool

	// spent and ask say what to restore if it is taken back before it is
	// collected.
	spent spentRows
	ask   *ask
	// growth is its pending increase.
	growth *ask
	// victim is its entry in a preemption reservation, which may end first.
	victim *victim

	onNode, inAccount, inApp chain.Link[*container]
}

func keyOf(id ContainerID) numbered.Key {
	return numbered.Key{Series: int64(id.Attempt.Number), Number: id.ID}
}

// container returns a container that occupies space, or nil.
func (s *Scheduler) container(id ContainerID) *container {
	if app := s.apps[id.Attempt.App]; app != nil {
		return app.containers.Get(keyOf(id))
	}
	return nil
}

func (c *container) warned() bool { return c.preempting && c.state != stopping }

// book adds the container, as it now is, to its node and accounts, or takes it
// out.
func (s *Scheduler) book(c *container, sign int) {
	leaving := c.preempting || c.state == stopping
	shift(&c.node.running, c.size, sign)
	s.touchNode(c.node)
	for a := c.account; a != nil; a = a.parent {
		shift(&a.Allocated, c.size, sign)
		a.Containers += sign
		if c.am {
			shift(&a.AM, c.size, sign)
		}
		if c.preempting {
			shift(&a.Preempting, c.size, sign)
		}
		if leaving {
			shift(&a.leaving, c.size, sign)
		}
		if c.warned() {
			shift(&a.warned, c.size, sign)
		}
		if c.victim != nil {
			shift(&a.doomed, c.size, sign)
		}
	}
	if c.ganged {
		s.gangs.charge(c.account, c.node, signed(*c.size, sign))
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
		a.part.readmitAMs()
	}
	s.gangs.wake()
}

func (s *Scheduler) chargeTo(c *container, a *account) {
	c.account = a
	a.containers.Push(&c.inAccount, c)
}

// grant serves one pending unit of the ask from the node's free space.
func (s *Scheduler) grant(k *ask, n *node) {
	k.patience = patience{since: s.uptime}
	k.inUnreserved.Leave()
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
	c := s.spareContainer()
	*c = container{
		id:   ContainerID{Attempt: AttemptID{App: app.id, Number: app.attempt}, ID: s.settings.Epoch<<yarnid.EpochShift | app.lastContainer},
		node: n, size: k.shape.shared, grantedAt: s.uptime, ask: k, spent: k.spend(n),
		am: k.kind == AMAsk,
	}
	if c.am {
		app.stall.starvedStart = s.rights().leafIsStarved(k.account.parent)
	}
	s.noteTrial(n)
	s.enter(c, k.account)
	app.uncollected.Push(&c.inApp, c)
	k.uncollected++
	if k.waits == 0 && k.claims.Len() == k.pending {
		s.handOn(k.cheapestClaim())
	}
	s.setPending(k, k.pending-1)
	if c.spent.host || c.spent.rack {
		// The row that let a claim use its node may have just run out.
		s.dropUnusableClaims(k)
	}
	if c.spent.host {
		k.delay.restart(s.now)
	}
	s.decide(Granted, c)
}

// maxSpareContainers is about what one heartbeat of a large node frees.
const maxSpareContainers = 256

// spareContainer returns a record to overwrite. Space that comes free is mostly
// granted again at once, so reuse spares the collector most of its work.
func (s *Scheduler) spareContainer() *container {
	last := len(s.spareContainers) - 1
	if last < 0 {
		return new(container)
	}
	c := s.spareContainers[last]
	s.spareContainers = s.spareContainers[:last]
	return c
}

// enter puts a new container on the books.
func (s *Scheduler) enter(c *container, a *account) {
	app := a.app
	c.ganged = app.gang != nil && app.gang.complete
	if c.am {
		app.master = c
	}
	app.containers.Put(keyOf(c.id), c)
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
func (s *Scheduler) Collect(id AppID) []Grant { return s.AppendCollected(nil, id) }

// AppendCollected is Collect into a slice that the caller reuses.
func (s *Scheduler) AppendCollected(grants []Grant, id AppID) []Grant {
	app := s.apps[id]
	if app == nil {
		return grants
	}
	grants = slices.Grow(grants, app.uncollected.Len())
	for c := range app.uncollected.All() {
		k := c.ask
		grants = append(grants, Grant{ID: c.id, Node: c.node.ID, Size: *c.size, Key: k.key, Label: c.node.Label, AM: c.am})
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
	if c := s.container(id); c != nil && c.state == collected {
		c.state = started
	}
}

// Release notes that the container has been told to stop.
func (s *Scheduler) Release(id ContainerID) {
	if c := s.container(id); c != nil && c.state != uncollected {
		s.stop(c)
	}
}

// Exited is Finished for a container whose end says nothing about its node.
func (s *Scheduler) Exited(id ContainerID) { s.Finished(id, Stopped) }

// Finished notes that the container's node no longer runs it, or could not start
// it.
func (s *Scheduler) Finished(id ContainerID, outcome Outcome) {
	c := s.container(id)
	if c == nil || c.state == uncollected {
		return
	}
	if c.state == stopping {
		c.node.strikes, outcome = 0, Stopped
	}
	s.free(c)
	switch outcome {
	case Succeeded:
		s.noteSuccess(c)
	case Failed:
		s.noteFailure(c)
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
// and otherwise to its node. Its record stays readable until the next grant.
func (s *Scheduler) free(c *container) {
	s.cancelGrowth(c)
	s.book(c, -1)
	c.account.app.containers.Delete(keyOf(c.id))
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
	if len(s.spareContainers) < maxSpareContainers {
		s.spareContainers = append(s.spareContainers, c)
	}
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
	s.decide(Killed, c).Cause = cause
	s.stop(c)
}
