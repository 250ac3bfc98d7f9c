package fairsched

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

type ask struct {
	kind    AskKind
	key     AskKey
	account *account
	size    resource.Vector
	shape   *shape
	pending int
	// uncollected counts the grants that the master has yet to hear of.
	uncollected int
	claims      chain.List[*claim]
	// waits is how many of the claims are on wait and queue-wait reservations.
	waits int

	locality
	delay    localityDelay
	patience patience

	// group is set while a grant is to become a placeholder.
	group *group
	// gated is set while the ask must wait for its gang to be complete.
	gated bool
	grows *container

	inParked, inUnreserved chain.Link[*ask]
}

// wanted is how many units count as demand. A gated ask's do not, because the
// gang's members stand for them.
func (k *ask) wanted() int {
	if k.gated {
		return 0
	}
	return k.pending
}

// ordinary reports whether the ask has units to be served in policy order.
func (k *ask) ordinary() bool { return k.group == nil && k.wanted() > 0 }

func (k *ask) preemptionClaims() int { return k.claims.Len() - k.waits }

// unspentAsks leaves out the first asks, as far as they want nothing. A master
// that gives each container a key of its own has thousands of those.
func (a *app) unspentAsks() []*ask {
	for a.spentAsks < len(a.asks) && a.asks[a.spentAsks].wanted() == 0 {
		a.spentAsks++
	}
	return a.asks[a.spentAsks:]
}

func (a *app) findAsk(kind AskKind, key AskKey) (int, bool) {
	return slices.BinarySearchFunc(a.asks, key, func(k *ask, key AskKey) int {
		return cmp.Or(cmp.Compare(k.kind, kind), cmp.Compare(k.key.Priority, key.Priority), cmp.Compare(k.key.RequestID, key.RequestID))
	})
}

// newAsk adds an ask with nothing pending.
func (s *Scheduler) newAsk(a *account, kind AskKind, key AskKey, size resource.Vector) *ask {
	k := &ask{kind: kind, key: key, account: a, size: size}
	k.shape = a.part.shapes.acquire(shapeKey{size, kind == AMAsk})
	if k.shape.asks == 1 {
		a.part.unbarSlot(k.shape.slot)
	}
	k.gated = a.app.gang.gates(k)
	k.delay.timer.owner = k
	i, _ := a.app.findAsk(kind, key)
	a.app.asks, a.app.spentAsks = slices.Insert(a.app.asks, i, k), 0
	return k
}

// removeAsk cancels an ask, with its claims and its uncollected containers.
func (s *Scheduler) removeAsk(k *ask) {
	s.takeBackFrom(k, k.uncollected)
	s.setPending(k, 0)
	k.inParked.Leave()
	s.timers.stop(&k.delay.timer)
	k.account.part.shapes.release(k.shape)
	if k.grows != nil {
		k.grows.growth = nil
	}
	app := k.account.app
	i, _ := app.findAsk(k.kind, k.key)
	app.asks, app.spentAsks = slices.Delete(app.asks, i, i+1), 0
}

// removeIfSpent forgets an ask of which nothing more can come.
func (s *Scheduler) removeIfSpent(k *ask) {
	if k.pending == 0 && k.uncollected == 0 && k.group == nil {
		s.removeAsk(k)
	}
}

func (s *Scheduler) setPending(k *ask, pending int) {
	if k.pending == 0 {
		k.delay.restart(s.now)
		k.patience = patience{since: s.uptime}
	}
	if pending > k.pending {
		k.account.noWait = false
		s.gangs.noteDemand(k)
	}
	s.changeDemand(k, pending, k.gated)
}

// changeDemand is the one place where an ask's wanted units change, so it is
// where claims that have lost their unit end.
func (s *Scheduler) changeDemand(k *ask, pending int, gated bool) {
	before := k.wanted()
	k.pending, k.gated = pending, gated
	units := k.wanted() - before
	if units == 0 {
		return
	}
	if before == 0 {
		k.account.app.spentAsks = 0
		k.account.countShape(k.shape, +1)
	} else if k.wanted() == 0 {
		k.account.countShape(k.shape, -1)
		k.inUnreserved.Leave()
	}
	amount := k.size.Times(k.wanted()).Minus(k.size.Times(before))
	// A queue that had to preempt for an AM does not wait again for its tasks.
	stillStarved := k.kind == TaskAsk && k.account.app.stall.takeStarvedStart()
	for a := k.account; a != nil; a = a.parent {
		if a.PendingContainers == 0 && (a.app != nil || !stillStarved) {
			a.restartClocks(s.now)
		}
		shift(&a.Pending, &amount, +1)
		a.PendingContainers += units
	}
	a := k.account
	a.touch()
	if a.PendingContainers == 0 {
		a.inWanting.Leave()
	} else if !a.inWanting.Linked() {
		a.part.wanting.Push(&a.inWanting, a)
	}
	for k.claims.Len() > k.wanted() {
		s.dropClaim(k.cheapestClaim())
	}
}

// shapeCount is how many of an account's asks want something of one shape.
type shapeCount struct {
	shape *shape
	asks  int
}

func (a *account) countShape(sh *shape, change int) {
	i := slices.IndexFunc(a.wantedShapes, func(c shapeCount) bool { return c.shape == sh })
	if i < 0 {
		a.wantedShapes = append(a.wantedShapes, shapeCount{sh, change})
	} else if a.wantedShapes[i].asks += change; a.wantedShapes[i].asks == 0 {
		a.wantedShapes = slices.Delete(a.wantedShapes, i, i+1)
	}
}

// cheapestClaim returns the claim whose end wastes least: one that has cost no
// kill yet, if there is one, and of those the newest.
func (k *ask) cheapestClaim() *claim {
	if k.waits > 0 {
		return k.waitClaim(nil)
	}
	for c := range k.claims.Backward() {
		if c.reservation.allWarned() {
			return c
		}
	}
	return k.claims.Last()
}

// waitClaim returns the ask's wait claim on the given node, or else its newest
// one, or nil.
func (k *ask) waitClaim(on *node) *claim {
	if on != nil && on.wait != nil && on.wait.claims[0].ask == k {
		return on.wait.claims[0]
	}
	if k.waits > 0 {
		for c := range k.claims.Backward() {
			if c.reservation.kind != Preemption {
				return c
			}
		}
	}
	return nil
}

func (k *ask) park() {
	k.account.part.parked.Push(&k.inParked, k)
	k.account.touch()
}

func (k *ask) unpark() {
	k.inParked.Leave()
	k.account.noWait = false
	k.account.touch()
}
