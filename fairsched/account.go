package fairsched

import (
	"time"

	"github.com/fairisle/fairisle/fairsched/internal/chain"
	"github.com/fairisle/fairisle/fairsched/internal/ordered"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// tally is the running totals of an account. Every change is made to an
// application's account and to all above it.
type tally struct {
	Usage
	// leaving is the part of Allocated that is warned or stopping, and so is
	// not counted when asking who is above or below a share.
	leaving resource.Vector
	// warned is the part of leaving that may yet be reprieved.
	warned resource.Vector
	// doomed is the part of Allocated that preemption reservations wait for.
	doomed resource.Vector
	// claimed sums the claims of preemption reservations, and claimedAM those
	// for AMs, with the placeholders of AMs. They count against limits for everyone else.
	claimed, claimedAM resource.Vector
	// waiting sums the claims of wait and queue-wait reservations, but for those
	// that are yielding. They count against maximums for ordinary asks.
	waiting resource.Vector
	// stalled is the AMs whose applications wait for a task and have none, and
	// forfeit is what will end with AMs that are being preempted.
	stalled, forfeit resource.Vector
	// ganged sums placeholders and the containers of gangs.
	ganged resource.Vector
	// claims counts claims of all kinds, waits those that preempt nothing,
	// queueWaits those of them that are on no node, and amClaims those for AMs.
	claims, waits, queueWaits, amClaims int
}

func (u *Usage) add(other *Usage, sign int) {
	shift(&u.Allocated, &other.Allocated, sign)
	shift(&u.Placeholders, &other.Placeholders, sign)
	shift(&u.Reserved, &other.Reserved, sign)
	shift(&u.Pending, &other.Pending, sign)
	shift(&u.AM, &other.AM, sign)
	shift(&u.Preempting, &other.Preempting, sign)
	u.Containers += sign * other.Containers
	u.PendingContainers += sign * other.PendingContainers
	u.Reservations += sign * other.Reservations
}

func (t *tally) add(other *tally, sign int) {
	t.Usage.add(&other.Usage, sign)
	shift(&t.leaving, &other.leaving, sign)
	shift(&t.warned, &other.warned, sign)
	shift(&t.doomed, &other.doomed, sign)
	shift(&t.claimed, &other.claimed, sign)
	shift(&t.claimedAM, &other.claimedAM, sign)
	shift(&t.waiting, &other.waiting, sign)
	shift(&t.stalled, &other.stalled, sign)
	shift(&t.forfeit, &other.forfeit, sign)
	shift(&t.ganged, &other.ganged, sign)
	t.claims += sign * other.claims
	t.waits += sign * other.waits
	t.queueWaits += sign * other.queueWaits
	t.amClaims += sign * other.amClaims
}

// kept is what the account will still have once those leaving have left.
func (t *tally) kept() resource.Vector { return t.Used().Minus(t.leaving).Minus(t.forfeit) }

// present is what the account has that has not been told to stop. Claimants are
// judged by it, so that a mere warning cannot start a second plan that undoes
// the first.
func (t *tally) present() resource.Vector { return t.Used().Minus(t.leaving).Plus(t.warned) }

// shift adds to a total, or with a negative sign takes from it, without copying
// either vector.
func shift(total, by *resource.Vector, sign int) {
	for i := range total {
		total[i] += by[i] * int64(sign)
	}
}

func signed(v resource.Vector, sign int) resource.Vector {
	if sign < 0 {
		return resource.Vector{}.Minus(v)
	}
	return v
}

// account is the standing of one queue or application in one partition.
type account struct {
	tally
	part   *partition
	parent *account
	// queue is the account's own queue, or for an application its leaf.
	queue *queue
	// app is nil on a queue's account.
	app *app

	// ready orders the children that have something to place.
	ready ordered.Tree[*account, shapeSet]
	entry ordered.Entry[*account, shapeSet]
	rank  rank
	// A dirty account's rank and shapes are out of date. It is in its parent's
	// changed list, and all above it are dirty too.
	dirty   bool
	changed chain.List[*account]

	// active counts the active applications in or below the account.
	active int
	// weight is an active application's weight, and on a leaf their sum.
	weight int64
	// fairAt and minAt are when the account was last seen not to be starved of
	// its fair share, and of its minimum. Only a leaf is judged by the second.
	fairAt, minAt time.Time
	// The planner's tentative changes, zero between plans. draftRoom is the victims
	// themselves, and draftLoss all that would end with them.
	draftRoom, draftLoss, draftGain resource.Vector

	// For queues.
	min, max, share, steadyShare resource.Vector
	capped                       bool
	// delaysClaim is set while a claim waits for nothing but room in the queue.
	delaysClaim bool
	// gatherer is the one reservation that gathers room under the queue's limits.
	// After one has timed out there is no other until restUntil.
	gatherer  *reservation
	restUntil time.Time
	// emptySince is when the queue, if empty is set, began to wait with no task.
	empty      bool
	emptySince time.Duration

	// For leaves.
	apps      chain.List[*account]
	claimList chain.List[*claim]
	// senior caches the application that a FIFO leaf gives its share to.
	senior *account
	// barredAMs are the shapes of masters that the AM limit has turned away.
	barredAMs shapeSet

	// For applications.
	containers   chain.List[*container]
	wantedShapes []shapeCount
	// noWait is set once the application could not make a wait reservation,
	// until it is worth another try.
	noWait bool

	inChanged, inLeaf, inWanting, inAMBarred, inAMShort, inSuspects, inGangHolders chain.Link[*account]
}

func (q *queue) openAccount(p *partition) {
	a := &account{part: p, queue: q}
	a.ready.Less = ranksBefore
	a.ready.Merge = (*shapeSet).merge
	if q.parent != nil {
		a.parent = q.parent.accounts[p.number]
	}
	q.accounts = append(q.accounts, a)
}

// accountOf returns the application's account in a partition, opening it on
// first use.
func (s *Scheduler) accountOf(app *app, p *partition) *account {
	for _, a := range app.accounts {
		if a.part == p {
			return a
		}
	}
	a := &account{part: p, app: app}
	app.accounts = append(app.accounts, a)
	a.attach(app.queue)
	return a
}

// attach puts an application's account, with all it holds, under a leaf.
func (a *account) attach(leaf *queue) {
	a.queue, a.parent = leaf, leaf.accounts[a.part.number]
	a.parent.apps.Push(&a.inLeaf, a)
	for above := a.parent; above != nil; above = above.parent {
		above.add(&a.tally, +1)
	}
	a.touch()
}

// detach undoes attach.
func (a *account) detach() {
	a.setWeight(false, 0)
	for above := a.parent; above != nil; above = above.parent {
		above.add(&a.tally, -1)
	}
	a.close()
}

// close takes the account out of every list and ordering that it is in.
func (a *account) close() {
	a.parent.ready.Remove(&a.entry)
	a.dirty = false
	a.inChanged.Leave()
	a.inLeaf.Leave()
	a.inAMBarred.Leave()
	a.inAMShort.Leave()
	a.inSuspects.Leave()
	if a.app != nil {
		a.parent.touch()
	}
}

// touch marks the account and those above it for refreshOrder.
func (a *account) touch() {
	a.part.exhausted = false
	for ; a != nil && !a.dirty; a = a.parent {
		a.dirty = true
		if a.parent != nil {
			a.parent.changed.Push(&a.inChanged, a)
		}
	}
}

// below reports whether the account is the other or lies under it.
func (a *account) below(other *account) bool {
	for ; a != nil; a = a.parent {
		if a == other {
			return true
		}
	}
	return false
}

// restartClocks begins the account's starvation timeouts afresh.
func (a *account) restartClocks(now time.Time) { a.fairAt, a.minAt = now, now }
