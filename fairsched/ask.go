package fairsched

import (
	"cmp"
	"slices"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// askSet keeps what each application wants. The asks themselves are in the application.
type askSet struct{ *engine }

type ask struct {
	kind    AskKind
	key     AskKey
	account *account
	size    resource.Vector
	shape   *shape
	pending int
	*locality
	// loans stand for an unlabelled ask in the partitions that lend. Each has the ask as its
	// loanFor, and shares its locality and its count.
	loans   []*ask
	loanFor *ask
	// gated is set while the ask must wait for its gang to be complete.
	gated bool

	// Owned by container. uncollected counts the grants that the AM has yet to hear of.
	uncollected int
	grows       *container

	// Owned by ledger.
	claims chain.List[*claim]
	// waits is how many of the claims are on wait and queue-wait reservations.
	waits        int
	history      waitHistory
	inUnreserved chain.Link[*ask]

	// Owned by place.
	delay    localityDelay
	inParked chain.Link[*ask]

	// Owned by gang. group is set while a grant is to become a placeholder.
	group *group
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

// unspentAsks leaves out the first asks, as far as they want nothing. An AM
// that gives each container a key of its own has thousands of those.
func (a *app) unspentAsks() []*ask {
	for a.spentAsks < len(a.asks) && a.asks[a.spentAsks].wanted() == 0 {
		a.spentAsks++
	}
	return a.asks[a.spentAsks:]
}

func (a *app) findAsk(kind AskKind, key AskKey, lender int) (int, bool) {
	return slices.BinarySearchFunc(a.asks, key, func(k *ask, key AskKey) int {
		return cmp.Or(cmp.Compare(k.kind, kind), cmp.Compare(k.key.Priority, key.Priority), cmp.Compare(k.key.RequestID, key.RequestID),
			cmp.Compare(k.lender(), lender))
	})
}

// Add adds an ask with nothing pending.
func (ks *askSet) Add(a *account, kind AskKind, key AskKey, size resource.Vector) *ask {
	k := &ask{kind: kind, key: key, account: a, size: size, locality: &locality{}}
	ks.enter(k)
	for _, p := range ks.partitions {
		if p.lends {
			ks.addLoan(k, p)
		}
	}
	return k
}

func (ks *askSet) enter(k *ask) {
	a := k.account
	k.shape = a.part.shapes.acquire(shapeKey{k.size, k.kind == AMAsk, k.pass()})
	if k.shape.asks == 1 {
		a.part.unbarSlot(k.shape.slot)
	}
	k.gated = a.app.gang.gates(k)
	k.delay.timer.belongTo(k)
	i, _ := a.app.findAsk(k.kind, k.key, k.lender())
	a.app.asks, a.app.spentAsks = slices.Insert(a.app.asks, i, k), 0
}

// Remove cancels an ask, with its claims and its uncollected containers.
func (ks *askSet) Remove(k *ask) {
	ks.endLoans(k)
	ks.containers.TakeBackFrom(k, k.uncollected)
	ks.SetPending(k, 0)
	ks.placer.Forget(k)
	if k.grows != nil {
		k.grows.forgetGrowth()
	}
	app := k.account.app
	i, _ := app.findAsk(k.kind, k.key, k.lender())
	app.asks, app.spentAsks = slices.Delete(app.asks, i, i+1), 0
}

// RemoveIfSpent forgets an ask of which nothing more can come.
func (ks *askSet) RemoveIfSpent(k *ask) {
	if k.pending == 0 && k.uncollected == 0 && k.group == nil {
		ks.Remove(k)
	}
}

func (ks *askSet) SetPending(k *ask, pending int) {
	if k.pending == 0 {
		k.delay.restart(ks.now)
		ks.waits.Restart(k)
	}
	if pending > k.pending {
		k.account.allowWait()
		ks.gangs.NoteDemand(k)
	}
	ks.ChangeDemand(k, pending, k.gated)
	for _, loan := range k.loans {
		ks.SetPending(loan, pending)
	}
}

// ChangeDemand is the one place where an ask's wanted units change, so it is
// where claims that have lost their unit end.
func (ks *askSet) ChangeDemand(k *ask, pending int, gated bool) {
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
		k.leaveUnreserved()
	}
	amount := k.size.Times(k.wanted()).Minus(k.size.Times(before))
	// A queue that had to preempt for an AM does not wait again for its tasks.
	stillStarved := k.kind == TaskAsk && k.account.app.takeStarvedStart()
	for a := k.account; a != nil && a.PendingContainers == 0; a = a.parent {
		if a.app != nil || !stillStarved {
			a.restartClocks(ks.now)
		}
	}
	postDemand(k, &amount, units)
	a := k.account
	a.touch()
	if a.PendingContainers == 0 {
		a.inWanting.Leave()
	} else if !a.inWanting.Linked() {
		a.part.wanting.Push(&a.inWanting, a)
	}
	for k.claims.Len() > k.wanted() {
		ks.ledger.DropClaim(k.cheapestClaim())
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

// Clear forgets all that the application's attempt has asked for.
func (ks *askSet) Clear(app *app) {
	for len(app.asks) > 0 {
		ks.Remove(app.asks[len(app.asks)-1].origin())
	}
	clear(app.blacklist)
}
